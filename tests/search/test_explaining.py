from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.figure import Figure
from qiskit import QuantumCircuit
from qiskit.transpiler import CouplingMap, Target

import qutuner
from qutuner.explain import page
from qutuner.explain.placement import draw_placement


class Contents(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_result_shows_itself_and_a_name_stays_text(circuit, backend, monkeypatch):
    circuit.name = "<script>$x$ & y"
    result = qutuner.tune(circuit, backend, max_evaluations=2)
    shown = Contents(result._repr_html_())

    assert len(repr(result)) < 100
    assert f"{result.baseline_cost.two_qubit} -> {result.cost.two_qubit}" in repr(result)
    assert ("svg" in shown.tags, "script" in shown.tags) == (True, False)
    assert shown.texts[0] == f"{circuit.name} on {backend.name}"
    row = shown.texts.index("Two-qubit depth")
    assert shown.texts[row + 1 : row + 3] == [
        str(c.two_qubit_depth) for c in (result.baseline_cost, result.cost)
    ]

    monkeypatch.setattr(page, "can_draw", lambda: False)
    assert "qutuner[plot]" in Contents(result._repr_html_()).texts[-1]


def test_a_lattice_is_drawn_flat_with_the_couplers_in_use():
    target = Target.from_configuration(["cx", "u"], coupling_map=CouplingMap.from_heavy_hex(5))
    compiled = QuantumCircuit(target.num_qubits)
    compiled.cx(*next(iter(target["cx"])))
    axes = Figure().subplots()
    draw_placement(axes, compiled, target)
    couplers, used, qubits = axes.collections

    lengths = [np.linalg.norm(a - b) for a, b in couplers.get_segments()]
    places = qubits.get_offsets().data
    gaps = np.linalg.norm(places[:, None] - places, axis=2)[~np.eye(len(places), dtype=bool)]
    assert (len(lengths), len(used.get_segments())) == (len(target["cx"]) // 2, 1)
    assert gaps.min() == pytest.approx(max(lengths), rel=0.4)
