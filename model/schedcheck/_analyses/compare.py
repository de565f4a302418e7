"""Policies against properties: what each fixes, leaves and breaks, judged scenario by scenario.

A violation under one policy is never set against a quiet search under another: every scenario,
the hunt's too, is searched under them all.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice, product
from random import Random
from typing import Literal

from attrs import Factory, define, evolve, frozen

from schedcheck._analyses.check import check_all
from schedcheck._analyses.result import Result, Verdict
from schedcheck._base.errors import InputError, PolicyError
from schedcheck._base.text import counted
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.examine import Examiner, Signature
from schedcheck._findings.minimise import Evidence, minimise
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck.plugin import Policy, Property, Scenario, scheduler_named

Change = Literal["breaks", "undecided", "leaves", "fixes"]
CHANGES: tuple[Change, ...] = ("breaks", "undecided", "leaves", "fixes")

# Shares of the time that is left.
CHECKING, STORED, HUNTING = 0.8, 0.6, 0.6
# A stored scenario may take this many times its equal share.
GREED = 4
# A random scenario gets more states if one policy is violated in it and another is undecided.
STATES_PER_DRAW, STATES_PER_DISPUTE = 5000, 30_000

_CHANGES: dict[tuple[Verdict, Verdict], Change] = {
    ("holds", "violated"): "breaks",
    ("violated", "violated"): "leaves",
    ("violated", "holds"): "fixes",
    ("undecided", "violated"): "undecided",
    ("violated", "undecided"): "undecided",
    ("holds", "undecided"): "undecided",
    ("undecided", "undecided"): "undecided",
}


@frozen
class Item:
    """So many scenarios show one finding. For a fix, the `example` is a run of the reference."""

    change: Change | None
    scenarios: int
    example: Counterexample


@frozen
class Cell:
    """`changes` counts scenarios. It is `doubtful` if a regression could not be ruled out."""

    result: Result
    changes: Mapping[Change, int]
    items: tuple[Item, ...]
    doubtful: bool


@frozen
class _Outcome:
    """One scenario under one policy and property."""

    verdict: Verdict
    evidence: Mapping[Signature, Evidence | Counterexample] = Factory(dict)
    states: int = 0
    vacuous: str | None = None
    modelled: bool = True


@define
class _Group:
    """The scenarios with one change and one finding, and the evidence from the smallest."""

    size: tuple[int, ...]
    evidence: Evidence | Counterexample
    scenarios: int = 0


@define
class _Tally:
    """What is known of one cell. The counters of scenarios are by whether they were drawn."""

    changes: Counter[Change] = Factory(Counter)
    groups: dict[tuple[Change | None, Signature], _Group] = Factory(dict)
    searched: Counter[bool] = Factory(Counter)
    unfinished: Counter[bool] = Factory(Counter)
    unmodelled: int = 0
    states: int = 0
    idle: set[str | None] = Factory(set)
    assumptions: dict[str, None] = Factory(dict)
    doubtful: bool = False


class Comparison:
    """The first policy is the reference for the others."""

    def __init__(self, policies: Sequence[Policy], properties: Sequence[Property]) -> None:
        self._policies, self._properties = policies, properties
        self._scheduler = scheduler_named(policies[0].system)
        self._tallies = {
            (checked.name, policy.name): _Tally() for checked, policy in self._places()
        }

    def on_manifests(self, scenario: Scenario, budget: Budget) -> list[Cell]:
        """The verdicts are those of `check`. Each finding is then searched under the others."""
        checking, columns = budget.portion(CHECKING), []
        for index, policy in enumerate(self._policies):
            share = checking.portion(1 / (len(self._policies) - index))
            columns.append(self._checked(scenario, policy, share))
        if all(column[0].details.get("modelled") is False for column in columns):
            raise InputError(str(columns[0][0].gap))
        cells = []
        for checked, results in zip(self._properties, zip(*columns, strict=True), strict=True):
            cases = dict.fromkeys(c.scenario for each in results for c in each.counterexamples)
            for case in cases:
                outcomes = [_within(each, case, checked, budget.portion(0.5)) for each in results]
                self._add(case, checked, outcomes, drawn=False)
            for index, result in enumerate(results):
                unsure = result.verdict == "undecided" and results[0].verdict != "violated"
                self._tallies[checked.name, result.policy.name].doubtful |= unsure and index > 0
                cells.append(self._cell(result, checked))
        return cells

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
        for index, case in enumerate(cases):
            left = len(cases) - index
            share = searching.portion(min(GREED, (left + 1) / 2) / left)
            self._add_all(case, self._search(case, share), drawn=False)
            progress(index + 1)
        hunting = budget.portion(HUNTING)
        for index, case in enumerate(islice(self._drawn(seed), examples)):
            if hunting.spent():
                break
            rows = self._search(case, budget.capped(STATES_PER_DRAW))
            if any({"violated", "undecided"} <= {each.verdict for each in row} for row in rows):
                rows = self._search(case, budget.portion(0.5).capped(STATES_PER_DISPUTE))
            self._add_all(case, rows, drawn=True)
            progress(len(cases) + index + 1)
        self._shrink(budget)
        return [
            self._cell(self._summary(checked, policy, None if examples == 0 else seed), checked)
            for checked, policy in self._places()
        ]

    def _places(self) -> Iterator[tuple[Property, Policy]]:
        return product(self._properties, self._policies)

    def _drawn(self, seed: int) -> Iterator[Scenario]:
        """The hunt's generator, aimed at each cell in turn."""
        places = list(self._places())
        for number in count():
            checked, policy = places[number % len(places)]
            yield self._scheduler.draw(Random(f"{seed}/{number}"), policy, checked.name)

    def _checked(self, scenario: Scenario, policy: Policy, budget: Budget) -> list[Result]:
        try:
            return check_all(scenario, policy, self._properties, budget, keep_configuration=True)
        except PolicyError:
            raise
        except InputError as error:
            refused = Result(property_name="", policy=policy, scope="nothing", gap=str(error))
            return [
                evolve(refused, property_name=each.name, details={"modelled": False})
                for each in self._properties
            ]

    def _search(self, case: Scenario, budget: Budget) -> list[Sequence[_Outcome]]:
        """A row for each property."""
        columns = []
        for index, policy in enumerate(self._policies):
            examiner = Examiner(case, policy)
            share = budget.portion(1 / (len(self._policies) - index))
            columns.append([_outcome(examiner, checked, share) for checked in self._properties])
        return list(zip(*columns, strict=True))

    def _add_all(self, case: Scenario, rows: Sequence[Sequence[_Outcome]], *, drawn: bool) -> None:
        for checked, outcomes in zip(self._properties, rows, strict=True):
            self._add(case, checked, outcomes, drawn=drawn)

    def _add(
        self, case: Scenario, checked: Property, outcomes: Sequence[_Outcome], *, drawn: bool
    ) -> None:
        before, size = outcomes[0], self._scheduler.size(case)
        for index, (policy, after) in enumerate(zip(self._policies, outcomes, strict=True)):
            tally = self._tallies[checked.name, policy.name]
            if not after.modelled:
                tally.unmodelled += 1
                continue
            tally.searched[drawn] += 1
            tally.unfinished[drawn] += after.verdict == "undecided"
            tally.states += after.states
            tally.idle.add(after.vacuous)
            tally.assumptions |= dict.fromkeys(self._scheduler.assumptions(case, policy))
            if drawn and not (before.evidence or after.evidence):
                # A sample promises nothing, so one that was cut short raises no doubt.
                continue
            change = _CHANGES.get((before.verdict, after.verdict)) if index else None
            if change:
                tally.changes[change] += 1
                tally.doubtful |= change == "undecided" and before.verdict != "violated"
            for signature, evidence in (before if change == "fixes" else after).evidence.items():
                group = tally.groups.setdefault((change, signature), _Group(size, evidence))
                group.scenarios += 1
                if size < group.size:
                    group.size, group.evidence = size, evidence

    def _shrink(self, budget: Budget) -> None:
        """Regressions first. A shrunk example is kept only if it still shows the same change."""
        work = [
            (change, checked, policy, group)
            for checked, policy in self._places()
            for (change, _), group in self._tallies[checked.name, policy.name].groups.items()
        ]
        work.sort(key=lambda each: each[0] != "breaks")
        shrunk: dict[int, tuple[object, Counterexample]] = {}
        for index, (change, checked, policy, group) in enumerate(work):
            evidence = group.evidence
            assert isinstance(evidence, tuple)
            share, (model, witness) = budget.portion(1 / min(len(work) - index, GREED)), evidence
            if share.spent():
                break
            if id(evidence) not in shrunk:
                shrunk[id(evidence)] = evidence, minimise(model, checked, witness, share)
            found = shrunk[id(evidence)][1]
            if change and found.scenario != model.scenario:
                other = Examiner(found.scenario, policy if change == "fixes" else self._policies[0])
                expected = {"leaves": "violated", "undecided": "undecided"}.get(change, "holds")
                if _outcome(other, checked, budget).verdict != expected:
                    continue
            group.evidence = found

    def _examples(self, checked: Property, policy: Policy) -> list[Item]:
        items = []
        for (change, _), group in self._tallies[checked.name, policy.name].groups.items():
            found = group.evidence
            if isinstance(found, tuple):
                found = confirmed(found[0], checked, found[1], minimal=False)
            items.append(Item(change, group.scenarios, found))
        return sorted(items, key=lambda it: (CHANGES.index(it.change or "leaves"), -it.scenarios))

    def _summary(self, checked: Property, policy: Policy, seed: int | None) -> Result:
        tally = self._tallies[checked.name, policy.name]
        scope = f"every order of events in {counted(tally.searched[False], 'stored scenario')}"
        gap = None if tally.searched else "there was no scenario to search"
        if unfinished := tally.unfinished[False]:
            gap = f"{counted(unfinished, 'stored scenario')} not searched to the end"
        sampled = seed is not None and gap is None
        if seed is not None:
            scope += f" and {tally.searched[True]:,} random ones from seed {seed}"
            if tally.unfinished[True]:
                scope += f" ({tally.unfinished[True]:,} of these not to the end)"
        if tally.unmodelled:
            scope += f", but not in {tally.unmodelled:,} that {policy.release} does not model"
        return Result(
            property_name=checked.name,
            policy=policy,
            scope=scope,
            assumptions=tuple(tally.assumptions),
            states=tally.states,
            gap=gap or ("a sample proves nothing of other scenarios" if sampled else None),
            vacuous=min(map(str, tally.idle)) if tally.idle and all(tally.idle) else None,
            sampled=sampled,
            details={"modelled": bool(tally.searched) or not tally.unmodelled},
        )

    def _cell(self, result: Result, checked: Property) -> Cell:
        tally = self._tallies[checked.name, result.policy.name]
        items = self._examples(checked, result.policy)
        own = tuple(dict.fromkeys(item.example for item in items if item.change != "fixes"))
        changes = {change: tally.changes[change] for change in CHANGES if tally.changes[change]}
        doubtful = tally.doubtful or not result.states
        return Cell(evolve(result, counterexamples=own), changes, tuple(items), doubtful)


def _within(whole: Result, case: Scenario, checked: Property, budget: Budget) -> _Outcome:
    """One finding's scenario under the policy of a result on the whole input."""
    if whole.verdict != "violated":
        return _Outcome(whole.verdict)
    own = {(c.kind, c.code): c for c in whole.counterexamples if c.scenario == case}
    if own:
        return _Outcome("violated", own)
    return _outcome(Examiner(case, whole.policy), checked, budget)


def _outcome(examiner: Examiner, checked: Property, budget: Budget) -> _Outcome:
    try:
        found = examiner.examine(checked, budget)
    except PolicyError:
        raise
    except InputError:
        return _Outcome("undecided", modelled=False)
    evidence = {key: (found.model, witness) for key, witness in found.witnesses.items()}
    verdict: Verdict = "violated" if evidence else "undecided" if found.gap else "holds"
    return _Outcome(verdict, evidence, len(found.graph.states), found.vacuous)
