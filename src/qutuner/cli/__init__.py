"""The `qutuner` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from qutuner.cli import apply, backends, models, passes, serve, tune, verify
from qutuner.cli.terminal import BAD_INPUT, complain
from qutuner.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (tune.tune, apply.apply, verify.verify, passes.passes, backends.backends, serve.serve):
    app.command()(command)
app.add_typer(models.app, name="models")


@app.callback(invoke_without_command=True)
def _qutuner(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Find the compiler passes that make a quantum circuit cheapest, and check the result."""
    if show_version or context.invoked_subcommand is None:
        typer.echo(f"qutuner {version('qutuner')}" if show_version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return app(arguments, prog_name="qutuner", standalone_mode=False) or 0
    except InputError as error:
        complain(str(error))
    except typer.TyperException as error:
        complain(error.format_message())
    return BAD_INPUT
