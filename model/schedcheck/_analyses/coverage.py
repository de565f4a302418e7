"""Choosing how to search a scenario: as one graph, part by part, or as a survey."""

from collections.abc import Sequence

from attrs import frozen

from schedcheck._analyses.survey import Coverage, Surveyor
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck.plugin import Auditable, Policy, Property, Scenario, Survey
from schedcheck.plugin._registry import scheduler_of


@frozen
class Search:
    policy: Policy
    processes: int = 1
    progress: Progress | None = None

    def survey(self, scenario: Scenario) -> Survey | None:
        scheduler = scheduler_of(scenario)
        if not isinstance(scheduler, Auditable):
            return None
        return scheduler.survey(scenario, self.policy)

    def is_whole(self, scenario: Scenario) -> bool:
        """Whether it is searched as one graph, in this process."""
        survey = self.survey(scenario)
        return survey is None or (survey.is_small(scenario) and not survey.generates)

    def cover(
        self,
        scenario: Scenario,
        properties: Sequence[Property],
        budget: Budget,
        *,
        tiers: bool = True,
    ) -> list[Coverage]:
        """Without `tiers`, generated workloads are only sampled."""
        survey, scope = self.survey(scenario), scheduler_of(scenario).scope(scenario)
        coverages = [Coverage(scope) for _ in properties]
        if survey is None or self.is_whole(scenario):
            self._whole(scenario, properties, coverages, budget)
            return coverages
        parts = () if survey.generates else survey.parts()
        for index, part in enumerate(parts):
            if worth := survey.worth(part):
                self._whole(
                    part, properties, coverages, budget.portion(worth / (len(parts) - index))
                )
            for each in () if worth else coverages:
                each.gap = "there are too many workloads for every order of events to be searched"
        if parts and not any(each.gap for each in coverages):
            return coverages
        surveyor = Surveyor(survey, self.policy, properties, coverages, budget, tiers=tiers)
        surveyor.run(self.processes, self.progress)
        return coverages

    def _whole(
        self,
        scenario: Scenario,
        properties: Sequence[Property],
        coverages: Sequence[Coverage],
        budget: Budget,
    ) -> None:
        examiner = Examiner(scenario, self.policy, self.progress)
        for index, (checked, coverage) in enumerate(zip(properties, coverages, strict=True)):
            # The first property pays for the graph that most of the others share.
            share = max(1 / (len(properties) - index), 0.6 * (not index))
            found = examiner.examine(checked, budget.portion(share))
            if coverage.vacuous or not coverage.states:
                coverage.vacuous = found.vacuous
            coverage.states += len(found.graph.states)
            coverage.gap = coverage.gap or found.gap
            for signature, witness in found.witnesses.items():
                coverage.evidence.setdefault(signature, (found.model, witness))
