"""Small random scenarios, and simpler forms of a scenario."""

from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random
from string import ascii_lowercase
from typing import Any

from attrs import evolve, fields, fields_dict

from schedcheck.coscheduling._api.spec import Node, Pod, PodGroup, Scenario, Timers
from schedcheck.coscheduling._manifests.write import APIS, DENIED_ARGUMENT
from schedcheck.coscheduling._scheduler.policy import Policy

_ARRIVALS = ("together", "listed", "any")
_OWNERS: tuple[tuple[str | None, ...], ...] = ((None,), ("g",), ("g",), ("g", "h"), ("g", None))
_PLAIN_ATTEMPT = 15
"""It outlasts the default backoff, so two pods can keep the scheduler busy without a tie."""


def draw(random: Random, policy: Policy, most_pods: int) -> Scenario:
    """Either a busy scheduler with slow attempts, or an idle one whose timers drift apart.

    The more freedom events and arrivals have, the fewer pods, so that a search stays small.
    """
    search: dict[str, Any]
    if busy := random.random() < 0.55:
        count = min(random.choice((3, 3, 4, 4, 5, 6, 7, 7)), most_pods)
        search = {
            "attempt": _PLAIN_ATTEMPT,
            "events": random.choice(("steady", "steady", "any")) if count == 3 else "steady",
            "arrivals": random.choice(_ARRIVALS[: 3 if count < 5 else 2 if count < 7 else 1]),
        }
        room, crowded = random.choice((1, 1, 2, count)), random.choice((0, 0.7, 1, 1))
    else:
        count = random.choice((2, 3, 3, 4, 4))
        search = {
            "events": random.choice(("none", "none", "any")) if count < 3 else "none",
            "arrivals": "listed" if count < 4 else "together",
        }
        room, crowded = random.choice((1, 2, count)), random.choice((0, 0, 0.3))
    pods = _draw_pods(random, count, room + 1, crowded)
    groups = []
    for name, members in Counter(pod.group for pod in pods if pod.group).items():
        quorum = random.choice((members, members, random.randint(1, members + 1)))
        least = {"cpu": quorum} if random.random() < 0.1 else {}
        groups.append(PodGroup(name, quorum, min_resources=least))
    # A wait too short for the group's own attempts would starve it under any policy.
    needed = _PLAIN_ATTEMPT * max((min(g.min_member, room) for g in groups), default=1) - 10
    wait = max(random.choice((20, 60, 60)), needed) if busy else random.choice((10, 10, 20))
    timers = Timers(permit_wait=wait)
    post_filter = True
    if DENIED_ARGUMENT in APIS[policy.release].arguments:
        post_filter = random.random() < 0.8
        timers = evolve(timers, denied=random.choice((3, 3, 20)) if busy else 3)
    elif random.random() < 0.2:
        timers = evolve(timers, group_backoff=5)
    nodes = [Node("node", room)]
    return Scenario(nodes, pods, groups, timers=timers, post_filter=post_filter, **search)


def _draw_pods(random: Random, count: int, too_large: int, crowded: float) -> list[Pod]:
    """The last pod always fits, and often has no group."""
    owners = random.choices(random.choice(_OWNERS), k=count)
    if random.random() < 0.6:
        owners = [*sorted(owners[1:], key=owners.index), None]
    return [
        Pod(
            f"p{number}",
            too_large if number < count - 1 and random.random() < crowded else 1,
            owner,
            priority=int(urgent := random.random() < 0.03),
            preempts=not urgent,
        )
        for number, owner in enumerate(owners)
    ]


def _with_pods(scenario: Scenario, pods: Iterable[Pod]) -> Scenario:
    pods = tuple(pods)
    groups = [group for group in scenario.groups if any(pod.group == group.name for pod in pods)]
    return evolve(scenario, pods=pods, groups=groups)


def _replaced(scenario: Scenario, part: str, old: Any, **changes: Any) -> Scenario:
    items = [evolve(each, **changes) if each is old else each for each in getattr(scenario, part)]
    return evolve(scenario, **{part: items})  # type: ignore[arg-type]


def _fewer_pods(scenario: Scenario, *, keep_configuration: bool) -> Iterator[Scenario]:
    for group in scenario.groups:
        yield _with_pods(scenario, (pod for pod in scenario.pods if pod.group != group.name))
    for pod in scenario.pods:
        smaller = _with_pods(scenario, (each for each in scenario.pods if each is not pod))
        yield smaller
        for group in () if keep_configuration else smaller.groups:
            if group.name == pod.group and group.min_member > 1:
                yield _replaced(smaller, "groups", group, min_member=group.min_member - 1)


def _narrower_search(scenario: Scenario) -> Iterator[Scenario]:
    if scenario.events == "any":
        yield evolve(scenario, events="steady")
        yield evolve(scenario, events="none")
    for arrivals in _ARRIVALS[: _ARRIVALS.index(scenario.arrivals)]:
        yield evolve(scenario, arrivals=arrivals)  # type: ignore[arg-type]


