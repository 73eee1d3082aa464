"""From a call to what the models see: its gates, structures, graph, device, objective and freedoms."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from qutuner.circuits.tolerance import TOLERANCE
from qutuner.compilers.interface import Space
from qutuner.devices import Device
from qutuner.ir.outline import CODES, ENTANGLERS, NAMES, Outline, outline_of
from qutuner.models.default.graphs import fit_figures, graph_figures, symmetric
from qutuner.models.default.rotations import rotation_figures
from qutuner.models.default.situation import NODE_FEATURES, Situation
from qutuner.passes.structures.catalogue import STRUCTURE_ENTRIES
from qutuner.problem import Problem

_GROUPS = {
    "cx": "cx",
    "other Cliffords": "cy cz ecr iswap dcx",
    "swaps": "swap",
    "controlled phases": "cp cu1 cs csdg crz rzz",
    "other rotations": "ch csx crx cry cu cu3 rxx ryy rzx",
    "hops": "xx_plus_yy xx_minus_yy",
    "Toffolis": "ccx ccz rccx cswap",
    **{name: name for name in NAMES[CODES["evolution"] :]},
}
_GATE_SET = ("cx", "cz", "ecr", "rzz", "rxx", "sx")
_CONDITIONAL = ("GatherFreeZZ", "PauliNetworks", "AnyOrderBeam", "TrimUnobserved")
_COSTS = np.array([ENTANGLERS[name] for name in NAMES], np.float32)
_LAYERED = 3000  # Blocks that are sorted into layers.


def situation_of(problem: Problem, compiler: str, space: Space) -> Situation:
    """`space` lacks the structural steps that would find nothing."""
    outline, width = outline_of(problem.circuit), problem.circuit.num_qubits
    entanglers = _COSTS[outline.codes] * outline.repeats
    pairs, strengths, rows = _pairs(outline, entanglers)
    steps = {*space.before, *space.routers}
    figures = {
        "qubits": math.log1p(width),
        "instructions": math.log1p(len(problem.circuit.data)),
        **_gate_figures(outline, entanglers, width),
        **_block_figures(pairs, strengths, outline.repeats[rows]),
        **rotation_figures(outline, entanglers, width),
        **{name: float(name in steps) for name in (*(e.name for e in STRUCTURE_ENTRIES), *_CONDITIONAL)},
        **_device_figures(problem.device),
        f"compiler {compiler}": 1.0,
        f"objective {problem.objective}": 1.0,
        "from zero": float(problem.from_zero),
        "measured bits only": float(problem.measured_bits_only),
        "tolerance": math.log(problem.tolerance / TOLERANCE),
        "pinned": float(problem.initial_layout is not None),
    }
    if not len(pairs):
        return Situation(figures, np.zeros((1, NODE_FEATURES), np.float32), np.empty((2, 0), int), strengths)
    used = np.flatnonzero(np.bincount(pairs.ravel(), minlength=width))
    pairs = np.searchsorted(used, np.arange(width))[pairs]
    graph = symmetric(pairs.T, strengths, len(used))
    figures |= graph_figures(graph) | fit_figures(graph, problem.device)
    hops = 0.0 if figures["embeds"] else figures["hops when laid out"]
    figures["routed entanglers"] = figures["entanglers"] + hops / 2
    figures["entanglers for each pair"] = math.log(2 * strengths.sum() / graph.nnz)
    # What a router and what synthesis might leave, on a common scale.
    routed = figures["blocks"] + math.log(math.exp(figures["entanglers for each block"]) + 1.5 * hops)
    figures["synthesis against routing"] = figures["cost of rotations"] - routed
    listed = graph.tocoo()
    once = listed.row < listed.col
    edges, values = np.stack([listed.row[once], listed.col[once]]), listed.data[once]
    nodes = _nodes(pairs, np.diff(graph.indptr), graph.sum(axis=1))
    plain = {name: float(value) for name, value in figures.items()}
    return Situation(plain, nodes, edges, (values / values.mean()).astype(np.float32))


def _pairs(outline: Outline, entanglers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In order, with their entanglers and their rows. A gate on three qubits gives three."""
    rows = np.flatnonzero(outline.wires[:, 1] >= 0)
    counts = np.where(outline.wires[rows, 2] >= 0, 3, 1)
    first = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    strengths, rows = np.repeat(entanglers[rows] / counts, counts), np.repeat(rows, counts)
    ends = outline.wires[rows, first], outline.wires[rows, (first + 1) % 3]
    return np.stack(ends, axis=1), strengths.astype(np.float64), rows


