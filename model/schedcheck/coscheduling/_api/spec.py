"""What a user states about a cluster: its nodes, pods, PodGroups and timers.

Amounts are exact numbers in Kubernetes' units, and times are seconds. A pod or PodGroup outside
the default namespace is named `namespace/name`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

from attrs import evolve, field, fields, frozen

from schedcheck.plugin import Amount, InputError, parse_quantity, round_up

Quantity = Amount | str | float
Resources = tuple[tuple[str, Amount], ...]
Arrivals = Literal["any", "listed", "together"]
Events = Literal["any", "steady", "none"]

FLUSH_SECONDS = 30
PODS_PER_NODE = 110
MOST_NODES = 100
MOST_PENDING_PODS = 24
MOST_SECONDS = 86_400


def _resources(value: Quantity | Mapping[str, Quantity] | Resources) -> Resources:
    given = dict(value) if isinstance(value, Mapping | tuple) else {"cpu": value}
    amounts = {name: round_up(name, parse_quantity(given[name])) for name in sorted(given)}
    for name, amount in amounts.items():
        if amount < 0:
            raise InputError(f"an amount of {name} cannot be negative: {given[name]}")
    return tuple(amounts.items())


def _allocatable(value: Quantity | Mapping[str, Quantity] | Resources) -> Resources:
    return tuple(each for each in _resources(value) if each != ("pods", PODS_PER_NODE))


def _whole(what: str, value: object, least: int, most: int = MOST_SECONDS) -> None:
    if type(value) is not int or not least <= value <= most:
        raise InputError(f"{what} is {value!r}; use a whole number from {least} to {most:,}")


@frozen
class Node:
    """`allocatable` is a number of CPUs, or amounts by resource. `pods` defaults to 110."""

    name: str
    allocatable: Resources = field(default=1, converter=_allocatable)


@frozen
class PodGroup:
    """`schedule_timeout` replaces the plugin's `permit_wait` for this group."""

    name: str
    min_member: int
    schedule_timeout: int | None = field(default=None, kw_only=True)
    min_resources: Resources = field(default=(), converter=_resources, kw_only=True)

    def __attrs_post_init__(self) -> None:
        _whole(f"PodGroup {self.name}: minMember", self.min_member, 1, 2**31 - 1)
        if self.schedule_timeout is not None:
            _whole(f"PodGroup {self.name}: scheduleTimeoutSeconds", self.schedule_timeout, 1)


@frozen
class Pod:
    """`requests` is a number of CPUs, or amounts by resource. A pod with a `node` is running."""

    name: str
    requests: Resources = field(default=1, converter=_resources)
    group: str | None = None
    priority: int = field(default=0, kw_only=True)
    preempts: bool = field(default=True, kw_only=True)
    node: str | None = field(default=None, kw_only=True)


@frozen(kw_only=True)
class Timers:
    """The scheduler's settings in seconds, with their defaults.

    `denied` is read by releases that have the denied-group cache, and `group_backoff` by those
    that replaced it. `max_unschedulable` defaults to the release's own value.
    """

    initial_backoff: int = 1
    max_backoff: int = 10
    permit_wait: int = 60
    denied: int = 20
    group_backoff: int = 0
    max_unschedulable: int | None = None

    def __attrs_post_init__(self) -> None:
        for timer in fields(Timers):
            if (value := getattr(self, timer.name)) is not None or timer.default is not None:
                _whole(timer.name, value, 0 if timer.name == "group_backoff" else 1)
        if self.max_backoff < self.initial_backoff:
            raise InputError("the maximum backoff cannot be less than the initial backoff")


def _nodes(nodes: Iterable[Node]) -> tuple[Node, ...]:
    return tuple(nodes)


def _pods(pods: Iterable[Pod]) -> tuple[Pod, ...]:
    return tuple(pods)


def _groups(groups: Iterable[PodGroup]) -> tuple[PodGroup, ...]:
    return tuple(groups)


