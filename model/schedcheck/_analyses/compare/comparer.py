"""Policies against properties: what each fixes, leaves and breaks, judged scenario by scenario.

A violation under one policy is never set against a quiet search under another: every scenario,
the hunt's too, is searched under them all.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, islice, product
from math import ceil
from random import Random
from typing import get_args

from attrs import evolve, frozen

from schedcheck._analyses.check import results_of, summaries_of
from schedcheck._analyses.compare.cells import (
    CHANGE_OF,
    CHANGES,
    Cell,
    Group,
    Item,
    Outcome,
    Tally,
    Unshrunk,
)
from schedcheck._analyses.compare.outcomes import in_case, in_part_of, searched
from schedcheck._analyses.driver import Driver, until_spent
from schedcheck._analyses.result import Result
from schedcheck._analyses.search import Search
from schedcheck._analyses.survey import Summary
from schedcheck._base.errors import InputError, PolicyError
from schedcheck._base.pool import Lost
from schedcheck._base.text import counted, part_of
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.examine import Examiner, Signature
from schedcheck._findings.minimise import minimise
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck.plugin import Policy, Property, Scenario, Severity, scheduler_named
from schedcheck.plugin._property import cause_coded

# Shares of the time that is left.
CHECKING, STORED, HUNTING = 0.8, 0.6, 0.6
# A stored scenario may take this many times its equal share.
MOST_SHARES = 4
# A random scenario gets more states if one policy is violated in it and another is undecided.
STATES_PER_DRAW, STATES_PER_DISPUTE = 5000, 30_000
# A worker is not worth starting for fewer.
SCENARIOS_PER_WORKER = 8

_Rows = list[Sequence[Outcome]]
"""The outcomes in one scenario: a row for each property, with an entry for each policy."""


@frozen
class _Unit:
    """A scenario, and its position among the stored ones or among the random ones."""

    scenario: Scenario
    number: int
    drawn: bool


def _rank(checked: Property, signature: Signature) -> tuple[int, Signature]:
    """Orders a scenario's findings from the worst."""
    return get_args(Severity).index(cause_coded(checked, signature[1]).severity), signature


