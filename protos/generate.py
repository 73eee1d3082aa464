"""Regenerates the Python stubs of QuTuner's API and of TorchServe's: python protos/generate.py [FOLDER]"""

import re
import sys
import zipfile
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from google.rpc import status_pb2
from grpc_tools import protoc

PROTOS = Path(__file__).resolve().parent
PACKAGE = "qutuner.service.generated"
TORCHSERVE_PROTOS = ("inference.proto", "management.proto")


def generate(destination: Path) -> None:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        with zipfile.ZipFile(str(files("ts") / "frontend" / "model-server.jar")) as jar:
            jar.extractall(scratch / "torchserve", TORCHSERVE_PROTOS)
        includes = (PROTOS, scratch, files("grpc_tools") / "_proto", Path(status_pb2.__file__).parents[2])
        arguments = [
            *(f"-I{path}" for path in includes),
            *(f"--{kind}_out={scratch}" for kind in ("python", "grpc_python", "pyi")),
            "qutuner/v1/tuner.proto",
            *(f"torchserve/{name}" for name in TORCHSERVE_PROTOS),
        ]
        if protoc.main(["protoc", *arguments]):
            sys.exit("protoc failed")
        for stub in scratch.rglob("*_pb2*"):
            # protoc takes the Python package from the proto's path.
            text = re.sub(r"(?m)^from (qutuner\.v1|torchserve) ", f"from {PACKAGE} ", stub.read_text())
            (destination / stub.name).write_text(text)


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if sys.argv[1:] else PROTOS.parent.joinpath("src", *PACKAGE.split(".")))
