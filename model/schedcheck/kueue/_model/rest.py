"""States at rest: those in which no internal event ever changes a workload's status."""

from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.state import State, Step


def may_be_at_rest(state: State) -> bool:
    """A quick test: no eviction, check, second pass or requeue is still to come."""
    holding = state.holding
    # A second pass needs a cycle, so it never comes while one is blocked.
    second_pass = holding.second_pass and not (state.timers and state.timers.blocked)
    return not (holding.evicting or holding.reserved or second_pass or state.queues.requeue_due)


def idle_cycles(model: KueueModel, state: State) -> list[tuple[State, Step, State]] | None:
    """The cycles that may still run in a state at rest, or None if it is not at rest.

    They change nothing but where a blocked head's scan of the flavors goes on.
    """
    states, cycles = [state], []
    for before in states:
        for step, after in model.moves(before):
            if not step.fair:
                continue
            same = (after.queued, after.inadmissible) == (state.queued, state.inadmissible)
            if not same or after.holding != state.holding:
                return None
            if step.verb == "cycle":
                cycles.append((before, step, after))
            if after not in states:
                states.append(after)
    return cycles
