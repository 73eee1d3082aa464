"""`qutuner models`: list a server's models, roll a new version out, or roll one back."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from qutuner.cli.serve import EncryptedElsewhere
from qutuner.cli.terminal import FAILED, complain

if TYPE_CHECKING:
    from qutuner.service.client import Client

app = typer.Typer(help="List, roll out and roll back a server's models.", no_args_is_help=True)

_LOCAL = "127.0.0.1:50051"
Server = Annotated[str, typer.Option(metavar="HOST:PORT", help="Where `qutuner serve` listens.")]
StateDir = Annotated[
    Path | None,
    typer.Option(
        envvar="QUTUNER_STATE_DIR",
        help="A local server's state folder, whose token is used if $QUTUNER_MANAGEMENT_TOKEN is not set.",
    ),
]


@app.command("list")
def list_models(
    server: Server = _LOCAL,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the server's limits.")] = False,
    encrypted_elsewhere: EncryptedElsewhere = False,
) -> None:
    """Show every version that a request can use."""
    with _connect(server, encrypted_elsewhere) as client:
        reply = client.list_models()
    if as_json:
        from google.protobuf.json_format import MessageToDict

        fields = MessageToDict(
            reply, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
        )
        print(json.dumps(fields))
        return
    rows = [
        (m.name, m.version, "yes" if m.active else "", "shipped" if m.shipped else "roll-out", str(m.workers))
        for m in reply.models
    ]
    _print_table(("model", "version", "active", "source", "workers"), rows)


@app.command()
def rollout(
    model: Annotated[Path, typer.Argument(help="A .mar file from model_store/, or a bundle's folder.")],
    canary: Annotated[
        list[Path] | None,
        typer.Option(help="A circuit to compare on, instead of the built-in ones. Repeatable."),
    ] = None,
    backend: Annotated[
        str | None, typer.Option("--backend", "-b", metavar="DEVICE", help="The device for the canaries.")
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="How far the mean canary score may fall.", show_default="0.02")
    ] = None,
    from_zero: Annotated[
        bool, typer.Option("--from-zero", help="Tune the canaries for the input |0...0> alone.")
    ] = False,
    measured_bits_only: Annotated[
        bool, typer.Option("--measured-bits-only", help="Keep only the canaries' classical bits.")
    ] = False,
    server: Server = _LOCAL,
    state_dir: StateDir = None,
    encrypted_elsewhere: EncryptedElsewhere = False,
) -> None:
    """Make a new version active, unless it is broken or clearly worse on the canary circuits."""
    from qutuner.service.archive import archive_bundle

    with (
        _connect(server, encrypted_elsewhere, state_dir, manage=True) as client,
        TemporaryDirectory() as folder,
    ):
        archive = archive_bundle(model, Path(folder)) if model.is_dir() else model
        reply = client.rollout(
            archive,
            canaries=canary or (),
            canary_backend=backend,
            tolerance=tolerance,
            qubits_initially_zero=from_zero,
            measured_bits_only=measured_bits_only,
        )
    rows = [
        (c.circuit, f"{c.previous_score:.3f}" if c.HasField("previous_score") else "-", f"{c.score:.3f}")
        for c in reply.canaries
    ]
    _print_table(("canary", "previous", "new"), rows)
    print(f"{reply.model_name} now serves {reply.active_version}.")


@app.command()
def rollback(
    name: Annotated[str, typer.Argument(help="Such as qiskit-gates-default.")],
    server: Server = _LOCAL,
    state_dir: StateDir = None,
    encrypted_elsewhere: EncryptedElsewhere = False,
) -> None:
    """Withdraw the active version, and return to the one before it."""
    with _connect(server, encrypted_elsewhere, state_dir, manage=True) as client:
        reply = client.rollback(name)
    print(f"{reply.model_name} now serves {reply.active_version}, and {reply.previous_version} is withdrawn.")


@contextmanager
def _connect(
    server: str, encrypted_elsewhere: bool, state_dir: Path | None = None, *, manage: bool = False
) -> Iterator["Client"]:
    from qutuner.service import require_extra

    require_extra()
    from qutuner.service.client import Client, ServiceError

    token = _local_token(server, state_dir) if manage else None
    try:
        with Client(
            server, management_token=token, encrypted_elsewhere=encrypted_elsewhere or None
        ) as client:
            yield client
    except ServiceError as error:
        complain(str(error))
        raise typer.Exit(FAILED) from None


def _local_token(server: str, state_dir: Path | None) -> str | None:
    """The token that a server on this machine made for itself. It is never sent to another machine."""
    from qutuner.service import addresses, settings

    if os.environ.get(settings.MANAGEMENT_TOKEN_VARIABLE) or not addresses.is_local(server):
        return None
    path = (state_dir or settings.default_state_dir()) / settings.MANAGEMENT_TOKEN_FILE
    return path.read_text(errors="replace") if os.access(path, os.R_OK) else None


def _print_table(headings: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(table)