@frozen(cache_hash=True)
class Scenario:
    """A cluster, its pods, and how much freedom the search has.

    `attempt` is how long the scheduler spends on one pod. If it is 0, time moves in steps of
    `tick`, by default the longest step that measures the timers. `events` are changes
    elsewhere in the cluster that wake pods: they come at `any` time or never, in a `steady` stream
    with one in every attempt, or there are `none`. `arrivals` says whether pods are created at any
    time in `any` order, at any time in the order `listed`, or all `together`. `assumptions` are
    repeated in every verdict.
    """

    nodes: tuple[Node, ...] = field(converter=_nodes)
    pods: tuple[Pod, ...] = field(converter=_pods)
    groups: tuple[PodGroup, ...] = field(default=(), converter=_groups)
    timers: Timers = field(default=Timers(), kw_only=True)
    post_filter: bool = field(default=True, kw_only=True)
    reject_percentage: int = field(default=10, kw_only=True)
    attempt: float = field(default=0, kw_only=True)
    tick: float | None = field(default=None, kw_only=True)
    events: Events = field(default="any", kw_only=True)
    arrivals: Arrivals = field(default="any", kw_only=True)
    assumptions: tuple[str, ...] = field(default=(), kw_only=True)

    def replace(self, **changes: Any) -> "Scenario":
        """A copy in which the named fields have these values."""
        return evolve(self, **changes)

    @property
    def pending(self) -> tuple[Pod, ...]:
        """The pods that do not run yet."""
        return tuple(pod for pod in self.pods if pod.node is None)


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def qualified(name: str) -> str:
    return name if "/" in name else f"default/{name}"


def validate(scenario: Scenario) -> None:
    _validate_search(scenario)
    _whole("podGroupRejectPercentage", scenario.reject_percentage, 0, 100)
    groups = [group.name for group in scenario.groups]
    nodes = [node.name for node in scenario.nodes]
    pods = [pod.name for pod in scenario.pods]
    for kind, names in (("Node", nodes), ("PodGroup", groups), ("Pod", pods)):
        for name, count in Counter(names).items():
            if count > 1:
                raise InputError(f"{kind} {name} is given {count} times")
    if not 0 < len(nodes) <= MOST_NODES:
        raise InputError(f"there are {len(nodes)} Nodes; give 1 to {MOST_NODES}")
    if not 0 < len(scenario.pending) <= MOST_PENDING_PODS:
        raise InputError(
            f"there are {len(scenario.pending)} pods to schedule; give 1 to {MOST_PENDING_PODS}"
        )
    for pod in scenario.pods:
        if pod.node is not None and pod.node not in nodes:
            raise InputError(f"Pod {pod.name} runs on Node {pod.node}, which is not given")
        if pod.group is None:
            continue
        if pod.group not in groups:
            raise InputError(f"Pod {pod.name} belongs to PodGroup {pod.group}, which is not given")
        if qualified(pod.name).split("/")[0] != qualified(pod.group).split("/")[0]:
            raise InputError(f"Pod {pod.name} and its PodGroup {pod.group} differ in namespace")


def _validate_search(scenario: Scenario) -> None:
    for name, choices in (("arrivals", get_args(Arrivals)), ("events", get_args(Events))):
        if (value := getattr(scenario, name)) not in choices:
            raise InputError(f"{name} is {value!r}; use one of {', '.join(choices)}")
    for name, step, unset in (("attempt", scenario.attempt, 0), ("tick", scenario.tick, None)):
        if (step is False or step != unset) and not _measures_flush(step):
            raise InputError(
                f"{name} is {step!r}; use seconds that divide the {FLUSH_SECONDS} s between "
                "flushes, such as 0.05, 1, 5, 10 or 15"
            )
    if scenario.attempt and scenario.tick is not None:
        raise InputError("set attempt or tick, not both: an attempt that takes time is one tick")
    if scenario.events == "steady" and not scenario.attempt:
        raise InputError("steady events come with every attempt, so set the time of an attempt")


def _measures_flush(step: object) -> bool:
    if isinstance(step, bool) or not isinstance(step, int | float):
        return False
    if not 0.001 <= step <= FLUSH_SECONDS or milliseconds(step) / 1000 != step:
        return False
    return not milliseconds(FLUSH_SECONDS) % milliseconds(step)