class Comparer:
    """One comparison. The first policy is the reference for the others.

    If the policies are `grouped` in the report, only the first of those that fare alike has its
    examples shrunk.
    """

    def __init__(
        self,
        policies: Sequence[Policy],
        properties: Sequence[Property],
        processes: int = 1,
        *,
        grouped: bool = False,
    ) -> None:
        self._grouped = grouped
        self._policies, self._properties, self._processes = policies, properties, processes
        # Why scenarios that should have been searched were not, apart from the budget.
        self._losses: dict[str, None] = {}
        self._scheduler = scheduler_named(policies[0].system)
        self._tallies = {(checked.name, policy.name): Tally() for checked, policy in self._cells()}

    def on_manifests(self, scenario: Scenario, budget: Budget) -> list[Cell]:
        return self.on_readings([scenario] * len(self._policies), budget)

    def on_readings(self, readings: Sequence[Scenario | InputError], budget: Budget) -> list[Cell]:
        """Takes the manifests as each policy's release reads them, or the reason why it cannot.

        The verdicts are those of `check`. Each finding is then searched under the others.
        """
        checking, columns = budget.portion(CHECKING), []
        for index, policy in enumerate(self._policies):
            share = checking.portion(1 / (len(self._policies) - index))
            columns.append(self._checked(readings[index], policy, share))
        modelled = [
            n for n, c in enumerate(columns) if c[0][0].details.get("modelled") is not False
        ]
        if not modelled:
            raise InputError(str(columns[0][0][0].gap))
        surveys = (Search(self._policies[n]).survey(readings[n]) for n in modelled)
        generates, cells = all(each is not None and each.generates for each in surveys), []
        wholes = [readings[n if n in modelled else modelled[0]] for n in range(len(readings))]
        for done, (checked, *row) in enumerate(zip(self._properties, *columns, strict=True)):
            results, summaries = zip(*row, strict=True)
            share = budget.portion(1 / (len(self._properties) - done))
            self._add_findings(None if generates else wholes, checked, results, share)
            for index in range(1, len(results)):
                self._seek_break(checked, results, index, summaries[0], summaries[index], share)
            for result in results:
                # What is left of a policy's search may hold a break, whatever it has found.
                may_break = result.gap is not None and result is not results[0]
                tally = self._tallies[checked.name, result.policy.name]
                tally.doubtful |= may_break or result.verdict == "undecided"
                cells.append(self._cell(result, checked))
        return cells

    def _add_findings(
        self,
        given: Sequence[Scenario] | None,
        checked: Property,
        results: Sequence[Result],
        budget: Budget,
    ) -> None:
        """`given` is the input, if it has the workloads. Generated ones differ between checks."""
        added = set()
        for case in dict.fromkeys(c.scenario for each in results for c in each.counterexamples):
            if given is None:
                outcomes = in_case(case, results, checked, budget.portion(0.5))
            else:
                case, outcomes = in_part_of(given, case, results, checked, budget)
            if case not in added:
                added.add(case)
                self._add(case, checked, outcomes, drawn=False)

    def _seek_break(
        self,
        checked: Property,
        results: Sequence[Result],
        index: int,
        before: Summary,
        after: Summary,
        budget: Budget,
    ) -> None:
        """A finding stands for many sets of workloads, and the reference may keep some of them."""
        tally, known = (
            self._tallies[checked.name, results[index].policy.name],
            set(before.violating),
        )
        for case in (each for each in after.violating if each not in known):
            if tally.changes["breaks"]:
                return
            verdict = searched(Examiner(case, results[0].policy), checked, budget).verdict
            if verdict == "holds":
                self._add(case, checked, in_case(case, results, checked, budget), drawn=False)
            elif verdict == "undecided":
                tally.doubtful = True
                return

    def on_stored(
        self,
        stored: Sequence[Scenario],
        examples: int | None,
        seed: int,
        budget: Budget,
        progress: Progress = lambda done: None,
    ) -> list[Cell]:
        """The stored scenarios, and then `examples` random ones, or as many as time allows."""
        cases = sorted(dict.fromkeys(stored), key=self._scheduler.size)
        searching = budget.portion(CHECKING if examples == 0 else STORED)
        processes = self._processes
        if examples is not None:
            processes = min(processes, ceil((len(cases) + examples) / SCENARIOS_PER_WORKER) or 1)

        def work(unit: _Unit) -> _Rows:
            if unit.drawn:
                return self._search_drawn(unit.scenario, budget)
            left = len(cases) - unit.number
            share = min(processes * min(MOST_SHARES, (left + 1) / 2) / left, 1)
            return self._search(unit.scenario, searching.portion(share))

        def units() -> Iterator[_Unit]:
            yield from (_Unit(case, number, False) for number, case in enumerate(cases))
            drawn = until_spent(budget.portion(HUNTING), islice(self._drawn(seed), examples))
            yield from (_Unit(case, number, True) for number, case in enumerate(drawn))

        with Driver(work, processes, budget, shared=self._policies) as driver:
            for done, (unit, rows) in enumerate(driver.run(units()), start=1):
                if isinstance(rows, Lost):
                    self._add_loss(unit, rows)
                else:
                    self._add_all(unit.scenario, rows, drawn=unit.drawn)
                progress(done)
        if reason := budget.stopped_by():
            self._losses[reason] = None
        self._shrink(budget)
        return [
            self._cell(self._summary(checked, policy, None if examples == 0 else seed), checked)
            for checked, policy in self._cells()
        ]

    def _cells(self) -> Iterator[tuple[Property, Policy]]:
        return product(self._properties, self._policies)

    def _drawn(self, seed: int) -> Iterator[Scenario]:
        """The hunt's generator, aimed at each cell in turn."""
        cells = list(self._cells())
        for number in count():
            checked, policy = cells[number % len(cells)]
            yield self._scheduler.draw(Random(f"{seed}/{number}"), policy, checked.name)

    def _checked(
        self, scenario: Scenario | InputError, policy: Policy, budget: Budget
    ) -> list[tuple[Result, Summary]]:
        """The results of `check`, or undecided ones if the release does not model the scenario."""
        properties = self._properties
        try:
            if isinstance(scenario, InputError):
                raise scenario
            search = Search(policy, 1 if Search(policy).is_whole(scenario) else self._processes)
            summaries = summaries_of(scenario, search, properties, budget)
            results = results_of(
                scenario, search, properties, summaries, budget, keep_configuration=True
            )
        except PolicyError:
            raise
        except InputError as error:
            refused = Result(property_name="", policy=policy, scope="nothing", gap=str(error))
            return [
                (evolve(refused, property_name=each.name, details={"modelled": False}), Summary())
                for each in properties
            ]
        return list(zip(results, summaries, strict=True))

    def _search(self, case: Scenario, budget: Budget) -> _Rows:
        columns = []
        for index, policy in enumerate(self._policies):
            examiner = Examiner(case, policy)
            share = budget.portion(1 / (len(self._policies) - index))
            columns.append([searched(examiner, checked, share) for checked in self._properties])
        return list(zip(*columns, strict=True))

    def _search_drawn(self, case: Scenario, budget: Budget) -> _Rows:
        rows = self._search(case, budget.capped(STATES_PER_DRAW))
        if any({"violated", "undecided"} <= {each.verdict for each in row} for row in rows):
            return self._search(case, budget.portion(0.5).capped(STATES_PER_DISPUTE))
        return rows

    def _add_loss(self, unit: _Unit, lost: Lost) -> None:
        """A random scenario that was only late is as if it had never been drawn."""
        if not lost.late:
            which = f"{'random' if unit.drawn else 'stored'} scenario {unit.number + 1:,}"
            self._losses[f"{lost.reason} on {which}"] = None
        elif not unit.drawn:
            self._losses[lost.reason] = None

    def _add_all(self, case: Scenario, rows: _Rows, *, drawn: bool) -> None:
        for checked, outcomes in zip(self._properties, rows, strict=True):
            self._add(case, checked, outcomes, drawn=drawn)

    def _add(
        self, case: Scenario, checked: Property, outcomes: Sequence[Outcome], *, drawn: bool
    ) -> None:
        """Counts one scenario in one property's row, each policy against the reference."""
        before, size = outcomes[0], self._scheduler.size(case)
        for index, (policy, after) in enumerate(zip(self._policies, outcomes, strict=True)):
            tally = self._tallies[checked.name, policy.name]
            if not after.modelled:
                if after.inapplicable:
                    tally.inapplicable.append(after.inapplicable)
                else:
                    tally.unmodelled += 1
                # Each of the reference's violations is accounted for in every column.
                tally.changes["undecided"] += bool(before.violations)
                continue
            tally.searched[drawn] += 1
            tally.unfinished[drawn] += after.verdict == "undecided"
            tally.doubtful |= after.verdict == "undecided" and not drawn
            tally.states += after.states
            tally.why_vacuous.add(after.vacuous)
            tally.assumptions |= dict.fromkeys(self._scheduler.assumptions(case, policy))
            if drawn and not (before.violations or after.violations):
                # A sample promises nothing, so one that was cut short raises no doubt.
                continue
            change = CHANGE_OF.get((before.verdict, after.verdict)) if index else None
            if change:
                tally.changes[change] += 1
                tally.doubtful |= change == "undecided" and before.verdict != "violated"
            violations = (before if change == "fixes" else after).violations
            worst = min(violations, key=partial(_rank, checked), default=None)
            for signature, found in violations.items():
                group = tally.groups.setdefault((change, signature), Group(size, found))
                group.scenarios += signature == worst
                group.also += signature != worst
                if size < group.size:
                    group.size, group.example = size, found

    def _shrink(self, budget: Budget) -> None:
        """Regressions first. A shrunk example is kept only if it still shows the same change."""
        firsts: dict[object, tuple[Property, Policy]] = {}
        for checked, policy in self._cells():
            groups = self._tallies[checked.name, policy.name].groups
            gist = frozenset((c or "leaves", each, g.scenarios) for (c, each), g in groups.items())
            firsts.setdefault((checked.name, gist if self._grouped else policy), (checked, policy))
        work = [
            (change, checked, policy, group)
            for checked, policy in firsts.values()
            for (change, _), group in self._tallies[checked.name, policy.name].groups.items()
        ]
        work.sort(key=lambda each: each[0] != "breaks")
        shrunk: dict[Unshrunk, Counterexample] = {}
        for index, (change, checked, policy, group) in enumerate(work):
            example = group.example
            assert isinstance(example, Unshrunk)
            share = budget.portion(1 / min(len(work) - index, MOST_SHARES))
            if share.spent():
                break
            if example not in shrunk:
                shrunk[example] = minimise(example.model(checked), checked, example.witness, share)
            found = shrunk[example]
            if change and found.scenario != example.scenario:
                other = Examiner(found.scenario, policy if change == "fixes" else self._policies[0])
                expected = {"leaves": "violated", "undecided": "undecided"}.get(change, "holds")
                if searched(other, checked, budget).verdict != expected:
                    continue
            group.example = found

    def _examples(self, checked: Property, policy: Policy) -> list[Item]:
        items = []
        for (change, _), group in self._tallies[checked.name, policy.name].groups.items():
            found = group.example
            if isinstance(found, Unshrunk):
                found = confirmed(found.model(checked), checked, found.witness, minimal=False)
            items.append(Item(change, group.scenarios, found, group.also))
        return sorted(items, key=lambda it: (CHANGES.index(it.change or "leaves"), -it.scenarios))

    def _summary(self, checked: Property, policy: Policy, seed: int | None) -> Result:
        tally = self._tallies[checked.name, policy.name]
        if tally.inapplicable and not tally.searched:
            raise PolicyError(tally.inapplicable[0])
        scope = f"every order of events in {counted(tally.searched[False], 'stored scenario')}"
        gap = None if tally.searched else "there was no scenario to search"
        if unfinished := tally.unfinished[False]:
            gap = f"{counted(unfinished, 'stored scenario')} not searched to the end"
            scope = part_of(scope)
        if self._losses:
            gap = "; ".join(filter(None, (gap if unfinished else None, *self._losses)))
        sampled = seed is not None and gap is None
        if seed is not None:
            scope += f" and {tally.searched[True]:,} random ones from seed {seed}"
            if tally.unfinished[True]:
                scope += f" ({tally.unfinished[True]:,} of these not to the end)"
        if tally.unmodelled:
            scope += f", but not in {tally.unmodelled:,} that {policy.release} does not model"
        if tally.inapplicable:
            scope += f", leaving out {len(tally.inapplicable):,} that lack what your function reads"
        return Result(
            property_name=checked.name,
            policy=policy,
            scope=scope,
            assumptions=tuple(tally.assumptions),
            states=tally.states,
            gap=gap or ("a sample proves nothing of other scenarios" if sampled else None),
            vacuous=min(map(str, tally.why_vacuous))
            if tally.why_vacuous and all(tally.why_vacuous)
            else None,
            sampled=sampled,
            details={"modelled": bool(tally.searched) or not tally.unmodelled},
        )

    def _cell(self, result: Result, checked: Property) -> Cell:
        tally = self._tallies[checked.name, result.policy.name]
        items = self._examples(checked, result.policy)
        own = tuple(dict.fromkeys(item.example for item in items if item.change != "fixes"))
        changes = {change: tally.changes[change] for change in CHANGES if tally.changes[change]}
        doubtful = tally.doubtful or bool(self._losses) or not result.states
        return Cell(evolve(result, counterexamples=own), changes, tuple(items), doubtful)
