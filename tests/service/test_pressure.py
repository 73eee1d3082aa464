"""A full queue, deadlines, cancelled calls and dying processes."""

import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc import StatusCode
from serving import TOFFOLI, alive, assert_tuned, long_request, wait_for

from qutuner.service.client import ServiceError
from qutuner.service.generated import tuner_pb2 as api


def small_request(**options):
    options = api.Options(max_evaluations=1, **options)
    return api.TuneRequest(circuit={"file": TOFFOLI}, device={"name": "fake_manila"}, options=options)


def code_at_the_end(events):
    with pytest.raises(grpc.RpcError) as caught:
        list(events)
    return caught.value.code()


def test_a_full_queue_refuses_and_then_serves_those_in_it(server, stub, quick_call, long_call):
    waiting = [stub.Tune.future(small_request()) for _ in range(2)]
    wait_for(lambda: server.metric("qutuner_queued_calls") == 2)
    with pytest.raises(ServiceError, match="queue is full") as caught:
        quick_call()
    assert caught.value.code == StatusCode.RESOURCE_EXHAUSTED

    long_call.cancel()
    assert all(call.result().circuit.qasm for call in waiting)


def test_another_model_waits_for_the_same_core(server, stub, long_call):
    other = stub.Tune.future(small_request(compiler="pytket"))
    wait_for(lambda: server.metric("qutuner_queued_calls") == 1)
    assert server.metric("qutuner_workers", state="starting") == 0
    assert server.metric("qutuner_workers", state="busy") == 1
    other.cancel()
    wait_for(lambda: server.metric("qutuner_queued_calls") == 0)


def test_a_deadline_that_passes_in_the_queue_frees_the_place(server, quick_call, long_call):
    with pytest.raises(ServiceError) as caught:
        quick_call(timeout_s=0.5)
    assert caught.value.code == StatusCode.DEADLINE_EXCEEDED
    wait_for(lambda: server.events("call")[-1]["code"] == "DEADLINE_EXCEEDED")
    assert server.metric("qutuner_queued_calls") == 0


def test_a_deadline_stops_a_running_call(server, stub, quick_call):
    quick_call()
    assert code_at_the_end(stub.TuneStream(long_request(), timeout=1)) == StatusCode.DEADLINE_EXCEEDED
    wait_for(lambda: server.metric("qutuner_workers", state="busy") == 0, timeout_s=10)


def test_a_budget_is_cut_to_fit_the_deadline(client, quick_call):
    quick_call()
    budgets = []
    client.tune(
        TOFFOLI,
        "fake_manila",
        budget_s=120,
        max_evaluations=5,
        timeout_s=60,
        on_progress=lambda progress: budgets.append(progress.budget_s),
    )
    assert 30 < budgets[0] < 54


def test_a_cancelled_call_frees_its_worker_without_a_restart(server, long_call, quick_call):
    workers = server.workers()
    start = time.monotonic()
    long_call.cancel()
    wait_for(lambda: server.metric("qutuner_workers", state="busy") == 0)
    assert time.monotonic() - start < 2
    quick_call()
    assert server.workers() == workers


def test_an_exception_from_on_progress_cancels_the_call(server, client):
    def give_up(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.tune(long_request().circuit.qasm.encode(), "fake_guadalupe", budget_s=100, on_progress=give_up)
    wait_for(lambda: server.events("call")[-1]["code"] == "CANCELLED")
    wait_for(lambda: server.metric("qutuner_workers", state="busy") == 0, timeout_s=10)


def test_a_worker_that_ignores_its_cancel_flag_is_killed(server, quick_call, long_call):
    (worker,) = server.workers()
    worker.suspend()
    long_call.cancel()
    wait_for(lambda: not alive([worker]), timeout_s=20)
    assert_tuned(quick_call())


def test_a_killed_worker_fails_only_its_own_call(server, stub, long_call):
    waiting = stub.Tune.future(small_request())
    (worker,) = server.workers()
    searchers = worker.children(recursive=True)
    worker.kill()

    assert code_at_the_end(long_call) == StatusCode.UNAVAILABLE
    assert waiting.result().circuit.qasm
    assert searchers
    assert not alive(searchers)
    assert len(server.workers()) == 1


def test_a_call_straight_after_a_workers_death_succeeds(server, quick_call):
    quick_call()
    (worker,) = server.workers()
    worker.suspend()  # So that the call is sure to be sent to it before it is seen to be dead.
    with ThreadPoolExecutor(1) as threads:
        call = threads.submit(quick_call)
        wait_for(lambda: server.metric("qutuner_workers", state="busy"))
        worker.kill()
        assert call.result().circuit.count_ops()["measure"] == 3


def test_a_killed_torchserve_comes_back_with_its_worker(server, quick_call, long_call):
    java = server.java()
    family = java.children(recursive=True)
    java.kill()

    assert code_at_the_end(long_call) == StatusCode.UNAVAILABLE
    wait_for(lambda: server.events("torchserve_restarted") and server.metric("qutuner_workers", state="idle"))
    assert_tuned(quick_call())
    assert not alive(family)
    assert server.metric("qutuner_torchserve_restarts_total") == 1
