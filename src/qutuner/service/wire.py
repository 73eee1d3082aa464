"""What passes between the gateway and a worker.

Failures travel as ordinary messages, because TorchServe drops or renames the errors that a handler raises.
"""

from __future__ import annotations

import json
from enum import IntEnum
from typing import Self

import grpc

from qutuner.service.generated import tuner_pb2 as api

Request = api.TuneRequest | api.TuneBatchRequest

# The inputs of a TorchServe prediction. Only one of the two serialised requests is required.
REQUEST = "request"
BATCH_REQUEST = "batch_request"
CANCEL_FLAG = "cancel_flag"  # A file, which appears when the call should stop.
TIME_LEFT_S = "time_left_s"
MAX_BUDGET_S = "max_budget_s"
CORES = "cores"


class Tag(IntEnum):
    """The first byte of each message that a worker streams back."""

    PID = 1
    PROGRESS = 2
    REPLY = 3
    FAILURE = 4

    def frame(self, body: bytes) -> bytes:
        return bytes([self]) + body


class Failure(Exception):
    """A call's status, on its way to the caller."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        self.code = code
        # A status travels in a header, and clients drop headers of more than 8 KiB.
        self.message = message.encode(errors="replace")[:2000].decode(errors="ignore")
        super().__init__(self.message)

    def to_bytes(self) -> bytes:
        return json.dumps([self.code.name, self.message]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        code, message = json.loads(data)
        return cls(grpc.StatusCode[code], message)
