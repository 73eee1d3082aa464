"""Between a bundle and a TorchServe model archive."""

from __future__ import annotations

import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from qutuner.errors import InputError
from qutuner.models.manifest import MANIFEST_FILE, Manifest, read_manifest

HANDLER = Path(__file__).with_name("handler.py")
BUNDLE_FOLDER = "bundle"  # A worker imports from the archive's top folder, so no bundle file goes there.
MAX_BUNDLE_BYTES = 256 * 2**20
MAX_BUNDLE_FILES = 64

_DATA_FILE = re.compile(r"\w[\w.-]{0,63}\.(json|safetensors)", re.ASCII)
_LABEL = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


def archive_bundle(bundle: Path, model_store: Path) -> Path:
    """Write `model_store/NAME.mar`, holding the bundle and the handler, and return its path."""
    manifest = servable_manifest(bundle)
    model_store.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=model_store) as folder:
        scratch = Path(folder).resolve()
        data = scratch / "extra" / BUNDLE_FOLDER
        data.mkdir(parents=True)
        for path in bundle.iterdir():
            if _DATA_FILE.fullmatch(path.name):
                shutil.copyfile(path, data / path.name)
        shutil.copyfile(
            HANDLER, scratch / HANDLER.name
        )  # A copy is dated now: zip refuses dates before 1980.
        command = [sys.executable, "-m", "model_archiver.model_packaging", "--export-path=."]
        command += [f"--model-name={manifest.name}", f"--version={manifest.version}"]
        command += [f"--handler={HANDLER.name}", "--extra-files=extra"]
        # The archiver deletes $TMPDIR/NAME, so it gets a TMPDIR of its own.
        run = subprocess.run(
            command, cwd=scratch, env={**os.environ, "TMPDIR": str(scratch)}, capture_output=True, text=True
        )
        if run.returncode:
            raise RuntimeError(f"torch-model-archiver failed on {bundle}:\n{run.stderr}")
        return (scratch / f"{manifest.name}.mar").replace(model_store / f"{manifest.name}.mar")


def extract_bundle(archive: bytes, folder: Path) -> Manifest:
    """Unpack the bundle's data files into `folder`. The archive's code and settings are left behind."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as mar:
            entries = {
                name: entry
                for entry in mar.infolist()
                if _DATA_FILE.fullmatch(name := entry.filename.removeprefix(f"{BUNDLE_FOLDER}/"))
                and name != entry.filename
            }
            size = sum(entry.file_size for entry in entries.values())
            if size > MAX_BUNDLE_BYTES or len(entries) > MAX_BUNDLE_FILES:
                raise InputError(
                    f"the bundle unpacks to more than {MAX_BUNDLE_BYTES >> 20} MiB "
                    f"or {MAX_BUNDLE_FILES} files, which is the limit."
                )
            if MANIFEST_FILE not in entries:
                raise InputError(
                    f"the archive has no {BUNDLE_FOLDER}/{MANIFEST_FILE}, so it holds no bundle."
                )
            for name, entry in entries.items():
                with mar.open(entry) as source, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                    copy.flush()
                    os.fsync(copy.fileno())  # The record of a switch must not outlive the files it names.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"not a model archive ({error}). Use a .mar file from model_store/.") from None
    return servable_manifest(folder)


def servable_manifest(bundle: Path) -> Manifest:
    """The bundle's manifest, once its name and version are known to be safe in paths and commands."""
    manifest = read_manifest(bundle)
    for what in ("name", "version"):
        label = getattr(manifest, what)
        if not isinstance(label, str) or not _LABEL.fullmatch(label):
            raise InputError(f"the bundle's {what} must be up to 64 letters, digits, dots and dashes.")
    if manifest.name != model_name(manifest.compiler, manifest.objective, manifest.preset):
        raise InputError(
            f"the bundle is named '{manifest.name}', which is not its compiler-objective-preset."
        )
    return manifest


def model_name(compiler: str, objective: str, preset: str) -> str:
    return f"{compiler or 'qiskit'}-{objective or 'gates'}-{preset or 'default'}"
