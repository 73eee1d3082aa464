"""`qutuner verify`: whether a compiled circuit does what its source does."""

from __future__ import annotations

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qutuner.circuits.text import decode, read_bytes
from qutuner.circuits.tolerance import TOLERANCE
from qutuner.cli import files, options, terminal
from qutuner.errors import InputError
from qutuner.explain.text import scope as scope_text

if TYPE_CHECKING:
    from qutuner.circuits.placed import Placed
    from qutuner.circuits.read import Source

UNDECIDED = 3
_FLAGS = {"qubits_initially_zero": "--from-zero", "measured_bits_only": "--measured-bits-only"}


def verify(
    source_file: Annotated[str, typer.Argument(metavar="SOURCE")],
    compiled_file: Annotated[str, typer.Argument(metavar="COMPILED")],
    report: Annotated[
        Path | None, typer.Option(help="The --json report of the run, for its layouts and freedoms.")
    ] = None,
    initial_layout: Annotated[
        str | None, typer.Option(metavar="4,7,2", help="The wire on which each source qubit enters.")
    ] = None,
    final_layout: Annotated[
        str | None, typer.Option(metavar="4,7,2", help="The wire on which it leaves, if another.")
    ] = None,
    from_zero: options.FromZero = None,
    measured_bits_only: options.MeasuredBitsOnly = None,
    tolerance: options.Tolerance = None,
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
    from qutuner.search.options import infidelity
    from qutuner.verify import Check, check

    stated = {} if report is None else _read_report(report)
    source, compiled = files.read_source(source_file), files.read_source(compiled_file)
    terminal.print_warnings(dict.fromkeys([*source.warnings, *compiled.warnings]))
    if from_zero is None:
        from_zero = bool(stated.get("qubits_initially_zero"))
    if measured_bits_only is None:
        measured_bits_only = bool(stated.get("measured_bits_only"))
    if tolerance is None:
        tolerance = stated.get("tolerance", TOLERANCE)
    measured = measures(source.circuit)
    scope: dict[str, Any] = {
        "qubits_initially_zero": from_zero,
        "measured_bits_only": measured_bits_only and measured,
        "up_to_phase": not (compiled.states_phase or measured),
        "tolerance": infidelity("--tolerance", tolerance),
    }
    placed = _placed(
        source,
        compiled,
        options.parse_layout(initial_layout, "--initial-layout") or stated.get("initial_layout"),
        options.parse_layout(final_layout, "--final-layout") or stated.get("final_layout"),
        layout_matters=not (from_zero and scope["measured_bits_only"]),
    )
    if backend is not None and (fault := misfit(compiled.circuit, load_device(backend))):
        answer = Check(False, None, "device", fault)
    else:
        answer = check(
            source.circuit,
            placed,
            from_zero=from_zero,
            measured_bits_only=scope["measured_bits_only"],
            up_to_phase=scope["up_to_phase"],
            tolerance=scope["tolerance"],
            deadline=time.monotonic() + timeout,
        )
        # A file under test does not choose how strictly it is checked, but it can explain a failure.
        unasked = [flag for key, flag in _FLAGS.items() if key in compiled.record.freedoms and not scope[key]]
        if unasked and not answer.same:
            hint = f"It was tuned with {' '.join(unasked)}; give the same here to allow that."
            answer = replace(answer, detail=f"{answer.detail}. {hint}")

    if as_json:
        found = {"same": answer.same, "verification": answer.level, "verification_method": answer.method}
        terminal.print_json(found | {"detail": answer.detail} | scope)
    else:
        verdict = {True: f"same, {answer.level}", False: "not the same", None: "undecided"}[answer.same]
        terminal.say(f"{verdict} ({answer.method}), {scope_text(scope)}: {answer.detail}")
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

    record, width = compiled.record, source.circuit.num_qubits
    circuit = record.restored(compiled.circuit, compiled.name)
    if starts is None and ends is None:
        if circuit.layout is not None and len((placed := Placed.of(circuit)).starts) == width:
            return placed
        if len(record.initial_layout or ()) == width:
            starts, ends = record.initial_layout, record.final_layout
        elif layout_matters and circuit.num_qubits > width and source.layout is None:
            raise InputError(
                f"{compiled.name} is wider than {source.name} and records no layout for it. "
                "Give --report, or --initial-layout and --final-layout."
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
