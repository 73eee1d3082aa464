"""Damaged state, and faults at moments that a real TorchServe cannot be made to hit."""

import asyncio
import io
import json
import os
import shutil
import zipfile
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from grpc import StatusCode

from qutuner import InputError
from qutuner.service import wire
from qutuner.service.archive import servable_manifest
from qutuner.service.generated import management_pb2_grpc
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.pool import SPARE_WORKERS, START_ATTEMPTS, Call, Pool
from qutuner.service.registry import STATE_FILE, Model, Registry
from qutuner.service.rollout import Rollouts
from qutuner.service.settings import Settings
from qutuner.service.torchserve import CallFailed, TorchServe
from qutuner.service.wire import Failure, Tag
from qutuner.service.worker import Worker, WorkerLost

FIXTURES = Path(__file__).parents[1] / "models" / "fixtures" / "other_catalogue"


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(Worker, "_build_archive", lambda _: None)
    monkeypatch.setattr("qutuner.service.torchserve._NOTICE_S", 0)


@pytest.fixture
def model(tmp_path):
    folder = shutil.copytree(FIXTURES, tmp_path / "shipped" / "only")
    return Model(servable_manifest(folder), folder)


def archive_of(version):
    manifest = json.loads((FIXTURES / "manifest.json").read_text()) | {"version": version}
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as mar:
        mar.writestr("bundle/manifest.json", json.dumps(manifest))
    return archive.getvalue()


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


class Scripted(TorchServe):
    """A TorchServe whose workers answer at once. Tests replace its hooks to make them fail."""

    def __init__(self, folder):
        super().__init__(folder, folder)
        self.ready = True

    async def on_register(self):
        pass

    async def on_predict(self, name, request):
        pass

    async def register(self, *_):
        await self.on_register()

    async def unregister(self, _):
        pass

    def predict(self, name, inputs):
        return Stream(self.on_predict(name, api.TuneRequest.FromString(inputs[wire.REQUEST])))


class Stream:
    def __init__(self, work):
        self._work = asyncio.create_task(work)
        self.cancel = self._work.cancel

    async def __aiter__(self):
        yield SimpleNamespace(prediction=Tag.PROGRESS.frame(b""))
        await self._work
        yield SimpleNamespace(prediction=Tag.REPLY.frame(api.TuneReply(score=0.5).SerializeToString()))


def queue_behind_doomed_starts(model, folder, die):
    """The outcomes of five calls, when the first workers start together, and all die after `die`."""

    async def scenario():
        torchserve, started = Scripted(folder), []
        pool, together = Pool(torchserve, Settings(cores=START_ATTEMPTS)), asyncio.Barrier(START_ATTEMPTS)

        async def on_register():
            started.append(None)
            if len(started) <= START_ATTEMPTS:
                if await together.wait() == 0:
                    die(torchserve)
                raise CallFailed

        torchserve.on_register = on_register
        calls = (pool.tune(Call(model, api.TuneRequest())) for _ in range(5))
        outcomes = asyncio.gather(*calls, return_exceptions=True)
        while not outcomes.done():
            await asyncio.sleep(0.01)
            if not pool.workers:
                torchserve.ready = True
                pool.dispatch()
        return [getattr(outcome, "code", StatusCode.OK) for outcome in outcomes.result()]

    return run(scenario())


@pytest.mark.parametrize("state", [{"ready": False}, {"starts": 2}], ids=["still down", "back already"])
def test_queued_calls_outlast_a_torchserve_that_dies_under_several_starts(model, tmp_path, state):
    codes = queue_behind_doomed_starts(model, tmp_path, lambda torchserve: vars(torchserve).update(state))
    assert codes == [StatusCode.OK] * 5


def test_workers_that_die_while_starting_fail_only_the_first_call(model, tmp_path):
    codes = queue_behind_doomed_starts(model, tmp_path, lambda _: None)
    assert codes == [StatusCode.UNAVAILABLE] + [StatusCode.OK] * 4


@pytest.mark.parametrize(
    ("dead", "first"), [(1 + SPARE_WORKERS, StatusCode.OK), (2 + SPARE_WORKERS, StatusCode.UNAVAILABLE)]
)
def test_a_call_keeps_its_place_past_dead_workers_but_not_for_ever(model, tmp_path, dead, first):
    sent = []

    class DeadOnArrival(Scripted):
        def predict(self, name, inputs):
            if (circuit := api.TuneRequest.FromString(inputs[wire.REQUEST]).circuit.name) != "warm-up":
                sent.append(circuit)
                if len(sent) <= dead:
                    raise CallFailed
            return super().predict(name, inputs)

    async def scenario():
        pool = Pool(DeadOnArrival(tmp_path), Settings(cores=1))
        calls = (pool.tune(Call(model, api.TuneRequest(circuit={"name": name}))) for name in "ab")
        return await asyncio.gather(*calls, return_exceptions=True)

    assert [getattr(outcome, "code", StatusCode.OK) for outcome in run(scenario())] == [first, StatusCode.OK]
    assert sent == ["a"] * (2 + SPARE_WORKERS) + ["b"]


