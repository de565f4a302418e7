"""From any witness to the smallest counterexample of the same kind and cause."""

from collections.abc import Iterable
from typing import Any

from schedcheck._base.errors import InputError, PolicyError
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck._search.goals import Witness
from schedcheck._search.shrink import shrink
from schedcheck.plugin import Model, Property, Scenario, scheduler_named
from schedcheck.plugin._property import signature_of

STATES_PER_CANDIDATE = 30_000

Evidence = tuple[Model, Witness[Any, Any]]


def minimise(
    model: Model,
    checked: Property,
    witness: Witness[Any, Any],
    budget: Budget = UNLIMITED,
    *,
    keep_configuration: bool = False,
    rename: bool = False,
) -> Counterexample:
    """With `keep_configuration` only the workloads shrink; with `rename` names become plain."""
    scheduler, policy = scheduler_named(model.policy.system), model.policy
    signature = signature_of(checked, model, witness)
    undecided: set[Scenario] = set()

    def shows(scenario: Scenario, *, shortest: bool = False) -> Evidence | None:
        try:
            examiner = Examiner(scenario, policy, shortest=shortest)
            found = examiner.examine(checked, budget.capped(STATES_PER_CANDIDATE))
        except PolicyError:
            raise
        except InputError:
            return None
        if signature in found.witnesses:
            return found.model, found.witnesses[signature]
        if found.graph.expanded < len(found.graph.states):
            undecided.add(scenario)
        return None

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
