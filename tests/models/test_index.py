from dataclasses import astuple

import numpy as np
import pytest

from qutuner.models.index import Entries, Index

ENTRIES = Entries(
    vectors=np.array([[1, 0], [9, 9], [0.9, 0.1], [-9, -9], [1, 0]], dtype=np.float32),
    recipes=np.array([0, 1, 0, 2, 3]),
    from_zero=np.array([False, False, False, False, True]),
    circuits=np.array([10, 11, 12, 13, 10]),
    tried=np.array([[1, 2], [0, -1], [1, 2], [0, 1], [0, 1]]),
    advantages=np.array([[0.1, -0.1], [0, 0], [0.2, -0.2], [0, 0], [0, 0]]),
)
QUERY = np.array([1.0, 0.0])


def test_raw_vectors_favour_long_ones_and_normalised_ones_do_not():
    assert Index(ENTRIES, normalised=False).around(QUERY, False).recipes.tolist() == [1, 0, 2]
    assert Index(ENTRIES, normalised=True).around(QUERY, False).recipes[0] == 0


def test_recipes_found_from_zero_are_offered_only_from_zero():
    index = Index(ENTRIES, normalised=True)
    assert 3 not in index.around(QUERY, False).recipes
    assert sorted(index.around(QUERY, True).recipes) == [0, 1, 2, 3]


def test_a_circuit_retrieves_neither_its_recipes_nor_its_results():
    index = Index(ENTRIES, normalised=True)
    assert 3 not in index.around(QUERY, True, without=10).recipes
    assert index.around(QUERY, False).overall[2] == pytest.approx(-0.3 / (2 + 4))
    assert index.around(QUERY, False, without=10).overall[2] == pytest.approx(-0.2 / (1 + 4))


@pytest.mark.parametrize(("unscored", "hint"), [(100, "nearby"), (3000, "overall")])
def test_nearer_circuits_with_nothing_scored_leave_the_advantages_alone(unscored, hint):
    near_copy = [2 * QUERY, 0, False, 99, [-1, -1], [0, 0]]
    columns = zip(astuple(ENTRIES), near_copy, strict=True)
    crowded = Entries(*(np.concatenate([column, [value] * unscored]) for column, value in columns))
    alone, among = (Index(each, normalised=False).around(QUERY, False) for each in (ENTRIES, crowded))
    assert getattr(among, hint) == pytest.approx(getattr(alone, hint))


def test_a_shortlist_keeps_room_for_a_distant_recipe_that_did_best_overall():
    near = Index(ENTRIES, normalised=True).around(np.array([-1.0, -1.0]), False)
    assert near.shortlist(2, best_overall=0).tolist() == [2, 0]
    assert near.shortlist(2, best_overall=1).tolist() == [1, 2]
    assert near.shortlist(9, best_overall=1).tolist() == [1, 2, 0]