async def die(_):
    raise CallFailed


async def hang(_):
    await asyncio.Future()


async def take_torchserve_too(torchserve):
    torchserve.ready = False
    raise CallFailed


@pytest.fixture
def roll_out(model, tmp_path, monkeypatch):
    """Rolls out "new", while one version meets `fault` on its first `times` canaries."""
    registry = Registry(model.folder.parent, tmp_path / "state")
    monkeypatch.setattr("qutuner.service.pool.CANCEL_GRACE_S", 0)

    async def scenario(faulty, fault, times):
        torchserve, faults = Scripted(tmp_path), []
        pool = Pool(torchserve, Settings(cores=1))

        async def on_predict(name, request):
            (worker,) = (worker for worker in pool.workers if worker.name == name)
            version = "old" if worker.model.shipped else "new"
            if version == faulty and request.circuit.name != "warm-up" and len(faults) < times:
                faults.append(request.circuit.name)
                await fault(torchserve)

        torchserve.on_predict = on_predict
        if fault is hang:
            monkeypatch.setattr(Settings, "max_run_s", 0.5)
        try:
            reply = await Rollouts(registry, pool).roll_out(api.RolloutRequest(archive=archive_of("new")))
            code, compared = StatusCode.OK, sum(each.HasField("previous_score") for each in reply.canaries)
        except Failure as failure:
            code, compared = failure.code, None
        assert (registry.find(model.name).version == "new") == (code == StatusCode.OK)
        return code, compared, len(faults)

    return lambda faulty, fault, times=100: run(scenario(faulty, fault, times))


@pytest.mark.parametrize("fault", [die, hang])
def test_an_active_version_that_dies_or_hangs_can_be_replaced(roll_out, fault):
    assert roll_out("old", fault) == (StatusCode.OK, 0, 2)


@pytest.mark.parametrize("fault", [die, hang])
def test_a_new_version_that_dies_or_hangs_is_refused_as_broken(roll_out, fault):
    assert roll_out("new", fault) == (StatusCode.FAILED_PRECONDITION, None, 2)


@pytest.mark.parametrize("version", ["old", "new"])
def test_one_lost_worker_does_not_condemn_a_version(roll_out, version):
    assert roll_out(version, die, times=1) == (StatusCode.OK, 6, 1)


@pytest.mark.parametrize("version", ["old", "new"])
def test_a_lost_torchserve_does_not_condemn_a_version(roll_out, version):
    assert roll_out(version, take_torchserve_too) == (StatusCode.UNAVAILABLE, None, 1)


@pytest.fixture
def restart(model, tmp_path):
    return lambda: Registry(model.folder.parent, tmp_path / "state")


def push(registry, version):
    registry.push(staged := registry.stage(archive_of(version)))
    return staged.folder


def test_a_damaged_inactive_version_is_skipped_and_kept(model, restart, capsys):
    damaged, _ = push(restart(), "a"), push(restart(), "b")
    manifest = (damaged / "manifest.json").read_bytes()
    (damaged / "manifest.json").write_bytes(b"")

    registry = restart()
    assert [each.version for each in registry] == [model.version, "b"]
    assert json.loads(capsys.readouterr().out)["folder"] == str(damaged)

    registry.pop(model.name)
    (damaged / "manifest.json").write_bytes(manifest)
    assert restart().find(model.name).shipped
    assert damaged.exists()


def test_a_damaged_active_version_stops_the_server_and_the_way_out_works(model, restart, tmp_path):
    _, damaged = push(restart(), "a"), push(restart(), "b")
    (damaged / "manifest.json").unlink()
    with pytest.raises(InputError, match=f"{damaged.name} is an active version.*{STATE_FILE}"):
        restart()
    assert damaged.exists()

    state = json.loads((file := tmp_path / "state" / STATE_FILE).read_text())
    state["rollouts"].remove(damaged.name)
    file.write_text(json.dumps(state))
    assert restart().find(model.name).version == "a"


def test_a_version_is_on_disk_before_the_switch_is_recorded(restart, tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    folder, state = push(restart(), "a"), tmp_path / "state"
    in_order = (folder / "manifest.json", folder, folder.parent, state / STATE_FILE, state)
    assert synced == [path.stat().st_ino for path in in_order]
