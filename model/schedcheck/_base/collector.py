"""Pausing Python's cycle collector."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from schedcheck._base import user_code


@contextmanager
def without_collector() -> Iterator[None]:
    """For building millions of objects that stay, which it would walk again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def leaving_garbage() -> Iterator[None]:
    """For a short search whose objects all end as garbage. They are freed while they are young.

    Otherwise they grow old during the search, and then only a walk of all memory frees them.
    """
    with without_collector():
        yield
        gc.collect(1)


@contextmanager
def loading_for_good() -> Iterator[None]:
    """For a command's imports. Walking them for garbage, even at exit, outlasts a small search.

    All that exists afterwards is exempt from collection, unless a user's code has been loaded:
    files that it has open would then never be flushed.
    """
    modules = len(sys.modules)
    with without_collector():
        yield
        if len(sys.modules) > modules:
            _exempt_all()
            # Freeing a large search's tables one by one would take seconds past its budget.
            atexit.register(_exempt_all)


def _exempt_all() -> None:
    if not user_code.asked_for:
        gc.freeze()
