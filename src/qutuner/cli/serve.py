"""`qutuner serve`: TorchServe behind the gRPC gateway."""

import os
from pathlib import Path
from typing import Annotated

import typer

EncryptedElsewhere = Annotated[
    bool,
    typer.Option(
        "--encrypted-elsewhere",
        help="Do without TLS beyond loopback, because a VPN, a service mesh or the like encrypts the link. "
        "$QUTUNER_ENCRYPTED_ELSEWHERE=1 says the same.",
    ),
]


def serve(
    port: Annotated[int, typer.Option(help="The gRPC port. 0 takes any free one.")] = 50051,
    host: Annotated[
        str, typer.Option(help="Anything but loopback needs $QUTUNER_TOKEN and TLS.")
    ] = "127.0.0.1",
    metrics_port: Annotated[
        int | None, typer.Option(help="Where Prometheus scrapes.", show_default="the next port")
    ] = None,
    state_dir: Annotated[
        Path | None,
        typer.Option(
            envvar="QUTUNER_STATE_DIR",
            help="Holds roll-outs and logs.",
            show_default="~/.local/state/qutuner",
        ),
    ] = None,
    bundles: Annotated[
        Path | None, typer.Option(help="A folder of bundles to serve.", show_default="the shipped ones")
    ] = None,
    cores: Annotated[
        int | None, typer.Option(help="Cores for all calls together.", show_default="all")
    ] = None,
    cores_per_call: Annotated[int, typer.Option(help="Search workers in each call.")] = 1,
    queue_size: Annotated[int, typer.Option(help="Calls that may wait for a core.")] = 32,
    idle: Annotated[float, typer.Option(help="Seconds until an idle worker retires.")] = 600,
    max_budget: Annotated[float, typer.Option(help="The largest budget of a call, in seconds.")] = 120,
    drain: Annotated[float, typer.Option(help="Seconds that open calls get after SIGTERM.")] = 30,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its PEM private key.")] = None,
    encrypted_elsewhere: EncryptedElsewhere = False,
) -> None:
    """Serve the models over gRPC until SIGTERM or Ctrl-C. Logs go to standard output, as JSON lines."""
    from qutuner.service import require_extra

    require_extra()
    from qutuner.service import server, settings

    server.run(
        settings.Settings(
            host=host,
            port=port,
            metrics_port=(port and port + 1) if metrics_port is None else metrics_port,
            state_dir=state_dir or settings.default_state_dir(),
            bundles=bundles,
            cores=settings.usable_cores() if cores is None else cores,
            cores_per_call=cores_per_call,
            queue_size=queue_size,
            idle_s=idle,
            max_budget_s=max_budget,
            drain_s=drain,
            token=os.environ.get(settings.TOKEN_VARIABLE, "").strip(),
            management_token=os.environ.get(settings.MANAGEMENT_TOKEN_VARIABLE, "").strip(),
            tls_cert=tls_cert,
            tls_key=tls_key,
            encrypted_elsewhere=encrypted_elsewhere or settings.said_encrypted_elsewhere(),
        )
    )