def _gate_figures(outline: Outline, entanglers: np.ndarray, width: int) -> dict[str, float]:
    gates = np.bincount(outline.codes, outline.repeats, len(NAMES))
    by_code, total = gates * _COSTS, float(entanglers.sum()) + 1
    eighths = np.abs(outline.angles * np.float32(4 / math.pi))
    is_odd, is_off = np.rint(eighths) % 2 == 1, np.abs(eighths - np.rint(eighths)) > 1e-4
    t_gates = gates[CODES["t"]] + gates[CODES["tdg"]] + (outline.repeats @ (is_odd & ~is_off)).sum()
    counts = {
        "one-qubit gates": gates[: CODES["cx"]].sum(),
        "T gates": t_gates,
        "odd angles": (outline.repeats @ is_off).sum(),
        "small angles": (outline.repeats @ (is_off & (eighths < 0.05))).sum(),
        "free angles": (outline.repeats @ np.isnan(eighths)).sum(),
        "Hadamards": gates[CODES["h"]] + gates[CODES["u2"]],
        **{name: outline.others[name] for name in ("barrier", "block", "unusual")},
    }
    return {
        "entanglers": math.log(total),
        "entanglers for each qubit": math.log1p(total / max(width, 1)),
        "measurements": math.log1p(gates[CODES["measure"]] / max(width, 1)),
        "resets": math.log1p(gates[CODES["reset"]] / max(width, 1)),
        **{f"{name} for each entangler": math.log(0.01 + count / total) for name, count in counts.items()},
        **{
            f"share of {group}": math.sqrt(sum(by_code[CODES[name]] for name in names.split()) / total)
            for group, names in _GROUPS.items()
        },
    }


def _block_figures(pairs: np.ndarray, strengths: np.ndarray, repeats: np.ndarray) -> dict[str, float]:
    """A block is a run of entanglers on one pair, which a router moves for once."""
    if not len(pairs):
        return {}
    wires = pairs.ravel()
    order = np.argsort(wires, kind="stable")
    earlier = np.full(len(wires), -1)
    earlier[order[1:]] = np.where(wires[order[1:]] == wires[order[:-1]], order[:-1] // 2, -1)
    first, second = earlier.reshape(-1, 2).T
    opens = (first != second) | (first < 0)
    follows = (first == np.arange(len(pairs)) - 1) | (second == np.arange(len(pairs)) - 1)
    sizes = np.bincount(np.where(opens, np.arange(len(pairs)), first))
    layers: dict[int, int] = {}
    for one, other in (some := pairs[opens][:_LAYERED].tolist()):
        layers[one] = layers[other] = 1 + max(layers.get(one, 0), layers.get(other, 0))
    return {
        "blocks in a layer": math.log(len(some) / max(layers.values())),
        "qubits at work in a layer": math.log(len(some) / max(layers.values()) / len(layers)),
        "blocks": math.log(opens.sum() * repeats.mean() ** 0.5),
        "entanglers for each block": math.log(strengths.sum() / opens.sum()),
        "blocks of one gate": float(np.mean(sizes[np.flatnonzero(opens)] == 1)),
        "blocks in a chain": float(follows[opens].mean()),
    }


def _nodes(pairs: np.ndarray, degrees: np.ndarray, loads: np.ndarray) -> np.ndarray:
    """Each qubit's degree and load, how often it is a gate's first, and when it is at work."""
    size, wires, times = len(degrees), pairs.ravel(), np.repeat(np.linspace(0, 1, len(pairs)), 2)
    uses = np.bincount(wires, minlength=size)
    mean = np.bincount(wires, times, size) / uses
    spread = np.sqrt(np.maximum(np.bincount(wires, times**2, size) / uses - mean**2, 0))
    leading = np.bincount(pairs[:, 0], minlength=size) / uses
    columns = np.log(degrees) - 1, degrees / size, np.log(loads / loads.mean()), leading, mean, 3 * spread
    return np.stack(columns, axis=1).astype(np.float32)


@lru_cache(maxsize=16)
def _device_figures(device: Device) -> dict[str, float]:
    target = device.target
    tables = (table for name, table in target.items() if name in ("cx", "cz", "ecr", "rzz", "rxx"))
    errors = [entry.error for table in tables for entry in table.values() if entry and entry.error]
    return {
        **{f"device has {name}": float(name in target) for name in _GATE_SET},
        "spread of errors": float(np.log(errors).std()) if errors else 0.0,
        "no device": float(device.is_logical),
    }
