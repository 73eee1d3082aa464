"""One circuit of `qutuner tune`: where its outputs go, writing them, and saying how it went."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qutuner.cli import files, terminal
from qutuner.errors import InputError
from qutuner.explain.drawing import HOW_TO_DRAW, PLOT_FORMATS, can_draw, draw
from qutuner.explain.text import title

if TYPE_CHECKING:
    from qutuner.circuits.read import Source


@dataclass(frozen=True)
class Outputs:
    """As the options give them, or with each folder resolved to one circuit's file."""

    circuit: str | None
    recipe: str | None
    plot: str | None
    format: str | None

    @property
    def paths(self) -> tuple[str | None, ...]:
        return self.circuit, self.recipe, self.plot

    def of(self, file: str, *, many: bool) -> Outputs:
        suffixes = files.circuit_suffix(file, self.format), ".recipe.json", ".png"
        pairs = zip(self.paths, suffixes, strict=True)
        circuit, recipe, plot = (files.destination(path, file, suffix, many=many) for path, suffix in pairs)
        resolved = Outputs(circuit, recipe, plot, self.format)
        if resolved._plot_format not in PLOT_FORMATS:
            raise InputError(f"--plot takes a name that ends in one of: .{', .'.join(PLOT_FORMATS)}.")
        if plot and not can_draw():
            raise InputError(f"--plot needs Matplotlib, so {HOW_TO_DRAW}")
        return resolved

    def require_writable(self, source: Source) -> None:
        if self.circuit and self.format == "qasm2" and source.circuit.num_parameters:
            raise InputError(f"{source.name}: qasm2 cannot hold free parameters. Use qasm3 or qpy.")
        if self.circuit and self.format == "qasm2" and "delay" in source.circuit.count_ops():
            raise InputError(f"{source.name}: qasm2 cannot hold a delay, or its unit. Use qasm3 or qpy.")

    def write(self, source: Source, result: Any, backend: str | None) -> dict[str, Any]:
        """Gives the report."""
        report = {"file": source.name, **result.report(), "output": self.circuit}
        report["warnings"] = list(dict.fromkeys([*source.warnings, *report["warnings"]]))
        # The recipe goes first: if the circuit cannot be written, `apply` can make it again.
        if self.recipe:
            files.write(self.recipe, (json.dumps(report["recipe"], indent=2) + "\n").encode())
        if self.circuit:
            files.write_circuit(self.circuit, result.circuit, self.format, source, report)
        if self.plot:
            from qutuner.devices import load_device

            target = None if backend is None else load_device(backend).target
            picture = draw(report, result.circuit, target, self._plot_format, title(report, source.name))
            files.write(self.plot, picture)
        return report

    @property
    def _plot_format(self) -> str:
        return Path(self.plot or "").suffix[1:].lower() or "png"


class ServerFailure(Exception):
    pass


def report_failure(file: str, error: Exception, *, as_json: bool) -> int:
    """Gives the exit code."""
    name = "stdin" if file == files.STREAM else str(Path(file))
    cause = str(error) if isinstance(error, InputError | ServerFailure) else f"internal error: {error!r}"
    message = cause if cause.startswith((f"{name}:", f"{name}[")) else f"{name}: {cause}"
    terminal.complain(message)
    if as_json:
        terminal.print_json({"file": name, "error": message})
    return terminal.BAD_INPUT if isinstance(error, InputError) else terminal.FAILED
