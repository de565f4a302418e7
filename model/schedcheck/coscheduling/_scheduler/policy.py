"""The decisions in which releases and proposals differ."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Literal

from attrs import evolve, field, fields_dict, frozen

from schedcheck.coscheduling._api.spec import MOST_SECONDS, Timers
from schedcheck.plugin import PolicyError, checked

Stage = Literal["PreFilter", "Filter", "Permit"]
Setback = Literal["minResources", "PostFilter", "Unreserve"]
Event = Literal["pod-deleted", "pod-bound", "group-changed", "flush"]
OUTSIDE_EVENTS: tuple[Event, ...] = ("pod-deleted", "group-changed")
Clock = Literal["created", "queued", "tried", "group-created", "group-failed", "group-tried"]
"""The timestamps that a comparator can read through a `QueuedPod`."""


@frozen
class QueuedPod:
    """What a comparator sees of a pod. `name` includes the namespace.

    Times are ranks from 1, so only their order means anything; 0 is a time that is not set.
    """

    name: str
    priority: int
    group: str | None
    _read: Callable[[Clock], int] = field(repr=False)

    @property
    def initial_attempt(self) -> int:
        """`InitialAttemptTimestamp`: when the pod first entered the queue."""
        return self._read("created")

    @property
    def timestamp(self) -> int:
        """`Timestamp`: when the pod entered the queue or last failed."""
        return self._read("queued")

    @property
    def last_attempt(self) -> int:
        """When the pod was last popped."""
        return self._read("tried")

    @property
    def group_created(self) -> int:
        """When the pod's PodGroup was created."""
        return self._read("group-created")

    @property
    def group_failed(self) -> int:
        """When the group was last rejected, unless it has reached its quorum since."""
        return self._read("group-failed")

    @property
    def group_last_attempt(self) -> int:
        """When a pod of its group was last popped."""
        return self._read("group-tried")


@frozen
class ByTime:
    """A comparator: higher priority first, then the earlier `time`, then the name."""

    time: Callable[[QueuedPod], int]

    def __call__(self, a: QueuedPod, b: QueuedPod) -> bool:
        return (-a.priority, self.time(a), a.name) < (-b.priority, self.time(b), b.name)


@frozen
class Gang:
    """A PodGroup as a hook finds it. `assigned` pods are bound or hold a reservation."""

    min_member: int
    existing: int
    assigned: int
    reject_percentage: int


@frozen(kw_only=True)
class Policy:
    """A release of the scheduler, or a proposal made from one with `derive`."""

    system: ClassVar[str] = "coscheduling"

    name: str
    release: str
    less: Callable[[QueuedPod, QueuedPod], bool]
    """`Less`: the order of activeQ."""
    repairs_heap: bool
    """Whether activeQ is put in order again when a group's time changes."""
    gathers: bool
    """Whether the plugin's PreFilter, PostFilter, Permit and Unreserve run."""
    activates: Callable[[Gang], bool]
    """Whether Permit calls `ActivateSiblings`. The pod that starts to wait counts as assigned."""
    rejects: Callable[[Gang, Stage], bool]
    """Whether PostFilter rejects the group of a pod that failed at this stage."""
    denies: Callable[[Gang, Setback, Timers], int]
    """For how many seconds PreFilter refuses the group after this setback."""
    wakes: Callable[[Event, Stage], bool]
    """`isPodWorthRequeuing`: whether an event wakes a pod in the pool that failed at this stage."""
    retries: Callable[[Event, Stage], bool]
    """Whether a pod that fails at this stage goes to backoffQ for an event that it missed."""
    remembers_events: bool
    """Whether a waiting pod keeps a missed event past the next pop."""
    announces_release: bool
    """Whether giving up a reservation counts as the deletion of a pod."""
    pops_backoff: bool
    """Whether an idle scheduler takes pods from backoffQ early."""
    max_unschedulable: int
    """The seconds after which a flush takes a pod from the unschedulable pool."""

    def derive(self, name: str, **pieces: Any) -> "Policy":
        """This policy under a new name, with some of its pieces replaced."""
        if name in RELEASES:
            raise PolicyError(f"{name} is a release; give the policy a name of its own")
        known = [piece for piece in fields_dict(Policy) if piece not in ("name", "release")]
        for piece, value in pieces.items():
            if piece not in known:
                raise PolicyError(f"a policy has no piece {piece!r}; use {', '.join(known)}")
            old = getattr(self, piece)
            if callable(old) and not callable(value):
                raise PolicyError(f"policy {name}: {piece} must be a function")
            if isinstance(old, bool) and not isinstance(value, bool):
                raise PolicyError(f"policy {name}: {piece} must be True or False")
            if type(old) is int and not (type(value) is int and 0 < value <= MOST_SECONDS):
                raise PolicyError(f"policy {name}: {piece} must be 1 to {MOST_SECONDS:,} seconds")
        return evolve(self, name=name, **pieces)


