"""`qutuner verify`: whether a compiled circuit does what its source does."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qutuner.circuits.text import decode, read_bytes
from qutuner.cli import files, options, terminal
from qutuner.errors import InputError

if TYPE_CHECKING:
    from qutuner.circuits.placed import Placed
    from qutuner.circuits.read import Source

UNDECIDED = 3


def verify(
    source_file: Annotated[str, typer.Argument(metavar="SOURCE")],
    compiled_file: Annotated[str, typer.Argument(metavar="COMPILED")],
    report: Annotated[
        Path | None, typer.Option(help="The --json report of the run, for its layouts and input state.")
    ] = None,
    initial_layout: Annotated[
        str | None, typer.Option(metavar="4,7,2", help="The wire on which each source qubit enters.")
    ] = None,
    final_layout: Annotated[
        str | None, typer.Option(metavar="4,7,2", help="The wire on which it leaves, if another.")
    ] = None,
    from_zero: options.FromZero = None,
    backend: Annotated[
        str | None,
        typer.Option("--backend", "-b", metavar="DEVICE", help="Also check that it fits this device."),
    ] = None,
    timeout: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="When to give up.")] = 60,
    as_json: options.Json = False,
) -> None:
    """Check a compiled circuit against its source. Exits 0 if same, 1 if not, 3 if it cannot tell."""
    from qutuner.circuits.kinds import measures
    from qutuner.devices import load_device, misfit
    from qutuner.verify import Check, check

    stated = {} if report is None else _read_report(report)
    source, compiled = files.read_source(source_file), files.read_source(compiled_file)
    if from_zero is None:
        from_zero = bool(stated.get("qubits_initially_zero", measures(source.circuit)))
    placed = _placed(
        source,
        compiled,
        options.parse_layout(initial_layout, "--initial-layout") or stated.get("initial_layout"),
        options.parse_layout(final_layout, "--final-layout") or stated.get("final_layout"),
        layout_matters=not (from_zero and measures(source.circuit)),
    )
    if backend is not None and (fault := misfit(compiled.circuit, load_device(backend))):
        answer = Check(False, None, "device", fault)
    else:
        answer = check(source.circuit, placed, from_zero=from_zero, deadline=time.monotonic() + timeout)

    if as_json:
        found = {"same": answer.same, "verification": answer.level, "verification_method": answer.method}
        terminal.print_json(found | {"detail": answer.detail, "qubits_initially_zero": from_zero})
    else:
        verdict = {True: f"same, {answer.level}", False: "not the same", None: "undecided"}[answer.same]
        inputs = terminal.input_states(from_zero)
        terminal.say(f"{verdict} ({answer.method}), {inputs}: {answer.detail}")
    raise typer.Exit({True: 0, False: terminal.FAILED, None: UNDECIDED}[answer.same])


def _read_report(path: Path) -> dict[str, Any]:
    try:
        report = json.loads(decode(read_bytes(path), str(path)))
    except (json.JSONDecodeError, RecursionError):
        report = None
    if not isinstance(report, dict) or not isinstance(report.get("initial_layout"), list):
        raise InputError(f"{path}: not the --json report of one circuit.")
    return report


def _placed(source: Source, compiled: Source, starts: Any, ends: Any, *, layout_matters: bool) -> Placed:
    from qiskit.circuit import Qubit

    from qutuner.circuits.limits import MAX_QUBITS
    from qutuner.circuits.placed import Placed

    circuit, width = compiled.circuit, source.circuit.num_qubits
    if starts is None and ends is None:
        if circuit.layout is not None and len((placed := Placed.of(circuit)).starts) == width:
            return placed
        if layout_matters and circuit.num_qubits > width:
            raise InputError(
                f"{compiled.name} is wider than its source and records no layout. "
                "Give --report, or --initial-layout and --final-layout, or use QPY."
            )
    starts = list(range(width)) if starts is None else starts
    ends = starts if ends is None else ends
    for layout in (starts, ends):
        valid = isinstance(layout, list) and all(wire in range(MAX_QUBITS) for wire in layout)
        if not valid or not len(layout) == len(set(layout)) == width:
            raise InputError(f"a layout needs {width} different wires, one for each qubit of {source.name}.")
    # OpenQASM 3 does not record idle physical qubits.
    circuit = circuit.copy()
    circuit.add_bits([Qubit() for _ in range(circuit.num_qubits, max(*starts, *ends) + 1)])
    return Placed(circuit, tuple(starts), tuple(ends))
