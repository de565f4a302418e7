"""Kueue, as the commands see it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from random import Random
from typing import TYPE_CHECKING, Any

from attrs import evolve

from schedcheck._errors import InputError
from schedcheck._scheduler import Finding, Reading
from schedcheck._story import Story, counted
from schedcheck.kueue import _simpler
from schedcheck.kueue._manifests._read import read
from schedcheck.kueue._manifests._write import write
from schedcheck.kueue._model import KueueModel
from schedcheck.kueue._policy import Policy
from schedcheck.kueue._properties import PROPERTIES
from schedcheck.kueue._reductions import Reduction
from schedcheck.kueue._releases import RELEASES
from schedcheck.kueue._spec import Scenario
from schedcheck.kueue._state import State, Step
from schedcheck.kueue._tidy import tidy
from schedcheck.kueue._validate import validate
from schedcheck.search._graph import Graph
from schedcheck.search._system import Trace

if TYPE_CHECKING:
    from schedcheck._manifests._documents import Document
    from schedcheck._remedies import Adjustment
    from schedcheck._survey import Survey

OPTIONS = ("deletion", "retries", "recurring", "assume", "assumptions")


class Kueue:
    name = "kueue"
    title = "Kueue"
    releases = RELEASES
    default_release = list(RELEASES)[-1]
    properties = PROPERTIES
    fidelity = "The model matches every recorded run of the real scheduler that it is tested on."

    simpler = staticmethod(_simpler.simpler)
    size = staticmethod(_simpler.size)
    tidy = staticmethod(tidy)

    def read(self, documents: Sequence["Document"], options: Mapping[str, Any]) -> Reading:
        for option in options:
            if option not in OPTIONS:
                raise InputError(
                    f"Kueue has no option {option!r}; it has {', '.join(OPTIONS[:-1])}"
                )
        reading = read(documents, options)
        if not isinstance(stored := options.get("assumptions", []), list):
            raise InputError("options.assumptions: expected a list of sentences")
        assumptions = dict.fromkeys((*map(str, stored), *reading.scenario.assumptions))
        return evolve(reading, scenario=evolve(reading.scenario, assumptions=assumptions))

    def write(self, scenario: Scenario, policy: Policy) -> list[dict[str, Any]]:
        return write(scenario, policy.release)

    def options(self, scenario: Scenario) -> dict[str, Any]:
        options = {
            "deletion": scenario.deletion,
            "retries": scenario.retries,
            "recurring": [each.name for each in scenario.workloads if each.recurring],
            "assumptions": list(scenario.assumptions),
        }
        return {option: value for option, value in options.items() if value}

    def model(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> KueueModel:
        validate(scenario)
        return KueueModel(scenario, policy, Reduction.ALL if reduced else Reduction.NONE)

    def replaying(self, scenario: Scenario, policy: Policy) -> KueueModel:
        return self.model(evolve(scenario, deletion=True, retries=True), policy, reduced=False)

    def scope(self, scenario: Scenario) -> str:
        recurring = sum(each.recurring for each in scenario.workloads)
        extras = {
            "deletion": scenario.deletion,
            "check retries": scenario.retries,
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
        }
        return (*(text for text, applies in assumed.items() if applies), *scenario.assumptions)

    def draw(self, random: Random, policy: Policy, property_name: str) -> Scenario:
        from schedcheck.kueue._draw import draw

        return draw(random, policy, property_name)

    def adjustments(self, scenario: Scenario, policy: Policy) -> Iterable["Adjustment"]:
        from schedcheck.kueue._operator._adjustments import adjustments

        return adjustments(scenario, policy)

    def survey(self, scenario: Scenario, policy: Policy) -> "Survey":
        from schedcheck.kueue._operator._survey import KueueSurvey

        self.model(evolve(scenario, workloads=()), policy)
        validate(scenario)
        return KueueSurvey(scenario, policy)

    def exercised(self, model: KueueModel, graph: Graph[Any, Step]) -> Iterable[Hashable]:
        from schedcheck.kueue._draw import exercised

        return exercised(model, graph)

    def tell(
        self, model: KueueModel, trace: Trace[State, Step], finding: Finding | None = None
    ) -> Story:
        from schedcheck.kueue._story import tell

        return tell(model, trace, finding)


SCHEDULER = Kueue()
