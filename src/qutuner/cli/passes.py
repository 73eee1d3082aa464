"""`qutuner passes`: the catalogue that recipes are made from."""

from __future__ import annotations

from dataclasses import asdict

from qutuner.cli import options, terminal


def passes(compiler: options.Compiler = "qiskit", as_json: options.Json = False) -> None:
    """List the passes and routers that a recipe can name, with the defaults of their parameters."""
    from qutuner.compilers import get_compiler
    from qutuner.passes.entry import Stage

    entries = get_compiler(compiler).catalogue.values()
    if as_json:
        terminal.print_json(
            [
                {
                    "name": entry.name,
                    "stages": [stage for stage in Stage if stage in entry.stages],
                    "needs": sorted(entry.needs),
                    "trusted_for": sorted(entry.trusted_for),
                    "paper": entry.paper,
                    "parameters": {key: asdict(setting) for key, setting in sorted(entry.parameters.items())},
                    "summary": entry.summary,
                }
                for entry in entries
            ]
        )
        return
    rows = []
    for entry in entries:
        lists: dict[str, list[str]] = {
            "Stages": [stage for stage in Stage if stage in entry.stages],
            "Parameters": [f"{key}={setting.default}" for key, setting in sorted(entry.parameters.items())],
            "Needs": sorted(entry.needs),
        }
        details = (f"{label}: {', '.join(items)}" for label, items in lists.items() if items)
        rows.append((entry.name, ". ".join([entry.summary.removesuffix("."), *details]) + "."))
    terminal.print_table(("Name", "What it does"), rows)
