"""What a bundle says about itself. Reading it needs neither torch nor FAISS."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from qutuner.errors import InputError
from qutuner.migration import token_from_format_1

FORMAT_VERSION = 3
MANIFEST_FILE = "manifest.json"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """`columns` and `tokens` name the models' inputs and outputs, so a bundle needs no catalogue."""

    format_version: int = FORMAT_VERSION  # Of the files. Steps are read into today's form.
    name: str
    version: str  # A digest of the weights and recipes.
    compiler: str
    compiler_version: str
    objective: str
    preset: str
    device: str
    candidates: int
    figures: list[str] = field(default_factory=list)  # Of a situation. The published models have none.
    max_nodes: int = 0
    normalised: bool = False
    columns: list[str]  # Of the pass embedding. The published models' are "stage:step:metric".
    tokens: list[str]  # "stage:step", where each choice of parameters is a step of its own.
    corpus: dict[str, Any] = field(default_factory=dict)
    labelling: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise InputError(
            f"{folder}: not a bundle, as it has no {MANIFEST_FILE}. Name the folder that has one."
        )
    try:
        fields = json.loads(path.read_bytes())
        if (found := fields["format_version"]) <= FORMAT_VERSION:
            return _from_format_1(Manifest(**fields)) if found == 1 else Manifest(**fields)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a bundle's manifest ({error}). Copy or train it again.") from error
    raise InputError(
        f"{path}: the bundle has format {found}, and this QuTuner reads up to {FORMAT_VERSION}. "
        "Upgrade QuTuner."
    )


def _from_format_1(manifest: Manifest) -> Manifest:
    """Tokens and columns keep their places, which is all that the weights know them by."""
    columns, tokens = ([*map(token_from_format_1, names)] for names in (manifest.columns, manifest.tokens))
    return replace(manifest, columns=columns, tokens=tokens)
