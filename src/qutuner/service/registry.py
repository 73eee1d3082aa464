"""Which versions of each model the server holds, and which is active. It survives a restart."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from grpc import StatusCode

from qutuner.circuits.write import write_atomically
from qutuner.errors import InputError
from qutuner.models.manifest import MANIFEST_FILE, Manifest
from qutuner.service.archive import extract_bundle, servable_manifest
from qutuner.service.wire import Failure

FORMAT_VERSION = 1
STATE_FILE = "rollouts.json"
KEPT_ROLLOUTS = 5


@dataclass(frozen=True, eq=False)
class Model:
    """One version of one model. Compared by identity: a refused upload and its retry share a version."""

    manifest: Manifest
    folder: Path
    shipped: bool = False

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def version(self) -> str:
        return self.manifest.version


class Registry:
    """Each model is a stack of versions: the shipped one, then its roll-outs. The top one is active."""

    def __init__(self, shipped: Path, state_dir: Path) -> None:
        self._file = state_dir / STATE_FILE
        self._store = state_dir / "bundles"
        self._stacks: dict[str, list[Model]] = {}
        for manifest in sorted(shipped.glob(f"*/{MANIFEST_FILE}")):
            model = Model(servable_manifest(manifest.parent), manifest.parent, shipped=True)
            self._stacks[model.name] = [model]
        rolled_out = self._read_state()
        for folder in rolled_out:
            model = Model(servable_manifest(folder), folder)
            self._stacks.setdefault(model.name, []).append(model)
        if not self._stacks:
            raise InputError(f"{shipped}: there is no bundle in this folder, so there is nothing to serve.")
        self._store.mkdir(parents=True, exist_ok=True)
        for leftover in set(self._store.glob("rollout-*")) - set(rolled_out):
            shutil.rmtree(leftover)

    def __iter__(self) -> Iterator[Model]:
        return (model for name in sorted(self._stacks) for model in self._stacks[name])

    def versions(self, name: str) -> tuple[Model, ...]:
        return tuple(self._stacks.get(name, ()))

    def find(self, name: str, version: str = "") -> Model:
        if name not in self._stacks:
            known = ", ".join(sorted(self._stacks))
            raise Failure(StatusCode.NOT_FOUND, f"there is no model '{name[:100]}'. The server has {known}.")
        for model in reversed(self._stacks[name]):
            if version in ("", model.version):
                return model
        known = ", ".join(model.version for model in self._stacks[name])
        raise Failure(StatusCode.NOT_FOUND, f"{name} has no version '{version[:100]}'. It has {known}.")

    def stage(self, archive: bytes) -> Model:
        """Unpack an archive's bundle. It is not served until it is pushed, and a restart deletes it."""
        folder = Path(mkdtemp(prefix="rollout-", dir=self._store))
        try:
            return Model(extract_bundle(archive, folder), folder)
        except BaseException:
            shutil.rmtree(folder)
            raise

    def push(self, model: Model) -> None:
        stack = [*self.versions(model.name), model]
        rolled_out = [entry for entry in stack if not entry.shipped]
        self._commit(model.name, [entry for entry in stack if entry.shipped] + rolled_out[-KEPT_ROLLOUTS:])

    def pop(self, name: str) -> None:
        self._commit(name, self._stacks[name][:-1])

    def delete_if_unlisted(self, model: Model) -> None:
        if model not in self.versions(model.name):
            shutil.rmtree(model.folder, ignore_errors=True)

    def _commit(self, name: str, stack: list[Model]) -> None:
        stacks = {**self._stacks, name: stack}
        rollouts = [model.folder.name for stack in stacks.values() for model in stack if not model.shipped]
        state = json.dumps({"format_version": FORMAT_VERSION, "rollouts": rollouts}, indent=1)
        try:
            write_atomically(self._file, state.encode())
        except InputError as error:
            raise Failure(StatusCode.INTERNAL, str(error)) from None
        self._stacks = stacks

    def _read_state(self) -> list[Path]:
        if not self._file.exists():
            return []
        try:
            state = json.loads(self._file.read_bytes())
            if (found := state["format_version"]) <= FORMAT_VERSION:
                return [self._store / folder for folder in state["rollouts"]]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self._file}: cannot be read ({error}). Restore it, or delete it to discard every roll-out."
            ) from None
        raise InputError(
            f"{self._file}: it has format {found}, and this QuTuner reads up to {FORMAT_VERSION}. "
            "Upgrade QuTuner."
        )
