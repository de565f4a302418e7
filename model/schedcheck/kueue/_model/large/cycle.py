"""A cycle that does not work out the order of its heads where no order changes the result."""

from collections.abc import Mapping
from copy import copy

from schedcheck.kueue._scheduler.flavor_assigner import Assignment, Mode
from schedcheck.kueue._scheduler.scheduler import Cycle, EntryStatus


class UnorderedCycle(Cycle):
    """Heads that were created in the same second tie, so their orders would multiply."""

    _any_order = False

    def _next(self, waiting: Mapping[int, Assignment]) -> int:
        self._any_order = self._any_order or self._order_is_irrelevant(waiting)
        if not self._any_order:
            return super()._next(waiting)
        # The next cohort tree is judged anew.
        self._any_order = len(waiting) > 1
        return next(iter(waiting))

    def _order_is_irrelevant(self, waiting: Mapping[int, Assignment]) -> bool:
        """A blocked head stays blocked, and all that it does to others is to hold quota back.

        So it is enough that each other head proceeds even if it comes last. Victims give quota
        back, which makes last not the worst place: a head with victims must be the only other.
        """
        blocked = {w: each for w, each in waiting.items() if each.mode <= Mode.NO_CANDIDATES}
        others = {w: each for w, each in waiting.items() if w not in blocked}
        if not others:
            return True
        victims = {victim for each in others.values() for victim, _ in each.targets}
        if victims and (len(others) > 1 or victims & self.preempted):
            return False
        layout, trial = self.layout, copy(self)
        trial.preempted, trial.counted = set(self.preempted), set(self.counted)
        trial.held_back = dict(self.held_back)
        for w, each in blocked.items():
            if each.mode == Mode.NO_CANDIDATES:
                trial._reserve_capacity(w, each, layout.demand(w, each.flavors))
        if victims:
            ((w, assignment),) = others.items()
            return trial._process_entry(w, assignment)[0] is EntryStatus.PREEMPTS
        demands = [(layout.queue_of[w], layout.demand(w, a.flavors)) for w, a in others.items()]
        usage = trial.usage
        for queue, demand in demands:
            usage = usage.plus(queue, demand)
        return all(usage.minus(queue, demand).fits(queue, demand) for queue, demand in demands)
