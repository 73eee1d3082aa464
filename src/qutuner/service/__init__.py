"""The gRPC gateway in front of TorchServe, its client, and model roll-outs."""

from importlib.util import find_spec

from qutuner.errors import InputError

_EXTRA = (
    "grpc",
    "grpc_health",
    "grpc_reflection",
    "model_archiver",
    "platformdirs",
    "prometheus_client",
    "ts",
)


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise InputError("the service is not installed. Run: pip install 'qutuner[serve]'")
