"""The `qutuner` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Annotated, TextIO

import typer

from qutuner.cli import apply, backends, models, passes, serve, tune, verify
from qutuner.cli.terminal import BAD_INPUT, FAILED, complain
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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # As standard error does, for an ASCII locale.
    try:
        status = app(arguments, prog_name="qutuner", standalone_mode=False) or 0
        if sys.stdout is not None:
            sys.stdout.flush()
        return status
    except InputError as error:
        cause = str(error)
    except typer.TyperException as error:
        cause = error.format_message()
    except BrokenPipeError:  # The reader has all that it wants.
        return FAILED
    except OSError as error:
        cause = f"{error.filename or 'input or output failed'}: {error.strerror or error}."
    finally:
        _drop_unwritable(sys.stdout)
    with suppress(OSError):
        complain(cause)
    _drop_unwritable(sys.stderr)
    return BAD_INPUT


def _drop_unwritable(stream: TextIO | None) -> None:
    """Python would try the buffered text again at exit, and print the failure."""
    if stream is not None:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
