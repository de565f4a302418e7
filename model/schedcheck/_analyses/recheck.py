"""Remedies for a check's findings, tried again on everything that the user gave.

A remedy is found on a shrunk counterexample, so other workloads may get round it.
"""

from collections.abc import Sequence

from attrs import evolve, frozen

from schedcheck._analyses.driver import each_of
from schedcheck._analyses.remedies import Advice, Remedy, advise
from schedcheck._analyses.result import Result
from schedcheck._analyses.search import Search
from schedcheck._analyses.survey import STATES_PER_SAMPLE, Summary
from schedcheck._base.errors import InputError
from schedcheck._base.text import counted
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck.plugin import Property, Scenario

STATES_PER_RECHECK = 50_000
# Shares of the time that is left: for finding remedies, and for trying one of them again.
ADVISING, RECHECKING = 0.75, 0.6


@frozen
class _Recheck:
    scenario: Scenario
    search: Search
    checked: Property
    before: Summary
    found: Counterexample

    def sentences(self, advice: Advice, budget: Budget) -> list[str]:
        """Stops at the first remedy that stands up."""
        whole = [remedy for remedy in advice.remedies if not remedy.others]
        if self.found.scenario == self.scenario or not whole:
            return []
        failed = 0
        for remedy in (each for narrow in whole for each in narrow.widenings(self.scenario)):
            try:
                outcome = None if budget.spent() else self._outcome(remedy, budget)
            except InputError:
                continue
            if outcome:
                return [f"On your whole input, if you {remedy.order}: {outcome}."]
            if outcome is None:
                why = budget.stopped_by() or "the budget ran out"
                late = (
                    f"{why[0].upper()}{why[1:]} before a change was confirmed on your whole input"
                )
                return [f"{late} ({failed} failed there)." if failed else f"{late}."]
            failed += 1
        return ["On your whole input none of these is enough: other workloads show the same."]

    def _outcome(self, remedy: Remedy, budget: Budget) -> str | None:
        """Empty if the finding stays, and None if too little was searched to say."""
        signature, name = (self.found.kind, self.found.code), self.checked.name
        known, others = 0, False
        for each in self.before.runs.get(signature, ()):
            examiner = Examiner(remedy.apply(each.scenario), self.search.policy)
            result = examiner.examine(self.checked, budget.capped(STATES_PER_SAMPLE))
            if signature in result.witnesses:
                return ""
            known, others = known + (not result.gap), others or bool(result.witnesses)
        changed, share = remedy.apply(self.scenario), budget.portion(RECHECKING)
        (after,) = self.search.run(changed, [self.checked], share, tiers=False)
        if signature in after.evidence:
            return ""
        rest = f"; {name} is still violated in other ways" * (others or bool(after.evidence))
        if not after.gap:
            return f"this finding goes (all {after.states:,} states searched){rest}"
        sampled = after.details.get("sampled", 0)
        if not (known or sampled):
            return None
        sets = counted(known, "set")
        return (
            f"this finding goes from {sets} of workloads that showed it, "
            f"and was not seen in {sampled:,} sampled, which is not a proof{rest}"
        )


def advised(
    scenario: Scenario,
    search: Search,
    properties: Sequence[Property],
    summaries: Sequence[Summary],
    results: Sequence[Result],
    budget: Budget,
) -> list[Result]:
    """The results with `remedies` among their details: sentences by counterexample."""
    rechecks = [
        _Recheck(scenario, search, checked, summary, found)
        for checked, summary, result in zip(properties, summaries, results, strict=True)
        for found in result.counterexamples
    ]
    advisers = search.processes_for(len(rechecks))
    # Rechecks of workloads that are given run side by side; a survey uses the cores itself.
    processes = advisers if search.is_whole(scenario) else 1

    def advice_for(index: int, budget: Budget) -> Advice:
        return advise(rechecks[index].found, rechecks[index].checked, budget)

    advice = each_of(advice_for, len(rechecks), advisers, budget.portion(ADVISING))

    def sentences(index: int, budget: Budget) -> list[str]:
        share = budget.portion(min(processes / (len(rechecks) - index), 1))
        own = advice[index]
        return [*own.sentences(), *rechecks[index].sentences(own, share.capped(STATES_PER_RECHECK))]

    told = iter(each_of(sentences, len(rechecks), processes, budget))
    done, in_order = [], iter(advice)
    for result in results:
        remedies = {found.id: next(told) for found in result.counterexamples}
        findings = tuple(next(in_order).attached_to(found) for found in result.counterexamples)
        done.append(
            evolve(
                result, counterexamples=findings, details={**result.details, "remedies": remedies}
            )
        )
    return done
