"""kube-scheduler with the coscheduling plugin, as the commands see it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from random import Random
from typing import Any

from schedcheck.coscheduling._api.spec import Scenario
from schedcheck.coscheduling._explain.story import tell
from schedcheck.coscheduling._manifests.options import options_of
from schedcheck.coscheduling._manifests.read import read
from schedcheck.coscheduling._manifests.write import APIS, arguments, write
from schedcheck.coscheduling._model.model import STATUSES, Model, Step
from schedcheck.coscheduling._properties.built_in import PROPERTIES
from schedcheck.coscheduling._scenarios import generate
from schedcheck.coscheduling._scheduler.policy import NEWEST, RELEASES, Policy
from schedcheck.coscheduling._scheduler.state import ABSENT, State, tick
from schedcheck.plugin import Reading, Scheduler, Trace, counted
from schedcheck.plugin.k8s import Document

_ARRIVALS = {
    "any": "created at any time and in any order",
    "listed": "created at any time in the order listed",
    "together": "created together in the order listed",
}
_EVENTS = {
    "any": "wake-up events at any time or never",
    "steady": "a wake-up event in every attempt",
    "none": "no wake-up events from elsewhere",
}


class Coscheduling(Scheduler):
    name = "coscheduling"
    title = "coscheduling"
    releases = RELEASES
    default_release = NEWEST
    scenario_type = Scenario
    properties = PROPERTIES
    fidelity = "From v0.22.6 on, the model matches every recorded run of the real scheduler."
    real_runs = files("schedcheck.coscheduling") / "recorded.jsonl"

    read = staticmethod(read)
    write = staticmethod(write)
    options = staticmethod(options_of)
    simpler = staticmethod(generate.simpler)
    size = staticmethod(generate.size)
    tell = staticmethod(tell)

    def read_for(
        self,
        documents: Sequence[Document],
        options: Mapping[str, Any],
        release: str,
        gates: Mapping[str, bool],
    ) -> Reading:
        if gates:
            return super().read_for(documents, options, release, gates)
        return read(documents, options, release)

    def model(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> Model:
        return Model(scenario, policy, reduced=reduced)

    def replaying(self, scenario: Scenario, policy: Policy) -> Model:
        return Model(scenario, policy, replaying=True)

    def scope(self, scenario: Scenario) -> str:
        pods = counted(len(scenario.pending), "pod")
        attempts = f"{scenario.attempt:g} s" if scenario.attempt else "no time"
        return (
            f"every run of {pods} {_ARRIVALS[scenario.arrivals]}, "
            f"with {_EVENTS[scenario.events]} and attempts that take {attempts}"
        )

    def assumptions(self, scenario: Scenario, policy: Policy) -> tuple[str, ...]:
        found = [
            f"time moves in ticks of {tick(scenario, policy):g} s, to which timers are rounded up",
            "caches are current, bindings succeed, and no pod is preempted, updated or finishes",
        ]
        if policy.release == "v0.19.8":
            found.append(
                "a pod stays in backoffQ when its status is written, although Kubernetes 1.19 "
                "retries it at once whenever the reason for its failure is new"
            )
        if policy.gathers:
            found.append("the Coscheduling plugin is enabled")
        if scenario.groups and policy.gathers:
            found.append("a pod that is turned away frees its room before the next attempt")
            found.append("a PodGroup is created just before its first pod, in a second of its own")
            defaults, known = arguments(Scenario((), ())), APIS[policy.release].arguments
            found += [
                f"{name} has no effect, since {policy.release} has no such argument"
                for name, value in arguments(scenario).items()
                if value != defaults[name] and name not in known and policy.name == policy.release
            ]
        return (*found, *scenario.assumptions)

    def tidy(self, scenario: Scenario, trace: Trace[State, Step], *, rename: bool) -> Scenario:
        places = zip(scenario.pending, trace.states[-1].places, strict=True)
        created = [pod.name for pod, place in places if place != ABSENT]
        return generate.tidy(scenario, created, rename=rename)

    def draw(self, random: Random, policy: Policy, property_name: str) -> Scenario:
        return generate.draw(random, policy, 4 if property_name == "queue-order" else 7)

    def exercised(self, model: Model, steps: Iterable[tuple[State, Step, State]]) -> Iterator[str]:
        """Where pods went from and to."""
        seen = set()
        for before, _, after in steps:
            if (key := (before.places, after.places)) not in seen:
                seen.add(key)
                for old, new in zip(before.places, after.places, strict=True):
                    if old != new:
                        yield f"{STATUSES[old] or 'new'} to {STATUSES[new]}"


SCHEDULER = Coscheduling()
