"""From a small instance with slow attempts to a real cluster with many pods."""

from schedcheck.coscheduling._api.spec import FLUSH_SECONDS, Timers, milliseconds
from schedcheck.coscheduling._scheduler.policy import Policy


def pods_to_starve(policy: Policy, timers: Timers, attempt: float, *, events: bool) -> int:
    """About how many failing pods keep the scheduler from ever reaching a pod behind them.

    While one is away from activeQ, the others must fill the time. With `events` to wake it, it
    is away for the longest backoff, and otherwise until a flush takes it from the pool.
    """
    away = timers.max_backoff
    if not events:
        away = max(away, (timers.max_unschedulable or policy.max_unschedulable) + FLUSH_SECONDS)
    return -(-milliseconds(away) // milliseconds(attempt)) + 1
