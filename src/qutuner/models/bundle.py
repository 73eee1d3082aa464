"""Finding and loading bundles: the trained models for one compiler, objective and preset."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from qutuner.errors import InputError
from qutuner.models.manifest import MANIFEST_FILE, Manifest, read_manifest
from qutuner.steps import Steps

if TYPE_CHECKING:
    from qutuner.circuits.features import Features

SHIPPED = Path(__file__).parent.parent / "bundles"


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest: Manifest = read_manifest(folder)

        # Imported late, so that finding a bundle, or refusing one, does not wait for torch.
        from safetensors import SafetensorError

        from qutuner.models.selector import Selector

        try:
            self._selector = Selector.load(folder, self.manifest)
        except (OSError, SafetensorError, RuntimeError, ValueError, KeyError, TypeError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{folder}: the bundle is damaged ({cause}). Copy or train it again.") from error

    def suggest(self, features: Features, from_zero: bool, *, ranked: bool = True) -> list[Steps]:
        """Recipes of similar circuits, best first, with seed 0. `ranked=False` keeps retrieval's order."""
        return self._selector.suggest(features, from_zero, ranked=ranked)


def load_bundle(folder: str | Path) -> Bundle:
    """Load a bundle once. One that was trained again in the same folder is loaded afresh."""
    folder = Path(folder)
    return _load(folder.resolve(), read_manifest(folder).version)


@lru_cache(maxsize=8)
def _load(folder: Path, version: str) -> Bundle:
    return Bundle(folder)


def bundle_objective(objective: str) -> str:
    """The objective whose shipped models serve this one."""
    return "gates" if objective == "depth" else objective


def shipped_bundle(compiler: str, objective: str, preset: str) -> Path:
    name = f"{compiler}-{objective}-{preset}"
    names = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST_FILE}"))
    if name not in names:
        raise InputError(f"No bundle is named {name!r}. Train your own, or use one of: {', '.join(names)}.")
    return SHIPPED / name
