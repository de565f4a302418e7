"""Kueue, as the commands see it."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from random import Random
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._api.validate import validate, validate_amounts
from schedcheck.kueue._export.pacing import due
from schedcheck.kueue._manifests.assumptions import about_pods, about_reading, about_usage
from schedcheck.kueue._manifests.read import read
from schedcheck.kueue._manifests.versions import versions_in
from schedcheck.kueue._manifests.write import write
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._model.timed import model_of
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._releases.releases import RELEASES, changes_in, with_changes
from schedcheck.kueue._scenarios.shapes import described, described_family, modelled_shapes
from schedcheck.kueue._scenarios.simpler import simpler, size
from schedcheck.kueue._scenarios.tidy import tidy
from schedcheck.kueue._scheduler.policy import Mechanics, Policy
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import (
    Adjustment,
    Audit,
    Auditable,
    DumpPart,
    Explainable,
    Exportable,
    Finding,
    InputError,
    Moves,
    Pins,
    Provable,
    Reading,
    Remediable,
    Run,
    Scheduler,
    Shape,
    Story,
    Survey,
    Trace,
    UpstreamChange,
    counted,
)
from schedcheck.plugin.k8s import Document, listed

OPTIONS = ("deletion", "retries", "slow_pods", "recurring", "assume", "assumptions")


class Kueue(Scheduler, Provable, Auditable, Remediable, Explainable, Exportable):
    name = "kueue"
    title = "Kueue"
    releases = RELEASES
    scenario_type = Scenario
    properties = PROPERTIES
    fidelity = "The model matches every recorded run of the real scheduler that it is tested on."
    known_bugs = files("schedcheck.kueue") / "reported.jsonl"
    real_runs = files("schedcheck.kueue") / "recorded.jsonl"
    formats = ("kubectl",)

    versions_in = staticmethod(versions_in)
    simpler = staticmethod(simpler)
    size = staticmethod(size)
    tidy = staticmethod(tidy)

    def read(self, documents: Sequence[Document], options: Mapping[str, Any]) -> Reading:
        return self.read_for(documents, options, None, {})

    def read_for(
        self,
        documents: Sequence[Document],
        options: Mapping[str, Any],
        release: str | None,
        gates: Mapping[str, bool],
    ) -> Reading:
        for option in options:
            if option not in OPTIONS:
                raise InputError(
                    f"Kueue has no option {option!r}; it has {', '.join(OPTIONS[:-1])}"
                )
        reading = read(documents, options, release, gates)
        if not isinstance(stored := options.get("assumptions", []), list):
            raise InputError("options.assumptions: expected a list of sentences")
        assumptions = dict.fromkeys((*map(str, stored), *reading.scenario.assumptions))
        return evolve(reading, scenario=evolve(reading.scenario, assumptions=assumptions))

    def write(self, scenario: Scenario, policy: Policy) -> list[dict[str, Any]]:
        return write(policy._gated(scenario), policy.release)

    def with_gates(self, policy: Policy, gates: Mapping[str, bool]) -> Policy:
        return policy._with_gates(gates)

    def as_stored(self, scenario: Scenario, policy: Policy) -> tuple[Scenario, Policy]:
        return (policy._gated(scenario), policy._ungated) if policy._ungated else (scenario, policy)

    def changes_in(self, release: str) -> tuple[UpstreamChange, ...]:
        return tuple(change.described for change in changes_in(release))

    def part_way(self, release: str, changes: Sequence[UpstreamChange]) -> Policy:
        return with_changes(release, frozenset(each.pull for each in changes))

    def carried_to(self, scenario: Scenario, policy: Policy) -> tuple[Scenario, tuple[str, ...]]:
        lacking = tuple(gate for gate, _ in scenario.gates if gate not in policy._mechanics.gates)
        kept = [each for each in scenario.gates if each[0] not in lacking]
        return scenario.replace(gates=kept) if lacking else scenario, lacking

    def alike_releases(self) -> list[tuple[str, ...]]:
        groups: dict[Mechanics, list[str]] = {}
        for release, policy in RELEASES.items():
            groups.setdefault(policy._mechanics, []).append(release)
        return [tuple(group) for group in groups.values()]

    def options(self, scenario: Scenario) -> dict[str, Any]:
        options = {
            "deletion": scenario.deletion,
            "retries": scenario.retries,
            "slow_pods": scenario.slow_pods,
            "recurring": [each.name for each in scenario.workloads if each.recurring],
            "assumptions": list(scenario.assumptions),
        }
        return {option: value for option, value in options.items() if value}

    def model(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> KueueModel:
        validate(scenario)
        if policy._has_whole_shares(scenario):
            validate_amounts(scenario, whole_shares=True)
        return model_of(scenario, policy, Reduction.ALL if reduced else Reduction.NONE)

    def replaying(self, scenario: Scenario, policy: Policy) -> KueueModel:
        return self.model(evolve(scenario, deletion=True, retries=True), policy, reduced=False)

    def scope(self, scenario: Scenario) -> str:
        recurring = sum(each.recurring for each in scenario.workloads)
        extras = {
            "deletion": scenario.deletion,
            "check retries": scenario.retries,
            "slow pods": scenario.slow_pods,
            "any history of usage": any(queue.local_queues for queue in scenario.queues),
            f"{recurring} recurring": recurring,
        }
        extra = " and ".join(name for name, on in extras.items() if on)
        return (
            f"every order of events for {counted(len(scenario.workloads), 'workload')} in "
            f"{counted(len(scenario.queues), 'ClusterQueue')}"
            + (f", with {extra}" if extra else "")
        )

    def assumptions(self, scenario: Scenario, policy: Policy) -> tuple[str, ...]:
        assumed = {
            "cycles are atomic": True,
            "API calls succeed": True,
            "UIDs, which break ties, sort as the workloads' names do": True,
            **dict.fromkeys(policy._mechanics.assumptions, True),
            "a workload's admission checks pass together": any(
                len(queue.admission_checks) > 1 for queue in scenario.queues
            ),
            "topology placement is not modelled and always succeeds": any(
                flavor.topology for flavor in scenario.flavors
            ),
            **dict.fromkeys(about_pods(scenario, policy.release), True),
            **dict.fromkeys(about_usage(scenario), True),
            **dict.fromkeys(about_reading(scenario, policy.release), True),
            **{
                f"the feature gate {gate} is {'on' if on else 'off'}": policy._ungated is None
                for gate, on in policy._gates
            },
            **dict.fromkeys(scenario._installation.assumptions, True),
        }
        return (*(text for text, applies in assumed.items() if applies), *scenario.assumptions)

    def draw(self, random: Random, policy: Policy, property_name: str) -> Scenario:
        from schedcheck.kueue._scenarios.draw import draw

        return draw(random, policy, property_name)

    def draw_gates(self, random: Random, scenario: Scenario, policy: Policy) -> Scenario:
        from schedcheck.kueue._scenarios.extras import with_gates

        return with_gates(random, scenario, policy)

    def adjustments(self, scenario: Scenario, policy: Policy) -> Iterable[Adjustment]:
        from schedcheck.kueue._scenarios.adjustments import adjustments

        return adjustments(scenario, policy)

    def survey(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> Survey:
        from schedcheck.kueue._scenarios.survey.survey import KueueSurvey

        self.model(evolve(scenario, workloads=()), policy)
        validate(scenario)
        return KueueSurvey(scenario, policy, reduced=reduced)

    def dump_parts(self, scenario: Scenario, policy: Policy) -> Iterable[DumpPart]:
        from schedcheck.kueue._outlook.part import parts

        validate(scenario)
        return parts(scenario, policy)

    def dump_gap(self, scenario: Scenario) -> str | None:
        from schedcheck.kueue._outlook.unqueued import missing_local_queues

        return missing_local_queues(scenario)

    def dump_assumptions(self, scenario: Scenario) -> tuple[str, ...]:
        from schedcheck.kueue._outlook.timeless import assumed

        absent = [each.name for each in scenario.workloads if not each.exists]
        text = f"only Workloads with a creationTimestamp exist, which leaves out {listed(absent)}"
        return (*[text] * bool(absent), *assumed(scenario))

    def audit(self, scenario: Scenario, policy: Policy) -> Audit:
        from schedcheck.kueue._audit.audit import KueueAudit

        self.model(evolve(scenario, workloads=()), policy)
        return KueueAudit(scenario, policy)

    def exercised(
        self, model: KueueModel, steps: Iterable[tuple[State, Step, State]]
    ) -> Iterable[str]:
        from schedcheck.kueue._scenarios.draw import exercised

        return exercised(model, steps)

    def tell(
        self, model: KueueModel, trace: Trace[State, Step], finding: Finding | None = None
    ) -> Story:
        from schedcheck.kueue._explain.story import tell

        return tell(model, trace, finding)

    def shape(self, scenario: Scenario, bounds: tuple[int, int] | None, pins: Pins) -> Shape:
        from schedcheck.kueue._scenarios.parameters import KueueShape

        return KueueShape(scenario, bounds, pins)

    def shapes(self, workloads: int, policy: Policy, *, limits: bool) -> list[Scenario]:
        return modelled_shapes(workloads, policy, limits=limits)

    def describe_shapes(self, scenarios: Sequence[Scenario]) -> str:
        return described(scenarios[0]) if len(scenarios) == 1 else described_family(scenarios)

    def export(self, form: str, runs: Sequence[Run]) -> str:
        from schedcheck.kueue._export.kubectl import kubectl

        return kubectl(runs)

    def preferred_moves(self, state: State, moves: Moves) -> Moves:
        return due(moves, state) or moves


SCHEDULER = Kueue()
