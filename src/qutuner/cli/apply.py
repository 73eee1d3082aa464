"""`qutuner apply`: replay a saved recipe."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated, Any

import typer

from qutuner.cli import files, options, terminal


def apply(
    recipe_file: Annotated[str, typer.Argument(metavar="RECIPE", help="From `qutuner tune --recipe`.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="A circuit. - is standard input.")],
    backend: options.Backend = None,
    output: options.Output = None,
    format: options.OutputFormat = None,
    from_zero: options.FromZero = None,
    measured_bits_only: options.MeasuredBitsOnly = None,
    tolerance: options.Tolerance = None,
    qubits: options.Qubits = None,
    as_json: options.Json = False,
) -> None:
    """Compile a circuit by a saved recipe, and check the result."""
    output = files.destination(output, file, files.circuit_suffix(file, format), many=False)
    files.require_safe_outputs([recipe_file, file, backend], [output], as_json=as_json)

    from qutuner.circuits.placed import Placed
    from qutuner.devices import load_device
    from qutuner.recipe import Recipe

    recipe, source, device = Recipe.load(recipe_file), files.read_source(file), load_device(backend)
    with terminal.library_warnings_held():
        replay = recipe.replay(
            source,
            device,
            qubits_initially_zero=from_zero,
            measured_bits_only=measured_bits_only,
            tolerance=tolerance,
            qubits=options.parse_qubits(qubits),
        )
    placed = Placed.of(replay.compiled)
    report: dict[str, Any] = {
        "file": source.name,
        "device": device.name,
        "cost": asdict(replay.cost),
        "recipe": recipe.to_dict(),
        "verification": replay.verification,
        "verification_method": replay.verification_method,
        "qubits_initially_zero": replay.qubits_initially_zero,
        "measured_bits_only": replay.measured_bits_only,
        "tolerance": replay.tolerance,
        "initial_layout": placed.starts,
        "final_layout": placed.ends,
        "warnings": list(dict.fromkeys([*source.warnings, *replay.warnings])),
        "output": output,
    }
    if output:
        files.write_circuit(output, replay.compiled, format, source, report)
    terminal.print_warnings(report["warnings"])
    if as_json:
        terminal.print_json(report)
    else:
        terminal.print_summary(report, stderr=output == files.STREAM)
        terminal.print_written([output], stderr=output == files.STREAM)