def guarded(policy: Policy) -> Policy:
    """The policy, in which a user's function that raises or is not pure gives a `PolicyError`."""
    release, pieces = RELEASES[policy.release], {}
    for piece in fields_dict(Policy):
        value, label = getattr(policy, piece), f"policy {policy.name}: {piece}"
        if callable(value) and value != getattr(release, piece):
            pieces[piece] = checked(value, label, truth=piece != "denies")
    return evolve(policy, **pieces)  # type: ignore[arg-type]


def _last_queued(pod: QueuedPod) -> int:
    """The time by which kube-scheduler's own `PrioritySort` sorts."""
    return pod.timestamp


def _creation(pod: QueuedPod) -> int:
    """`GetCreationTimestamp`, up to v0.33.5."""
    return pod.group_created or pod.initial_attempt


def _failure_or_creation(pod: QueuedPod) -> int:
    """`GetCreationTimestamp`, from v0.34.7."""
    return pod.group_failed or _creation(pod)


ORDERS_WITHOUT_NAMES = (ByTime(_last_queued), ByTime(_creation), ByTime(_failure_or_creation))
"""Comparators under which no pod without a group ties with another, so its name never matters."""


def _never(gang: Gang) -> bool:
    return False


def _always(gang: Gang) -> bool:
    return True


def _if_first(gang: Gang) -> bool:
    return gang.assigned == 1


def _short_by_more_than(gang: Gang, percentage: int) -> bool:
    return 100 * (gang.min_member - gang.assigned) > percentage * gang.min_member


def _short_by_a_tenth(gang: Gang, stage: Stage) -> bool:
    return _short_by_more_than(gang, 10)


def _short_by_a_tenth_after_filter(gang: Gang, stage: Stage) -> bool:
    return stage == "Filter" and _short_by_more_than(gang, 10)


def _short_by_reject_percentage(gang: Gang, stage: Stage) -> bool:
    return _short_by_more_than(gang, gang.reject_percentage)


def _denied_cache(gang: Gang, setback: Setback, timers: Timers) -> int:
    return timers.denied


def _group_backoff(gang: Gang, setback: Setback, timers: Timers) -> int:
    complete = gang.existing >= gang.min_member
    return timers.group_backoff if setback == "PostFilter" and complete else 0


def _any_deletion(event: Event, stage: Stage) -> bool:
    return event == "pod-deleted"


def _registered_events(event: Event, stage: Stage) -> bool:
    # A failure at Permit records no plugin, and a binding moves only pods with affinity.
    if stage == "Permit":
        return event != "pod-bound"
    return _events_of_the_plugin(event, stage)


def _events_of_the_plugin(event: Event, stage: Stage) -> bool:
    return event == ("pod-deleted" if stage == "Filter" else "group-changed")


def _hinted_events(event: Event, stage: Stage) -> bool:
    return event == "flush" or (event == "pod-deleted") == (stage == "Filter")


def _any_core_event(event: Event, stage: Stage) -> bool:
    return event != "group-changed"


def _any_event(event: Event, stage: Stage) -> bool:
    return True


def _release(base: Policy, release: str, **pieces: Any) -> Policy:
    return evolve(base, name=release, release=release, **pieces)


_V19 = Policy(
    name="v0.19.8",
    release="v0.19.8",
    less=ByTime(_creation),
    repairs_heap=False,
    gathers=True,
    activates=_never,
    rejects=_short_by_a_tenth_after_filter,
    denies=_denied_cache,
    wakes=_any_deletion,
    retries=_any_core_event,
    remembers_events=False,
    announces_release=False,
    pops_backoff=False,
    max_unschedulable=60,
)
_V22 = _release(
    _V19,
    "v0.22.6",
    activates=_always,
    rejects=_short_by_a_tenth,
    wakes=_registered_events,
    retries=_any_event,
)
_V30 = _release(
    _V22,
    "v0.30.12",
    activates=_if_first,
    denies=_group_backoff,
    wakes=_events_of_the_plugin,
    announces_release=True,
    max_unschedulable=300,
)
_V33 = _release(
    _V30,
    "v0.33.5",
    retries=_hinted_events,
    remembers_events=True,
    pops_backoff=True,
    wakes=_hinted_events,
)
_V34 = _release(
    _V33, "v0.34.7", less=ByTime(_failure_or_creation), rejects=_short_by_reject_percentage
)
_DEFAULT = _release(_V34, "default", less=ByTime(_last_queued), gathers=False)

RELEASES: Mapping[str, Policy] = MappingProxyType(
    {policy.release: policy for policy in (_V19, _V22, _V30, _V33, _V34, _DEFAULT)}
)
NEWEST = _V34.release
