"""The `schedcheck` command. Each subcommand is a module, imported only when it is used."""

from importlib import import_module
from typing import Any

import click

from schedcheck._base.errors import InputError

COMMANDS = ("check", "hunt", "compare", "prove", "replay", "export", "minimize", "conform")


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__package__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        from schedcheck._cli.output import printable

        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(printable(str(error))) from None
        except KeyboardInterrupt:
            # Click would exit with 1, which here means that something is violated.
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="schedcheck")
def main() -> None:
    """Find preemption loops, starvation and priority inversions in cluster scheduling policies.

    Exit status: 0 all hold or match, 1 something is violated or differs, 2 bad input,
    3 nothing is violated but something is undecided.
    """
