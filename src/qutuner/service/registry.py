"""Which versions of each model the server holds, and which is active. It survives a restart."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from grpc import StatusCode

from qutuner.circuits.write import write_atomically
from qutuner.errors import InputError
from qutuner.models.manifest import MANIFEST_FILE, Manifest
from qutuner.service.archive import extract_bundle, servable_manifest
from qutuner.service.telemetry import log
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
        rolled_out, inactive, set_aside = self._read_state()
        self._set_aside = [folder for folder in set_aside if folder.exists()]
        for folder in self._set_aside:
            log("rollout_skipped", folder=str(folder), message="It was unreadable at an earlier start.")
        for folder in rolled_out:
            try:
                model = Model(servable_manifest(folder), folder)
            except (InputError, OSError) as error:
                if folder not in inactive:
                    raise InputError(
                        f"{folder} is an active version, and cannot be read. Restore it, or remove it from "
                        f"{self._file} to serve the version before it. The cause: {error}"
                    ) from None
                log("rollout_skipped", folder=str(folder), message=str(error))
                self._set_aside.append(folder)
            else:
                self._stacks.setdefault(model.name, []).append(model)
        if not self._stacks:
            raise InputError(f"{shipped}: there is no bundle in this folder, so there is nothing to serve.")
        self._store.mkdir(parents=True, exist_ok=True)
        for leftover in set(self._store.glob("rollout-*")) - {*rolled_out, *set_aside}:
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
            manifest = extract_bundle(archive, folder)
            _sync_folders(folder, self._store)
            return Model(manifest, folder)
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
        rolled_out = [[model.folder.name for model in each if not model.shipped] for each in stacks.values()]
        state = {
            "format_version": FORMAT_VERSION,
            "rollouts": [folder for folders in rolled_out for folder in folders],
            # An unreadable folder cannot say which model it is, and so whether it is the active one.
            "inactive": [folder for folders in rolled_out for folder in folders[:-1]],
            # Kept on disk but out of the stacks, where a repair could make one active unchecked.
            "set_aside": [folder.name for folder in self._set_aside],
        }
        try:
            write_atomically(self._file, json.dumps(state, indent=1).encode())
        except InputError as error:
            raise Failure(StatusCode.INTERNAL, str(error)) from None
        _sync_folders(self._file.parent)  # Before any version that the old record names is deleted.
        self._stacks = stacks

    def _read_state(self) -> list[list[Path]]:
        """The folders of the roll-outs, of the inactive ones among them, and of those set aside."""
        if not self._file.exists():
            return [[], [], []]
        try:
            state = json.loads(self._file.read_bytes())
            if (found := state["format_version"]) <= FORMAT_VERSION:
                lists = state["rollouts"], state.get("inactive", []), state.get("set_aside", [])
                return [[self._store / folder for folder in folders] for folders in lists]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self._file}: cannot be read ({error}). Restore it, or delete it to discard every roll-out."
            ) from None
        raise InputError(
            f"{self._file}: it has format {found}, and this QuTuner reads up to {FORMAT_VERSION}. "
            "Upgrade QuTuner."
        )


def _sync_folders(*folders: Path) -> None:
    """Make the names in these folders outlast a power cut, where the file system can."""
    for folder in folders:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
