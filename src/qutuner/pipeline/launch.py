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
from qutuner.pipeline import layout, sources
from qutuner.pipeline.promote import keep_labels, promote


def composed(checkout: Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    if not (checkout / "conf/config.yaml").is_file():
        raise InputError(f"{checkout}: has no conf/config.yaml. Run this from the top of a QuTuner checkout.")
    try:
        with initialize_config_dir(str(checkout.resolve() / "conf"), version_base=None):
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
    for name in set(bundles) - params["bundles"].keys():
        raise InputError(f"No bundle is named {name!r}. Choose from: {', '.join(params['bundles'])}.")
    params["bundles"] = {name: params["bundles"][name] for name in bundles or params["bundles"]}
    params["corpus"]["digests"] |= {source: sources.digest_of(place) for source, place in places.items()}
    if not (params["corpus"]["generated"] or params["corpus"]["qcircuitbench"] != 0 or "own" in places):
        raise InputError(
            f"The profile {profile!r} has no circuits of its own. Name a folder with --circuits."
        )

    folder = _run_folder(checkout, profile)
    params["device"] = _device_in(folder, device or params["device"], needs_errors=_any_fidelity(params))
    if (barred := params["corpus"]["barred"]) and (folder / barred).exists():
        params["corpus"]["digests"]["barred"] = sources.digest_of(folder / barred)
    write_params(params, folder)
    environment = os.environ | {
        sources.variable_of(name): str(place.resolve()) for name, place in places.items()
    }
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment.get('PATH', '')}"
    try:
        code = subprocess.run([sys.executable, "-m", "dvc", "repro"], cwd=folder, env=environment).returncode
    finally:
        keep_labels(params, folder)
    if code == 0:
        for name in params["bundles"]:
            print(f"{name}: {folder / layout.bundle_folder(name)}, {folder / layout.MODEL_STORE / name}.mar")
        if params["promote"]:
            promote(list(params["bundles"]), folder, checkout)
    return code


def _run_folder(checkout: Path, profile: str) -> Path:
    folder = checkout / "runs" / profile
    (folder / ".dvc").mkdir(parents=True, exist_ok=True)
    settings = "[core]\n    no_scm = true\n    analytics = false\n    check_update = false\n"
    if not (folder / ".dvc/config").exists():
        (folder / ".dvc/config").write_text(settings, encoding="utf-8")
    shutil.copyfile(checkout / "dvc.yaml", folder / "dvc.yaml")
    if not (folder / "src").is_symlink():
        (folder / "src").symlink_to("../../src")
    return folder


def _any_fidelity(params: dict[str, Any]) -> bool:
    return any("-fidelity-" in name for name in params["bundles"])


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
