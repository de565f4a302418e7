"""The `schedcheck` command. Each subcommand is a module, imported only when it is used."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from schedcheck._base.collector import loading_for_good
from schedcheck._base.errors import InputError
from schedcheck._cli.output import printable

# With their lines in `--help`, which would otherwise have to import them all.
COMMANDS = {
    "audit": "Say whether a configuration is safe, whatever is submitted.",
    "check": "Search every order of events for these manifests.",
    "explain": "Say why workloads are pending, and whether anything can loop.",
    "hunt": "Look for violations in random configurations and workloads.",
    "compare": "Show what policies fix, leave and break, property by property.",
    "bisect": "Say which releases have a finding, and what began and ended it.",
    "prove": "Keep the shape; decide for all quotas, requests and priorities.",
    "replay": "Tell a counterexample or a recording step by step.",
    "export": "Write a counterexample in another form.",
    "minimize": "Find what a long run breaks, and shrink it.",
    "confirm": "Play a finding, or a folder of them, on a test cluster.",
    "conform": "Hold the model against recordings of the real scheduler.",
}

# Python and Click end most failures with 1, which here means that something is violated.
BAD_INPUT, INTERNAL_ERROR, INTERRUPTED, CLOSED_PIPE = 2, 70, 130, 141


@contextmanager
def _exit_statuses() -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        _leave(BAD_INPUT)
    except InputError as error:
        _leave(BAD_INPUT, f"Error: {printable(str(error))}")
    except (KeyboardInterrupt, click.Abort):
        _leave(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        _leave(CLOSED_PIPE)
    except OSError as error:
        place = error.filename or "input or output failed"
        _leave(BAD_INPUT, printable(f"Error: {place}: {error.strerror or error}"))
    except (Exception, SystemExit):
        _leave(INTERNAL_ERROR, f"{traceback.format_exc()}This failure is not a verdict.")


def _leave(status: int, message: str = "") -> NoReturn:
    with suppress(OSError):
        if message:
            click.echo(message, err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try again on its way out, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise click.exceptions.Exit(status)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        with loading_for_good():
            command: click.Command = import_module(f"{__package__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_statuses():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_statuses():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="schedcheck")
def main() -> None:
    """Find preemption loops, starvation and priority inversions in cluster scheduling policies.

    Exit status: 0 all hold or match, 1 something is violated or differs, 2 bad input or output
    that cannot be written, 3 nothing is violated but something is undecided, 70 an internal
    error, 130 interrupted, 141 the reader of the output has gone.
    """