def _settings(scenario: Scenario) -> Iterator[Scenario]:
    """The scenario with each setting that is not at its default put back."""
    # By default a wait or a denial can end just as a flush is due, which makes for fragile traces.
    kept = ("permit_wait", "denied") if scenario.groups and not scenario.attempt else ()
    for timer in fields(Timers):
        if getattr(scenario.timers, timer.name) != timer.default and timer.name not in kept:
            reset: dict[str, Any] = {timer.name: timer.default}
            if timer.name == "max_backoff":
                reset["initial_backoff"] = 1
            yield evolve(scenario, timers=evolve(scenario.timers, **reset))
    for name in ("post_filter", "reject_percentage"):
        reset = {name: fields_dict(Scenario)[name].default}
        if getattr(scenario, name) != reset[name]:
            yield evolve(scenario, **reset)
    for group in scenario.groups:
        if group.min_resources:
            yield _replaced(scenario, "groups", group, min_resources=())
        if group.schedule_timeout:
            yield _replaced(scenario, "groups", group, schedule_timeout=None)
    for pod in scenario.pods:
        if pod.priority or not pod.preempts:
            yield _replaced(scenario, "pods", pod, priority=0, preempts=True)


def _smaller_numbers(scenario: Scenario) -> Iterator[Scenario]:
    for part, field in (("pods", "requests"), ("nodes", "allocatable")):
        for item in getattr(scenario, part):
            amounts = dict(getattr(item, field))
            for name, amount in amounts.items():
                for less in dict.fromkeys((1, amount // 2, amount - 1)):
                    if 1 <= less < amount:
                        yield _replaced(scenario, part, item, **{field: amounts | {name: less}})
    for group in scenario.groups:
        if (members := _members(scenario, group)) not in (0, group.min_member):
            yield _replaced(scenario, "groups", group, min_member=members)


def _members(scenario: Scenario, group: PodGroup) -> int:
    return sum(pod.group == group.name for pod in scenario.pods)


def simpler(scenario: Scenario, *, keep_configuration: bool) -> Iterator[Scenario]:
    """With `keep_configuration`, only pods are left out, and events and arrivals narrowed."""
    yield from _narrower_search(scenario)
    yield from _fewer_pods(scenario, keep_configuration=keep_configuration)
    if keep_configuration:
        return
    for node in scenario.nodes:
        yield evolve(scenario, nodes=[each for each in scenario.nodes if each is not node])
    for pod in scenario.pods:
        if pod.group:
            yield _with_pods(scenario, _replaced(scenario, "pods", pod, group=None).pods)
    if scenario.attempt not in (0, _PLAIN_ATTEMPT):
        yield evolve(scenario, attempt=_PLAIN_ATTEMPT)
    yield from _settings(scenario)
    yield from _smaller_numbers(scenario)


def size(scenario: Scenario) -> tuple[int, ...]:
    amounts = [pod.requests for pod in scenario.pods] + [n.allocatable for n in scenario.nodes]
    return (
        len(scenario.pods),
        len(scenario.nodes) + len(scenario.groups),
        bool(scenario.attempt) + (scenario.attempt not in (0, _PLAIN_ATTEMPT)),
        sum(1 for _ in _settings(scenario)),
        sum(_members(scenario, group) != group.min_member for group in scenario.groups),
        scenario.events == "any",
        _ARRIVALS.index(scenario.arrivals),
        int(sum(amount for each in amounts for _, amount in each)),
    )


def tidy(scenario: Scenario, created: Iterable[str], *, rename: bool) -> Scenario:
    """The scenario with only the pods that run or are `created`."""
    kept = set(created)
    scenario = _with_pods(scenario, (pod for pod in scenario.pods if pod.node or pod.name in kept))
    if not rename or len(scenario.groups) > len(ascii_lowercase):
        return scenario
    groups = {g.name: f"gang-{ascii_lowercase[n]}" for n, g in enumerate(scenario.groups)}
    nodes = {node.name: f"node-{n}" for n, node in enumerate(scenario.nodes, start=1)}
    # Names break ties between siblings, so they keep their order.
    counts: Counter[str | None] = Counter()
    names, width = {}, len(str(len(scenario.pods)))
    for pod in sorted(scenario.pods, key=lambda pod: pod.name if pod.group else ""):
        counts[pod.group] += 1
        stem = groups[pod.group].removeprefix("gang-") if pod.group else "pod"
        names[pod.name] = f"{stem}-{counts[pod.group]:0{width}}"
    return evolve(
        scenario,
        nodes=[evolve(node, name=nodes[node.name]) for node in scenario.nodes],
        groups=[evolve(group, name=groups[group.name]) for group in scenario.groups],
        pods=[
            evolve(
                p,
                name=names[p.name],
                group=p.group and groups[p.group],
                node=p.node and nodes[p.node],
            )
            for p in scenario.pods
        ],
    )
