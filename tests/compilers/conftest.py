import pytest
from compilers.shapes import TARGETS

from qutuner.devices import load_device


@pytest.fixture(scope="session")
def devices():
    return {name: load_device(build()) for name, build in TARGETS.items()}


@pytest.fixture(params=TARGETS)
def device(request, devices):
    return devices[request.param]


@pytest.fixture(scope="session")
def line(devices):
    return devices["cx line"]
