"""Choosing how to search a scenario: as one graph, part by part, or as a survey."""

from collections.abc import Sequence

from attrs import frozen

from schedcheck._analyses.survey import Summary, Surveyor
from schedcheck._base.pool import default_processes
from schedcheck._base.text import part_of
from schedcheck._findings.examine import Examiner
from schedcheck._findings.shortcuts import decided
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck.plugin import Auditable, Policy, Property, Scenario, Survey
from schedcheck.plugin._registry import scheduler_of


@frozen
class Search:
    """Searches scenarios under one policy. Only a survey uses more than one process.

    With None for `processes` there is one for each core, up to a limit.
    """

    policy: Policy
    processes: int | None = 1
    progress: Progress | None = None

    def processes_for(self, units: int) -> int:
        """Counting the cores takes longer than a small search, so it waits for work to share."""
        return min(self.processes or default_processes(), units) if units > 1 else 1

    def survey(self, scenario: Scenario, *, reduced: bool = True) -> Survey | None:
        """`reduced` is for reducible properties only."""
        scheduler = scheduler_of(scenario)
        if not isinstance(scheduler, Auditable):
            return None
        return scheduler.survey(scenario, self.policy, reduced=reduced)

    def is_whole(self, scenario: Scenario) -> bool:
        """Whether it is searched as one graph, in this process."""
        survey = self.survey(scenario)
        return survey is None or (survey.is_small(scenario) and not survey.generates)

    def run(
        self,
        scenario: Scenario,
        properties: Sequence[Property],
        budget: Budget,
        *,
        tiers: bool = True,
    ) -> list[Summary]:
        """A summary for each property. Without `tiers`, generated workloads are only sampled."""
        scope = scheduler_of(scenario).scope(scenario)
        summaries = [Summary(scope) for _ in properties]
        if self.is_whole(scenario):
            self._search_whole(scenario, properties, summaries, budget)
        else:
            groups: dict[bool, list[int]] = {}
            for index, checked in enumerate(properties):
                groups.setdefault(checked.reducible, []).append(index)
            for done, (reduced, group) in enumerate(groups.items()):
                survey = self.survey(scenario, reduced=reduced)
                assert survey is not None
                self._search_apart(
                    survey,
                    [properties[index] for index in group],
                    [summaries[index] for index in group],
                    budget.portion(1 / (len(groups) - done)),
                    tiers,
                )
        for each in summaries:
            if each.gap and each.scope == scope:
                each.scope = part_of(scope)
        return summaries

    def _search_apart(
        self,
        survey: Survey,
        properties: Sequence[Property],
        summaries: Sequence[Summary],
        budget: Budget,
        tiers: bool,
    ) -> None:
        for each in summaries:
            each.assumptions = survey.assumptions()
        parts = () if survey.generates else survey.parts()
        for index, part in enumerate(parts):
            if worth := survey.worth(part):
                self._search_whole(
                    part, properties, summaries, budget.portion(worth / (len(parts) - index))
                )
            for each in () if worth else summaries:
                each.gap = "there are too many workloads for every order of events to be searched"
        if parts and not any(each.gap for each in summaries):
            return
        surveyor = Surveyor(survey, self.policy, properties, summaries, budget, tiers=tiers)
        surveyor.run(self.processes or default_processes(), self.progress)

    def _search_whole(
        self,
        scenario: Scenario,
        properties: Sequence[Property],
        summaries: Sequence[Summary],
        budget: Budget,
    ) -> None:
        examiner = Examiner(scenario, self.policy, self.progress)
        for index, (checked, summary) in enumerate(zip(properties, summaries, strict=True)):
            # The first property pays for the graph that most of the others share.
            share = max(1 / (len(properties) - index), 0.6 * (not index))
            found = decided(examiner, checked, budget.portion(share), self.progress)
            if summary.vacuous or not summary.states:
                summary.vacuous = found.vacuous
            summary.states += len(found.graph.states)
            summary.gap = summary.gap or found.gap
            for signature, witness in found.witnesses.items():
                summary.evidence.setdefault(signature, (found.model, witness))
