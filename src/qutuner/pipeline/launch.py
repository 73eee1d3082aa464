"""Running the pipeline under another profile, in a folder of its own, so the committed run stays as it is."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf

from qutuner.errors import InputError
from qutuner.models.manifest import Manifest, read_manifest
from qutuner.pipeline import layout, sources
from qutuner.pipeline.promote import keep_labels, promote

_PACKAGE = Path(__file__).resolve().parents[1]
_SHARED_STAGES = ("measure", "describe", "learn")  # Of the default bundles.


def _project(folder: Path) -> Path:
    """Where `conf/` and `dvc.yaml` are: in that folder, in an installed package, or above an editable one."""
    for place in (folder.resolve(), _PACKAGE / "pipeline/project", _PACKAGE.parents[1]):
        if (place / "conf/bundle/paper.yaml").is_file() and (place / "dvc.yaml").is_file():
            return place
    raise InputError("This QuTuner has no conf/ folder. Install it again, or run this from a checkout.")


def composed(checkout: Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    try:
        with initialize_config_dir(str(_project(checkout) / "conf"), version_base=None):
            params: Any = OmegaConf.to_container(compose("config", list(overrides)), resolve=True)
    except HydraException as error:
        raise InputError(str(error).partition("\n")[0]) from error
    return params


def write_params(params: dict[str, Any], folder: Path) -> None:
    text = "# Composed from conf/. Edit that, not this.\n" + yaml.safe_dump(params, sort_keys=False)
    (folder / "params.yaml").write_text(text, encoding="utf-8")


def launch(
    checkout: Path,
    profile: str,
    *,
    overrides: Sequence[str],
    bundles: Sequence[str],
    places: Mapping[str, Path],
    device: str | None,
) -> int:
    """Run `dvc repro` in `runs/PROFILE`, and return its exit code."""
    params = composed(checkout, [f"profile={profile}", *overrides])
    every = [*params["default_bundles"], *params["bundles"]]
    for name in set(bundles) - set(every):
        raise InputError(f"No bundle is named {name!r}. Choose from: {', '.join(every)}.")
    names = list(dict.fromkeys(bundles or every))
    params["default_bundles"] = [name for name in params["default_bundles"] if name in names]
    params["bundles"] = {name: config for name, config in params["bundles"].items() if name in names}
    if not params["bundles"]:
        params["corpus"] |= {"generated": 0, "qcircuitbench": 0}  # Only the paper's bundles learn from these.
    if params["promote"] and not (checkout / "src/qutuner").is_dir():
        raise InputError(
            f"The profile {profile!r} replaces the shipped bundles. Run it from a checkout's top."
        )
    params["corpus"]["digests"] |= {source: sources.digest_of(place) for source, place in places.items()}
    lacks_corpus = (
        params["bundles"] and not params["corpus"]["generated"] and params["corpus"]["qcircuitbench"] == 0
    )
    if "own" not in places and (
        lacks_corpus or (params["default_bundles"] and not params["samples"]["generated"])
    ):
        raise InputError(
            f"The profile {profile!r} has no circuits of its own. Name a folder with --circuits."
        )

    folder = _run_folder(checkout, profile, bool(params["default_bundles"]))
    params["device"] = _device_in(folder, device or params["device"], needs_errors="-fidelity-" in str(names))
    if (barred := params["corpus"]["barred"]) and (folder / barred).exists():
        params["corpus"]["digests"]["barred"] = sources.digest_of(folder / barred)
    write_params(params, folder)
    environment = os.environ | {
        sources.variable_of(name): str(place.resolve()) for name, place in places.items()
    }
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment.get('PATH', '')}"
    try:
        targets = [f"archive{'' if name in params['bundles'] else '_default'}@{name}" for name in names]
        command = [sys.executable, "-m", "dvc", "repro", *targets]
        code = subprocess.run(command, cwd=folder, env=environment).returncode
    finally:
        keep_labels(params, folder)
    if code == 0:
        for name in names:
            print(f"{name}: {folder / layout.bundle_folder(name)}, {folder / layout.MODEL_STORE / name}.mar")
        if params["promote"]:
            promote(names, folder, checkout)
        if params["default_bundles"]:
            _tell_verdict(read_manifest(folder / layout.bundle_folder(params["default_bundles"][0])))
    return code


def _tell_verdict(manifest: Manifest) -> None:
    if found := manifest.training.get("held_out"):
        print(
            f"On {found['samples']} held-out sample{'s' * (found['samples'] > 1)}, "
            f"the new models are {found['verdict']} than the shipped ones. "
            f"Their first choice is {found['behind_the_best']:.3f} behind the best recipe that was measured, "
            f"against {found['shipped_behind_the_best']:.3f}."
        )


def _run_folder(checkout: Path, profile: str, has_default_bundles: bool) -> Path:
    folder = checkout / "runs" / profile
    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    settings = "[core]\n    no_scm = true\n    analytics = false\n    check_update = false\n"
    if not (folder / ".dvc/config").exists():
        (folder / ".dvc/config").write_text(settings, encoding="utf-8")
    pipeline = yaml.safe_load((_project(checkout) / "dvc.yaml").read_bytes())
    for stage in () if has_default_bundles else _SHARED_STAGES:  # `dvc pull` fails on a stage that never ran.
        del pipeline["stages"][stage]
    (folder / "dvc.yaml").write_text(yaml.safe_dump(pipeline, sort_keys=False), encoding="utf-8")
    if (folder / "src").is_symlink():
        (folder / "src").unlink()
    (link := folder / "src/qutuner").parent.mkdir(exist_ok=True)  # The stages depend on their code.
    link.unlink(missing_ok=True)
    link.symlink_to(_PACKAGE)
    return folder


def _device_in(folder: Path, device: str, *, needs_errors: bool) -> str:
    """A device's name, or a copy of its file under a name that changes with its content."""
    from qutuner.devices import has_errors, load_device

    if not has_errors(load_device(device)) and needs_errors:
        raise InputError(f"{device} has no error rates, which fidelity needs. Choose others with --bundle.")
    if not (path := Path(device)).is_file():
        return device
    name = f"{path.stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}{path.suffix}"
    shutil.copyfile(path, folder / name)
    return name
