"""Why a workload can never be admitted, not even in an empty cluster."""

from schedcheck.kueue._promises.quota import asks_for_nothing, fits
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Ask, Layout
from schedcheck.plugin import format_quantity


def why_never_admitted(layout: Layout, w: int) -> str | None:
    """The reason as a phrase, or None if it fits the empty cluster."""
    idle, queue = Usage(layout), layout.settings(w).name
    if fits(idle, w):
        return None
    for ask in layout.asks[w]:
        if not ask.options and not asks_for_nothing(layout, w, ask):
            return f"{queue} has no quota for {ask.resources[0]}"
        if ask.options and not any(option.matches for option in ask.options):
            flavors = ", ".join(option.flavor for option in ask.options)
            return f"its selectors, tolerations or topology match no flavor of {queue} ({flavors})"
        if reason := _too_large(idle, w, ask):
            return reason
    return f"its pod sets cannot all be given flavors of {queue} at once"


def _too_large(idle: Usage, w: int, ask: Ask) -> str | None:
    layout, queue, limits = idle.layout, idle.layout.queue_of[w], []
    for option in (each for each in ask.options if each.matches):
        short = [(fr, n) for fr, n in option.demand if not idle.has_room(queue, fr, n)]
        if not short:
            return None
        fr, amount = short[0]
        resource = layout.flavor_resources[fr][1]
        limits.append(
            f"asks for {format_quantity(amount, resource)} {resource}, and "
            f"{layout.queues[queue].name} can reach "
            f"{format_quantity(idle.available(queue, fr), resource)}"
            + (f" in {option.flavor}" if len(ask.options) > 1 else "")
        )
    return f"it {'; it '.join(limits)}" if limits else None
