"""Faults at moments that a real TorchServe cannot be made to hit. Only TorchServe is stood in for."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import grpc
import pytest

from qutuner.service.archive import servable_manifest
from qutuner.service.generated import management_pb2_grpc
from qutuner.service.registry import Model
from qutuner.service.settings import Settings
from qutuner.service.torchserve import TorchServe
from qutuner.service.worker import Worker, WorkerLost

FIXTURES = Path(__file__).parents[1] / "models" / "fixtures"


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(Worker, "_build_archive", lambda _: None)


@pytest.fixture
def model(tmp_path):
    folder = shutil.copytree(FIXTURES, tmp_path / "shipped" / "only")
    return Model(servable_manifest(folder), folder)


def run(scenario):
    return asyncio.run(asyncio.wait_for(scenario, 60))


class Silent(management_pb2_grpc.ManagementAPIsServiceServicer):
    def __init__(self):
        self.called = asyncio.Event()

    async def RegisterModel(self, request, context):
        self.called.set()
        await asyncio.Future()

    UnregisterModel = RegisterModel


@asynccontextmanager
async def unanswered(action, model, folder):
    """A worker's `action`, as a task that is waiting on a real gRPC channel."""
    server, silent = grpc.aio.server(), Silent()
    management_pb2_grpc.add_ManagementAPIsServiceServicer_to_server(silent, server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    torchserve = TorchServe(folder, folder)
    torchserve._channels = [grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)])]
    torchserve._management = management_pb2_grpc.ManagementAPIsServiceStub(torchserve._channels[0])
    torchserve._keys, torchserve.ready = {"management": {"key": "key"}}, True
    task = asyncio.create_task(action(Worker(model, torchserve, Settings())))
    try:
        await silent.called.wait()
        yield torchserve, task
        await asyncio.wait([task])
    finally:
        await torchserve.stop()
        await server.stop(None)


def test_a_worker_is_lost_if_torchserve_stops_while_it_registers(model, tmp_path):
    async def scenario():
        async with unanswered(Worker.start, model, tmp_path) as (torchserve, task):
            await torchserve.stop()
        return task

    assert isinstance(run(scenario()).exception(), WorkerLost)


def test_a_worker_is_cleaned_up_if_torchserve_stops_while_it_unregisters(model, tmp_path):
    async def stop(worker):
        worker.set_cancel_flag(True)
        await worker.stop()

    async def scenario():
        async with unanswered(stop, model, tmp_path) as (torchserve, _):
            await torchserve.stop()

    run(scenario())
    assert not list(tmp_path.glob("*.cancel"))


@pytest.mark.parametrize("action", [Worker.start, Worker.stop])
def test_a_task_that_waits_for_torchserve_can_still_be_cancelled(action, model, tmp_path):
    async def scenario():
        async with unanswered(action, model, tmp_path) as (_, task):
            task.cancel()
        return task

    assert run(scenario()).cancelled()
