import numpy as np

from qutuner.models.portfolio import portfolio_order

TOKENS = ["router:Beam", "router:Synthesis", "after:Windows(qubits=3)", "after:Windows(qubits=5)"]
BEAM, BEAM_AGAIN, SYNTHESIS = [1, 3, 0], [1, 3, 4], [2, 3, 0]


def order_of(logits, recipes):
    return portfolio_order(np.array(logits), np.array(recipes), TOKENS)


def test_another_router_comes_before_a_slightly_better_near_copy():
    assert order_of([0.9, 1.0, 0.7], [BEAM_AGAIN, BEAM, SYNTHESIS]) == [1, 2, 0]


def test_a_far_worse_recipe_stays_last_however_different():
    assert order_of([1.0, 0.9, -6.0], [BEAM, BEAM_AGAIN, SYNTHESIS]) == [0, 1, 2]


def test_recipes_that_can_add_nothing_keep_the_ranker_s_order():
    assert order_of([-90.0, 0.0, -50.0], [SYNTHESIS, BEAM, BEAM_AGAIN]) == [1, 2, 0]


def test_one_recipe():
    assert order_of([0.0], [BEAM]) == [0]
