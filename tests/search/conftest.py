import pytest
from qiskit import QuantumCircuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap
from search.states import BASELINE, trials_of

from qutuner.circuits.cost import Cost
from qutuner.workers.pool import Pool


@pytest.fixture(scope="session")
def backend():
    return GenericBackendV2(6, ["cx", "rz", "sx", "x"], coupling_map=CouplingMap.from_line(6), seed=5)


@pytest.fixture
def circuit():
    """It needs routing, and no gate of it can be dropped."""
    circuit = QuantumCircuit(4)
    for layer, (a, b, c) in enumerate([(0, 1, 2), (3, 1, 0), (2, 3, 1)]):
        circuit.ry(0.3 + layer, a)
        circuit.ccx(a, b, c)
    return circuit


@pytest.fixture(scope="package")
def faulty_pool():
    pool = Pool(["search.faulty_worker"])
    pool.warm(3)
    yield pool
    pool.close()


@pytest.fixture
def trials():
    trials = trials_of()
    trials.add(BASELINE, Cost(100, 100, 100, -1.0), 0)
    return trials
