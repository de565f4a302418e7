"""A conformance test for a scheduler plugin, to call from the plugin's own tests."""

from schedcheck.plugin._registry import scheduler_named
from schedcheck.plugin._scheduler import Scheduler
from schedcheck.plugin.testing import _capabilities, _runs, _scenarios
from schedcheck.plugin.testing._cases import Case, Nonconformance, drawn, reported

__all__ = ["check_conformance"]


def check_conformance(
    scheduler: Scheduler | str, *, draws: int = 6, states: int = 500, seed: int = 0
) -> None:
    """Raises `AssertionError`, which says what to fix, if the searches cannot rely on a plugin.

    `scheduler` is an installed one, or its name. For each release, `draws` scenarios are drawn,
    and each is searched up to `states` states. The same `seed` gives the same test.
    """
    __tracebackhide__ = True
    if draws < 1 or states < 1:
        raise ValueError("draws and states must be at least 1")
    tested = scheduler_named(scheduler) if isinstance(scheduler, str) else scheduler
    with reported(type(tested).__name__):
        _scenarios.check_names(tested)
        _runs.check_causes(tested)
    cases: list[Case] = []
    for case in drawn(tested, draws, states, seed):
        with reported(case.label):
            for check in (*_scenarios.CHECKS, *_runs.CHECKS, *_capabilities.CHECKS):
                check(case)
        cases.append(case)
    with reported(tested.name):
        if all(case.small.full_graph.gap for case in cases):
            raise Nonconformance(
                f"no scenario was searched whole within {states:,} states, so reductions went "
                "untested; draw smaller scenarios, or pass a larger `states`"
            )
        _scenarios.check_in_another_process(cases)
