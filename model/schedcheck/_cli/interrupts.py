"""What Ctrl-C does to a command that searches."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from schedcheck._base.interrupt import deferring_ctrl_c, interrupted


def report_on_ctrl_c() -> None:
    """From here on Ctrl-C spends the budget: the command reports as usual, and exits with 130."""
    click.get_current_context().with_resource(_raising_afterwards())


@contextmanager
def _raising_afterwards() -> Iterator[None]:
    with deferring_ctrl_c():
        try:
            yield
        except click.exceptions.Exit:
            if not interrupted():
                raise
        if interrupted():
            raise KeyboardInterrupt
