"""Steps with every parameter's value written out, as they are stored, so that no default can alter them."""

from __future__ import annotations

from collections.abc import Mapping

from qutuner.errors import InputError
from qutuner.passes.entry import CatalogueEntry
from qutuner.steps import STOP, name_of, parameters_of, step


def spelled_out(catalogue: Mapping[str, CatalogueEntry], text: str) -> str:
    """`Windows` as `Windows(effort=40, qubits=3)`. A name that the catalogue lacks stays as it is."""
    name = name_of(text)
    return checked_step(catalogue[name], parameters_of(text)) if name in catalogue else text


def checked_step(entry: CatalogueEntry, given: Mapping[str, object]) -> str:
    """The step with these values and the entry's defaults for the rest, less a `stop` of 0."""
    values = {key: setting.default for key, setting in entry.parameters.items()}
    for key, value in given.items():
        if (setting := entry.parameters.get(key)) is None:
            raise InputError(
                f"{entry.name} has no parameter {key!r}. It takes {', '.join(sorted(values)) or 'none'}."
            )
        if (
            not isinstance(value, int)
            or isinstance(value, bool)
            or not setting.least <= value <= setting.most
        ):
            raise InputError(
                f"the {key} of {entry.name} must be a whole number from {setting.least} to {setting.most}, "
                f"not {value!r}."
            )
        values[key] = value
    return step(entry.name, **{key: value for key, value in values.items() if value or key != STOP})


def reusable(catalogue: Mapping[str, CatalogueEntry], text: str) -> str:
    """The step for use on other circuits, where the point at which a deadline cut it means nothing."""
    return spelled_out(catalogue, step(text, **{STOP: 0}) if STOP in parameters_of(text) else text)
