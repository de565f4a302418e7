"""The outcome of one scenario under one policy: searched now, or known from a check."""

from collections.abc import Sequence

from schedcheck._analyses.compare.cells import Outcome, Unshrunk
from schedcheck._analyses.result import Result, Verdict
from schedcheck._base.errors import InputError, NotApplicable, PolicyError
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck.plugin import Property, Scenario


def searched(examiner: Examiner, checked: Property, budget: Budget) -> Outcome:
    try:
        found = examiner.examine(checked, budget)
    except NotApplicable as error:
        return Outcome("undecided", modelled=False, inapplicable=str(error))
    except PolicyError:
        raise
    except InputError:
        return Outcome("undecided", modelled=False)
    scenario, policy = found.model.scenario, found.model.policy
    violations = {key: Unshrunk(scenario, policy, each) for key, each in found.witnesses.items()}
    verdict: Verdict = "violated" if violations else "undecided" if found.gap else "holds"
    return Outcome(verdict, violations, len(found.graph.states), found.vacuous)


def in_case(
    case: Scenario, results: Sequence[Result], checked: Property, budget: Budget
) -> list[Outcome]:
    """The case under each result's policy. A finding of just that case spares its search."""
    outcomes = []
    for index, result in enumerate(results):
        if own := {(c.kind, c.code): c for c in result.counterexamples if c.scenario == case}:
            outcomes.append(Outcome("violated", own))
        elif result.details.get("modelled") is False:
            outcomes.append(Outcome("undecided"))
        else:
            share = budget.portion(1 / (len(results) - index))
            outcomes.append(searched(Examiner(case, result.policy), checked, share))
    return outcomes


def in_part_of(
    wholes: Sequence[Scenario],
    case: Scenario,
    results: Sequence[Result],
    checked: Property,
    budget: Budget,
) -> tuple[Scenario, list[Outcome]]:
    """For a case that was shrunk from given workloads, which every policy has been checked on.

    A check that found nothing speaks of the whole, and stands. If the case contradicts one that
    holds, it is no example of the difference, and the whole takes its place. `wholes` has it as
    each policy's release reads it.
    """
    outcomes = in_case(case, results, checked, budget.portion(0.5))
    pairs = list(zip(results, outcomes, strict=True))
    if any(result.verdict == "holds" and each.violations for result, each in pairs):
        case = wholes[0]
        pairs = [
            (result, searched(Examiner(whole, result.policy), checked, budget.portion(0.5)))
            if result.counterexamples
            else (result, each)
            for (result, each), whole in zip(pairs, wholes, strict=True)
        ]
    return case, [each if r.counterexamples else Outcome(r.verdict) for r, each in pairs]
