"""Figures of the interaction graph, and of how it sits on the device's."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
import rustworkx
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee, shortest_path

from qutuner.devices import Device

_SOURCES = 48  # From which distances are measured.
_MOST_EDGES_TO_EMBED, _EMBEDDING_CALLS = 400, 3000


def symmetric(edges: np.ndarray, values: np.ndarray, size: int) -> csr_array:
    both = np.concatenate([edges, edges[::-1]], axis=1).astype(np.int32)
    return csr_array((np.concatenate([values, values]), tuple(both)), shape=(size, size))


def graph_figures(graph: csr_array) -> dict[str, float]:
    """Its nodes all have edges, whose values are numbers of entanglers."""
    size, degrees, shares = graph.shape[0], np.diff(graph.indptr), graph.data / graph.data.sum()
    rows, columns, loads = np.repeat(np.arange(size), degrees), graph.indices, graph.sum(axis=1)
    places = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    sources = _spread(size)
    hops = shortest_path(graph, method="D", unweighted=True, indices=sources[::4])
    linked = csr_array((np.ones(graph.nnz, np.float32), columns, graph.indptr), shape=graph.shape)
    some = linked[sources[::2]]
    wedges = (degrees[sources[::2]] * (degrees[sources[::2]] - 1)).sum()
    return {
        "coupled qubits": math.log(size),
        "mean degree": math.log(degrees.mean()),
        "highest degree": math.log(degrees.max()),
        "spread of degrees": degrees.std() / degrees.mean(),
        "degree above 2": np.mean(degrees > 2),
        "degree above 3": np.mean(degrees > 3),
        "degree above 4": np.mean(degrees > 4),
        "density": graph.nnz / (size * (size - 1)),
        "effective degree": -(shares * np.log(shares)).sum() - math.log(size),
        "busiest qubit": math.log(loads.max() / loads.mean()),
        "components": math.log(connected_components(graph, directed=False, return_labels=False)),
        "mean hops": math.log1p(hops[np.isfinite(hops)].mean()),
        "clustering": (some @ linked * some).sum() / max(wedges, 1),
        "span as numbered": math.log(shares @ np.abs(rows - columns)),
        "neighbours as numbered": shares @ (np.abs(rows - columns) == 1),
        "span when sorted": math.log(shares @ np.abs(places[rows] - places[columns])),
    }


def fit_figures(graph: csr_array, device: Device) -> dict[str, float]:
    """The circuit is laid on the middle of the device, with both graphs in their narrowest order."""
    size, couplers = graph.shape[0], _couplers(device)
    if couplers is None or couplers.shape[0] < size:
        return {"all coupled": 1.0, "embeds": 1.0, "room": 1.0, "device degree": math.log(size)}
    patch = _patch(device, size)
    sources, places = _spread(size), np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    sites = reverse_cuthill_mckee(patch, symmetric_mode=True)[places]
    hops = np.minimum(shortest_path(patch, method="D", unweighted=True, indices=sites[sources]), size)
    some, degrees, allowed = graph[sources].tocoo(), np.diff(graph.indptr), np.diff(couplers.indptr)
    return {
        "embeds": float(_embeds(graph, device)),
        "room": math.log(couplers.shape[0] / size),
        "device degree": math.log(min(allowed.mean(), size)),
        "device hops": math.log1p(hops.mean()),
        "hops when laid out": math.log(np.average(hops[some.row, sites[some.col]], weights=some.data)),
        "pairs for each coupler": math.log(graph.nnz / max(patch.nnz, 1)),
        "degree above the device's": np.mean(degrees > allowed.max()),
    }


def _spread(size: int) -> np.ndarray:
    return np.unique(np.linspace(0, size - 1, _SOURCES).astype(int))


@lru_cache(maxsize=16)
def _couplers(device: Device) -> csr_array | None:
    """None if every pair is coupled."""
    width = device.target.num_qubits or 0
    pairs = {(min(on), max(on)) for on in device.target.qargs or () if on and len(on) == 2}
    if not pairs or len(pairs) == math.comb(width, 2):
        return None
    return symmetric(np.array(sorted(pairs)).T, np.ones(len(pairs)), width)


def _patch(device: Device, size: int) -> csr_array:
    couplers = _couplers(device)
    assert couplers is not None
    middle = reverse_cuthill_mckee(couplers, symmetric_mode=True)[couplers.shape[0] // 2]
    nearest = np.argsort(shortest_path(couplers, "D", unweighted=True, indices=middle), kind="stable")[:size]
    return couplers[nearest][:, nearest]


def _embeds(graph: csr_array, device: Device) -> bool:
    """Whether a short search finds a placement that needs no swap."""
    couplers = _couplers(device)
    assert couplers is not None
    degree = np.diff(graph.indptr).max()
    if degree > np.diff(couplers.indptr).max() or graph.nnz > min(couplers.nnz, 2 * _MOST_EDGES_TO_EMBED):
        return False
    if degree <= 2 and graph.nnz < 2 * graph.shape[0] < 1.5 * couplers.shape[0]:
        return True  # A path, for which that search is slow.
    graphs = (_as_rustworkx(each) for each in (couplers, graph))
    options = {"subgraph": True, "induced": False, "id_order": False, "call_limit": _EMBEDDING_CALLS}
    return next(rustworkx.vf2_mapping(*graphs, **options), None) is not None  # type: ignore[call-overload]


def _as_rustworkx(graph: csr_array) -> rustworkx.PyGraph:
    made: rustworkx.PyGraph = rustworkx.PyGraph(multigraph=False)
    made.extend_from_edge_list(list(zip(*(each.tolist() for each in graph.nonzero()), strict=True)))
    return made
