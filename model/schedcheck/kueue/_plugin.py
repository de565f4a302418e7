"""Kueue, as the commands see it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial, reduce
from importlib.resources import files
from random import Random
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.edits import upsets, validate_edits, validate_orders
from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._api.validate import validate, validate_amounts
from schedcheck.kueue._export.pacing import due
from schedcheck.kueue._live.capability import LiveKueue
from schedcheck.kueue._manifests.assumptions import about_pods, about_reading, about_usage
from schedcheck.kueue._manifests.read import read
from schedcheck.kueue._manifests.then import documents_in, read_then, without_workloads, write_side
from schedcheck.kueue._manifests.versions import versions_in
from schedcheck.kueue._model.changing.model import ChangingModel, require_modelled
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

OPTIONS = (
    "deletion",
    "retries",
    "slow_pods",
    "recurring",
    "then",
    "faults",
    "assume",
    "assumptions",
)

# The releases that have edits read the same manifests. Ids depend on which is named here.
_THEN_AS = "v0.19.2"
_OF_NESTED_COHORTS = (
    "in nested cohorts, a ClusterQueue's status shows each arrival and finish, and changes that "
    "come together wake the tree once"
)


class Kueue(Scheduler, Provable, Auditable, Remediable, Explainable, Exportable, LiveKueue):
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
    without_workloads = staticmethod(without_workloads)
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
        reader = partial(read, options=options, release=release, gates=gates)
        if "then" in options:
            reading = read_then(reader, documents, documents_in(options["then"]))
        else:
            reading = reader(documents)
        if not isinstance(stored := options.get("assumptions", []), list):
            raise InputError("options.assumptions: expected a list of sentences")
        assumptions = dict.fromkeys((*map(str, stored), *reading.scenario.assumptions))
        faults = options.get("faults", 0)
        scenario = evolve(reading.scenario, assumptions=assumptions, faults=faults)
        if faults != 0:
            validate_edits(scenario)
        return evolve(reading, scenario=scenario)

    def write(self, scenario: Scenario, policy: Policy) -> list[dict[str, Any]]:
        return write_side(policy._gated(scenario), policy.release, ())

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
            "then": scenario.then and write_side(scenario, _THEN_AS, scenario.then),
            "faults": scenario.faults,
            "assumptions": list(scenario.assumptions),
        }
        return {option: value for option, value in options.items() if value}

    def model(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> KueueModel:
        validate(scenario)
        if policy._has_whole_shares(scenario):
            validate_amounts(scenario, whole_shares=True)
        reductions = Reduction.ALL if reduced else Reduction.NONE
        if scenario.then or scenario.faults != 0:
            require_modelled(scenario, policy)
            validate_orders(scenario)
            return ChangingModel(scenario, policy, reductions)
        return model_of(scenario, policy, reductions)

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
            **dict.fromkeys(upsets(scenario), True),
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
            "API calls succeed": not scenario.faults,
            "a write that fails has no effect, and only those that reserve quota or preempt fail": (
                scenario.faults
            ),
            "Kueue has dealt with each change before the next event": scenario.then,
            _OF_NESTED_COHORTS: any(cohort.parent for cohort in scenario.cohorts),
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

    def draw_changes(
        self, random: Random, scenario: Scenario, policy: Policy, *, changes: bool, faults: int
    ) -> Scenario:
        from schedcheck.kueue._scenarios.draw_edits import with_edits

        scenario = evolve(scenario, faults=faults)
        return with_edits(random, scenario, policy) if changes else scenario

    def draw_timed(
        self, random: Random, scenario: Scenario, policy: Policy, kinds: Collection[str]
    ) -> Scenario:
        from schedcheck.kueue._scenarios.timed import with_local_queues, with_slow_pods

        extras = {"slow pods": with_slow_pods, "admission fair sharing": with_local_queues}
        for _ in range(10):
            drawn = reduce(lambda each, kind: extras[kind](random, each), kinds, scenario)
            # An older release refuses them all, and the model says so.
            if not (policy._mechanics.follows_time and policy._mechanics.unmodelled(drawn)):
                return drawn
        return scenario

    def adjustments(self, scenario: Scenario, policy: Policy) -> Iterable[Adjustment]:
        from schedcheck.kueue._scenarios.adjustments import adjustments

        return adjustments(scenario, policy)

    def survey(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> Survey:
        from schedcheck.kueue._scenarios.survey.survey import KueueSurvey

        self._require_modelled(scenario, policy)
        validate(scenario)
        return KueueSurvey(scenario, policy, reduced=reduced)

    def dump_parts(self, scenario: Scenario, policy: Policy) -> Iterable[DumpPart]:
        from schedcheck.kueue._outlook.part import parts

        _refuse(scenario, "explain")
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

        _refuse(evolve(scenario, then=()), "audit")
        self._require_modelled(scenario, policy)
        return KueueAudit(scenario, policy)

    def _require_modelled(self, scenario: Scenario, policy: Policy) -> None:
        """Of the configuration, and of its edits and faults."""
        self.model(evolve(scenario, workloads=(), then=(), faults=0), policy)
        if scenario.then or scenario.faults:
            require_modelled(scenario, policy)

    def has_changes(self, scenario: Scenario) -> bool:
        return bool(scenario.then)

    def exercised(
        self, model: KueueModel, steps: Iterable[tuple[State, Step, State]]
    ) -> Iterable[str]:
        from schedcheck.kueue._scenarios.draw import exercised
        from schedcheck.kueue._scenarios.draw_edits import exercised_edits

        return [*exercised(model.at(model.initial), steps), *exercised_edits(model.scenario)]

    def tell(
        self, model: KueueModel, trace: Trace[State, Step], finding: Finding | None = None
    ) -> Story:
        from schedcheck.kueue._explain.story import tell

        return tell(model, trace, finding)

    def shape(self, scenario: Scenario, bounds: tuple[int, int] | None, pins: Pins) -> Shape:
        from schedcheck.kueue._scenarios.parameters import KueueShape

        _refuse(scenario, "prove")
        return KueueShape(scenario, bounds, pins)

    def shapes(self, workloads: int, policy: Policy, *, limits: bool) -> list[Scenario]:
        return modelled_shapes(workloads, policy, limits=limits)

    def describe_shapes(self, scenarios: Sequence[Scenario]) -> str:
        return described(scenarios[0]) if len(scenarios) == 1 else described_family(scenarios)

    def export(self, form: str, runs: Sequence[Run]) -> str:
        from schedcheck.kueue._export.kubectl import kubectl

        _refuse(runs[0].model.scenario, "the export for kubectl")
        return kubectl(runs)

    def preferred_moves(self, state: State, moves: Moves) -> Moves:
        return due(moves, state) or moves


def _refuse(scenario: Scenario, command: str) -> None:
    for phrase in upsets(scenario):
        raise InputError(f"{command} does not support a scenario with {phrase}; use check")


SCHEDULER = Kueue()
