"""What an operator can set, and the limits that they cannot."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from qutuner.errors import InputError
from qutuner.service.addresses import is_loopback

DEFAULT_PORT = 50051
TOKEN_VARIABLE = "QUTUNER_TOKEN"
MANAGEMENT_TOKEN_VARIABLE = "QUTUNER_MANAGEMENT_TOKEN"
ENCRYPTED_ELSEWHERE_VARIABLE = "QUTUNER_ENCRYPTED_ELSEWHERE"
MANAGEMENT_TOKEN_FILE = "management-token"
MIN_TOKEN_LENGTH = 16

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_TUNE_REQUEST_BYTES = 8 * 2**20
MAX_EVALUATIONS = 10_000
MAX_BATCH_CIRCUITS = 1_000
BASELINE_ALLOWANCE_S = 120.0


def default_state_dir() -> Path:
    return platformdirs.user_state_path("qutuner")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def said_encrypted_elsewhere() -> bool:
    return os.environ.get(ENCRYPTED_ELSEWHERE_VARIABLE, "").strip().lower() in ("1", "true", "yes")


def require_valid_token(token: str, what: str) -> None:
    if len(token) < MIN_TOKEN_LENGTH or not (token.isascii() and token.isprintable()) or " " in token:
        raise InputError(
            f"{what} must be at least {MIN_TOKEN_LENGTH} ASCII characters with no spaces. "
            "`openssl rand -hex 16` makes one."
        )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Unsafe or contradictory settings are refused here, before anything is bound."""

    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT
    metrics_port: int = DEFAULT_PORT + 1
    state_dir: Path = field(default_factory=default_state_dir)
    bundles: Path | None = None
    cores: int = field(default_factory=usable_cores)
    cores_per_call: int = 1
    queue_size: int = 32
    idle_s: float = 600.0
    max_budget_s: float = 120.0
    drain_s: float = 30.0
    token: str | None = field(default=None, repr=False)
    management_token: str | None = field(default=None, repr=False)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    encrypted_elsewhere: bool = False

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise InputError(
                f"'{self.host}' is not a loopback address, so callers need a token. Set {TOKEN_VARIABLE}."
            )
        if self.token:
            require_valid_token(self.token, TOKEN_VARIABLE)
        if self.management_token:
            require_valid_token(self.management_token, MANAGEMENT_TOKEN_VARIABLE)
        if self.token and self.token == self.management_token:
            raise InputError(f"{MANAGEMENT_TOKEN_VARIABLE} must differ from {TOKEN_VARIABLE}.")
        if (self.tls_cert is None) != (self.tls_key is None):
            raise InputError("TLS needs both --tls-cert and --tls-key.")
        if not (is_loopback(self.host) or self.tls_cert or self.encrypted_elsewhere):
            raise InputError(
                f"'{self.host}' is not a loopback address, so tokens and circuits would cross the network in "
                "clear. Give --tls-cert and --tls-key. If something else encrypts the link, such as a VPN or "
                f"a service mesh, pass --encrypted-elsewhere or set {ENCRYPTED_ELSEWHERE_VARIABLE}=1."
            )
        if not 1 <= self.cores_per_call <= self.cores:
            raise InputError(f"--cores-per-call must be from 1 to --cores, which is {self.cores}.")
        if not (0 <= self.port < 2**16 and 0 <= self.metrics_port < 2**16):
            raise InputError("--port and --metrics-port must be from 0 to 65535.")
        if self.queue_size < 0:
            raise InputError("--queue-size cannot be negative.")
        if not all(0 < seconds < math.inf for seconds in (self.idle_s, self.max_budget_s, self.drain_s)):
            raise InputError("--idle, --max-budget and --drain must be positive numbers of seconds.")

    @property
    def concurrent_calls(self) -> int:
        return self.cores // self.cores_per_call

    @property
    def max_run_s(self) -> float:
        return self.max_budget_s + BASELINE_ALLOWANCE_S
