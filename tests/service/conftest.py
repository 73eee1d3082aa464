"""Starting a worker is expensive, so most tests share one server, with one core and a queue of two."""

import grpc
import pytest
from serving import TOFFOLI, Server, long_request, wait_for

from qutuner.service.generated.tuner_pb2_grpc import TunerStub


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("state"), "--cores=1", "--queue-size=2") as server:
        yield server


@pytest.fixture
def client(server):
    with server.client() as client:
        yield client


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as channel:
        yield channel


@pytest.fixture
def stub(channel):
    return TunerStub(channel)


@pytest.fixture
def quick_call(client):
    return lambda **options: client.tune(TOFFOLI, "fake_manila", max_evaluations=2, **options)


@pytest.fixture
def long_call(server, stub):
    """A streaming call that is running, and so holds the only core."""
    events = stub.TuneStream(long_request())
    while next(events).progress.evaluations < 1:
        pass
    yield events
    events.cancel()
    wait_for(lambda: server.metric("qutuner_workers", state="busy") == 0)
