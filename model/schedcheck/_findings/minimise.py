"""From any witness to the smallest counterexample of the same kind and cause."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from schedcheck._base.errors import InputError, NotApplicable, PolicyError
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.examine import Examiner, Wanted
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck._search.goals import Witness
from schedcheck._search.shrink import shrink
from schedcheck.plugin import Model, Property, Scenario, scheduler_named
from schedcheck.plugin._property import signature_of

STATES_PER_CANDIDATE = 30_000

Evidence = tuple[Model, Witness[Any, Any]]


def is_same_harm(checked: Property, original: Evidence, shrunk: Evidence) -> bool:
    """Whether it befalls the same first subject, involves nobody new, and keeps the traits.

    Otherwise smaller numbers could make a victim of a workload that was none in the input.
    """
    before, after = original[1].fault.subjects, shrunk[1].fault.subjects
    return (
        before[:1] == after[:1]
        and set(after) <= set(before)
        and checked.traits(*original) <= checked.traits(*shrunk)
    )


def minimise(
    model: Model,
    checked: Property,
    witness: Witness[Any, Any],
    budget: Budget = UNLIMITED,
    *,
    keep_configuration: bool = False,
    rename: bool = False,
) -> Counterexample:
    """With `keep_configuration` only the workloads shrink.

    `rename` is for a random scenario: names become plain, and any harm of this cause will do.
    """
    scheduler, policy = scheduler_named(model.policy.system), model.policy
    signature = signature_of(checked, model, witness)
    undecided: set[Scenario] = set()

    def variants(
        scenario: Scenario, *, shortest: bool = False, until: Wanted | None = None
    ) -> tuple[list[Evidence], bool]:
        """The violations of this kind and cause, and whether the search was whole."""
        try:
            examiner = Examiner(scenario, policy, shortest=shortest)
            found = examiner.examine(checked, budget.capped(STATES_PER_CANDIDATE), until=until)
        except InputError as error:
            if isinstance(error, PolicyError) and not isinstance(error, NotApplicable):
                raise
            return [], True
        each = [(found.model, each) for each in found.variants.get(signature, ())]
        graph = found.graph
        return each, graph.expanded == len(graph.states) and not graph.was_cut_short

    original = model, witness

    @cache
    def others_in_input() -> list[Evidence]:
        return variants(original[0].scenario)[0]

    def was_in_input(evidence: Evidence) -> bool:
        return is_same_harm(checked, original, evidence) or any(
            is_same_harm(checked, each, evidence) for each in others_in_input()
        )

    def will_do(model: Model, witness: Witness[Any, Any]) -> bool:
        evidence = model, witness
        return signature_of(checked, *evidence) == signature and (rename or was_in_input(evidence))

    def shows(scenario: Scenario, *, shortest: bool = False) -> Evidence | None:
        until = will_do if original[1].trace.loop_start is None else None
        candidates, whole = variants(scenario, shortest=shortest, until=until)
        found = next((each for each in candidates if rename or was_in_input(each)), None)
        if not (found or whole):
            undecided.add(scenario)
        return found

    def simpler(scenario: Scenario) -> Iterable[Scenario]:
        return scheduler.simpler(scenario, keep_configuration=keep_configuration)

    def tidied(evidence: Evidence, *, rename: bool) -> Evidence:
        scenario = scheduler.tidy(evidence[0].scenario, evidence[1].trace, rename=rename)
        return (scenario != evidence[0].scenario and shows(scenario)) or evidence

    evidence = tidied((model, witness), rename=False)
    _, evidence, finished = shrink(evidence[0].scenario, evidence, simpler, shows, budget)
    if rename and (renamed := tidied(evidence, rename=True)) is not evidence:
        # Names break ties, so a renamed scenario may shrink further.
        _, evidence, finished = shrink(renamed[0].scenario, renamed, simpler, shows, budget)
    shortest = shows(evidence[0].scenario, shortest=True)
    model, witness = shortest or evidence
    minimal = finished and bool(shortest) and undecided.isdisjoint(simpler(model.scenario))
    return confirmed(model, checked, witness, minimal=minimal)
