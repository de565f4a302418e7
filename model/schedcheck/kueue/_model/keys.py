"""The small part of a state that each decision reads, so that one answer serves many states.

A decision runs on the state that its key gives back. What the key leaves out is `LEFT_OUT` there,
so a rule that starts to read it fails at once, and does not see a default.
"""

from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from schedcheck.kueue._scheduler.layout import Flavors
from schedcheck.kueue._scheduler.state import Holding, LastAssignment, Queues, State, UsageOrder
from schedcheck.kueue._scheduler.timestamps import Order
from schedcheck.kueue._scheduler.workload_set import WorkloadSet


class _LeftOut:
    def _fail(self, *_: object) -> NoReturn:
        raise RuntimeError("a bug in schedcheck: a decision read what its key leaves out")

    __bool__ = __iter__ = __len__ = __contains__ = __getitem__ = __int__ = _fail
    __or__ = __ror__ = __and__ = __rand__ = __sub__ = __rsub__ = __getattr__ = _fail


LEFT_OUT: Any = _LeftOut()
_NO_QUEUES = Queues._make([LEFT_OUT] * len(Queues._fields))
_NO_STATE = State._make([LEFT_OUT] * len(State._fields))


class HeadsKey(NamedTuple):
    """For a standard `queue_order` and `offers`. The other fields cover only those `queued`."""

    queued: WorkloadSet
    preemptors: WorkloadSet
    timestamps: Order
    usage_order: UsageOrder | None = None

    def state(self) -> State:
        queues = _NO_QUEUES._replace(queued=self.queued, preemptors=self.preemptors)
        return _NO_STATE._replace(
            queues=queues, timestamps=self.timestamps, usage_order=self.usage_order
        )


class AssignmentKey(NamedTuple):
    """For standard pieces on flavors and victims. Few queues' settings read `timestamps`."""

    workload: int
    holding: Holding
    next_flavors: Flavors
    timestamps: Order
    usage_order: UsageOrder | None = None

    def state(self) -> State:
        return _NO_STATE._replace(
            holding=self.holding,
            timestamps=self.timestamps,
            last_assignments=(LastAssignment(self.workload, self.next_flavors),),
            usage_order=self.usage_order,
        )


class CycleKey(NamedTuple):
    """For a cycle with standard pieces. Of the workloads that wait it covers only the `heads`."""

    heads: WorkloadSet
    preemptors: WorkloadSet
    holding: Holding
    timestamps: Order
    last_assignments: tuple[LastAssignment, ...]
    usage_order: UsageOrder | None = None

    def state(self) -> State:
        return _NO_STATE._replace(
            queues=_NO_QUEUES._replace(preemptors=self.preemptors),
            holding=self.holding,
            timestamps=self.timestamps,
            last_assignments=self.last_assignments,
            usage_order=self.usage_order,
        )


def state_with(**fields: Any) -> State:
    """A state of which only these fields may be read."""
    return _NO_STATE._replace(**fields)


def queues_with(**fields: Any) -> Queues:
    return _NO_QUEUES._replace(**fields)


@lru_cache(2**12)
def visible_queues(queues: Queues) -> Queues:
    return queues._replace(
        no_fit_hash=LEFT_OUT,
        requeue_due=LEFT_OUT,
        reconcile_possible=LEFT_OUT,
        reconcile_owed=LEFT_OUT,
        vacated=LEFT_OUT,
    )


def visible(state: State) -> State:
    """The key for a user's function, which may read all that a `Snapshot` shows."""
    return state._replace(queues=visible_queues(state.queues), gone=LEFT_OUT, timers=LEFT_OUT)
