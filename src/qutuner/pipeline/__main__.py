"""The pipeline's command line: `python -m qutuner.pipeline`."""

from __future__ import annotations

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

import yaml

from qutuner.errors import InputError

# Each with its module, and the lists in params.yaml of the bundles that it runs for.
STAGES = {
    "convert": ("convert", ()),
    **{name: (f"default.{name}", ()) for name in ("measure", "describe", "learn")},
    "pack": ("default.pack", ("default_bundles",)),
    **{name: (name, ("bundles",)) for name in ("profile", "label", "candidates", "train")},
    "archive": ("archive", ("default_bundles", "bundles")),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m qutuner.pipeline", description="Train QuTuner's bundles.")
    commands = parser.add_subparsers(required=True)

    run = commands.add_parser("run", help="run `dvc repro` under a profile, in runs/PROFILE")
    run.add_argument("profile", help="a file in conf/profile: full, own or default")
    run.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a Hydra override")
    run.add_argument("--bundle", action="append", default=[], metavar="NAME", help="make only this bundle")
    run.add_argument("--device", help="a device's name or file")
    run.add_argument("--circuits", type=Path, metavar="FOLDER", help="your own circuits, to train on")
    run.add_argument("--qcircuitbench", type=Path, metavar="PATH", help="a folder or tar archive of it")
    run.add_argument("--evaluation", type=Path, metavar="FOLDER", help="circuits to keep out of training")
    run.set_defaults(command=_run)

    commands.add_parser("compose", help="write params.yaml from conf/").set_defaults(command=_compose)

    stage = commands.add_parser("stage", help="run one stage here, as dvc.yaml does")
    stage.add_argument("stage", choices=STAGES)
    stage.add_argument("bundle", nargs="?", help="for the stages that make one bundle")
    stage.set_defaults(command=_stage)
    return parser


def _run(arguments: argparse.Namespace) -> int:
    from qutuner.pipeline.launch import launch

    places = {
        "own": arguments.circuits,
        "qcircuitbench": arguments.qcircuitbench,
        "evaluation": arguments.evaluation,
    }
    return launch(
        Path(),
        arguments.profile,
        overrides=arguments.set,
        bundles=arguments.bundle,
        places={source: place for source, place in places.items() if place},
        device=arguments.device,
    )


def _compose(arguments: argparse.Namespace) -> int:
    from qutuner.pipeline.launch import composed, write_params

    write_params(composed(Path()), Path())
    return 0


def _stage(arguments: argparse.Namespace) -> int:
    if not Path("params.yaml").is_file():
        raise InputError("There is no params.yaml here. Run a stage from the folder of its dvc.yaml.")
    params = yaml.safe_load(Path("params.yaml").read_bytes())
    module, lists = STAGES[arguments.stage]
    bundle, names = (arguments.bundle,) if lists else (), [name for each in lists for name in params[each]]
    if bundle and arguments.bundle not in names:
        raise InputError(f"Name one of these bundles: {', '.join(names)}.")
    if arguments.stage not in ("train", "learn"):
        os.environ["OMP_NUM_THREADS"] = "1"  # These stages use the cores through their workers.
    import_module(f"qutuner.pipeline.{module}").run(params, *bundle)
    return 0


def main() -> int:
    arguments = _parser().parse_args()
    try:
        return arguments.command(arguments)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
