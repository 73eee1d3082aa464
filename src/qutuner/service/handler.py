"""The TorchServe handler, which is copied into every model archive. The library does the tuning."""

from __future__ import annotations

import logging
import os
import time
from pathlib import Path
from typing import Any

from grpc import StatusCode
from ts.handler_utils.utils import send_intermediate_predict_response

from qutuner.errors import InputError
from qutuner.service import wire
from qutuner.service.archive import BUNDLE_FOLDER
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.settings import MAX_MESSAGE_BYTES
from qutuner.service.translate import answer
from qutuner.service.wire import Failure, Tag

PROGRESS_INTERVAL_S = 0.2


def handle(batch: list[dict[str, bytearray]] | None, context: Any) -> list[bytes] | None:
    if batch is None:
        return None  # The models load in the gateway's warm-up call, which can say why they did not.
    try:
        return [Tag.REPLY.frame(_tune(batch[0], context))]
    except Failure as error:
        failure = error
    except InputError as error:
        cause = str(error).replace(f"{context.system_properties['model_dir']}/", "")
        failure = Failure(StatusCode.INVALID_ARGUMENT, cause)
    except Exception as error:
        logging.exception("The call failed")
        failure = Failure(StatusCode.INTERNAL, f"{type(error).__name__}: {error}")
    return [Tag.FAILURE.frame(failure.to_bytes())]


def _tune(inputs: dict[str, bytearray], context: Any) -> bytes:
    cancel_flag = os.fsdecode(bytes(inputs.get(wire.CANCEL_FLAG, b"")))
    next_report = 0.0

    def send(tag: Tag, body: bytes) -> None:
        send_intermediate_predict_response([tag.frame(body)], context.request_ids, "", 200, context)

    def on_progress(progress: api.Progress | api.BatchProgress) -> None:
        nonlocal next_report
        if os.path.exists(cancel_flag):
            raise Failure(StatusCode.CANCELLED, "the call was cancelled.")
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + PROGRESS_INTERVAL_S
            send(Tag.PROGRESS, progress.SerializeToString())

    send(Tag.PID, str(os.getpid()).encode())
    reply = answer(
        api.TuneBatchRequest.FromString(bytes(inputs[wire.BATCH_REQUEST]))
        if wire.BATCH_REQUEST in inputs
        else api.TuneRequest.FromString(bytes(inputs[wire.REQUEST])),
        Path(context.system_properties["model_dir"], BUNDLE_FOLDER),
        workers=int(inputs.get(wire.CORES, b"1")),
        max_budget_s=float(inputs.get(wire.MAX_BUDGET_S, b"inf")),
        time_left_s=float(inputs.get(wire.TIME_LEFT_S, b"inf")),
        on_progress=on_progress,
    ).SerializeToString()
    if len(reply) > MAX_MESSAGE_BYTES - 16:  # A stream's event wraps the reply in a few more bytes.
        raise Failure(StatusCode.RESOURCE_EXHAUSTED, f"the reply is over {MAX_MESSAGE_BYTES >> 20} MiB.")
    return reply
