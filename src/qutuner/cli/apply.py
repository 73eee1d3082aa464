"""`qutuner apply`: replay a saved recipe."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

from qutuner.cli import files, options, terminal


def apply(
    recipe_file: Annotated[str, typer.Argument(metavar="RECIPE", help="From `qutuner tune --recipe`.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="A circuit. - is standard input.")],
    backend: options.Backend,
    output: options.Output = None,
    format: options.OutputFormat = None,
    from_zero: Annotated[
        bool | None,
        typer.Option(
            "--from-zero/--any-input",
            help="Whether the qubits start as |0...0>. By default, as the recipe says.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Compile a circuit by a saved recipe, and check the result."""
    output = files.destination(output, file, files.circuit_suffix(file, format), many=False)
    files.require_safe_outputs([recipe_file, file, backend], [output], as_json=as_json)

    from qutuner.circuits.cost import cost_of
    from qutuner.circuits.placed import Placed
    from qutuner.devices import load_device
    from qutuner.recipe import Recipe

    recipe, source, device = Recipe.load(recipe_file), files.read_source(file), load_device(backend)
    replay = recipe.replay(source, device, qubits_initially_zero=from_zero)
    warnings = list(source.warnings)
    if output:
        warnings += files.write_circuit(output, replay.compiled, format, source)
    placed = Placed.of(replay.compiled)
    report = {
        "file": source.name,
        "device": device.name,
        "cost": asdict(cost_of(replay.compiled, device.target)),
        "recipe": recipe.to_dict(),
        "verification": replay.verification,
        "verification_method": replay.verification_method,
        "qubits_initially_zero": replay.qubits_initially_zero,
        "initial_layout": placed.starts,
        "final_layout": placed.ends,
        "warnings": warnings,
        "output": output,
    }
    for warning in warnings:
        terminal.complain(f"warning: {warning}")
    if as_json:
        terminal.print_json(report)
    else:
        terminal.print_summary(report, stderr=output == files.STREAM)
        terminal.print_written([output], stderr=output == files.STREAM)
