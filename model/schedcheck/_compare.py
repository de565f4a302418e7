"""Policies against properties: what each fixes, leaves and breaks, judged scenario by scenario.

A violation under one policy is never set against a quiet search under another. Its scenario is
searched under both.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Literal

from attrs import evolve, field, frozen

from schedcheck._check import check_all
from schedcheck._counterexample import Counterexample, confirmed
from schedcheck._errors import InputError, PolicyError
from schedcheck._examine import Examiner, Signature
from schedcheck._minimise import Evidence
from schedcheck._result import Result, Verdict
from schedcheck._scheduler import Policy, Property, Scenario, scheduler_named
from schedcheck._story import counted
from schedcheck.search._budget import Budget

Change = Literal["breaks", "undecided", "leaves", "fixes"]
CHANGES: tuple[Change, ...] = ("breaks", "undecided", "leaves", "fixes")

# The share of the time in which each policy looks for its own violations.
FINDING = 0.55
# One scenario may take this many times its equal share of the time that is left.
GREED = 4

_Key = tuple[str, str]
"""The names of a policy and a property."""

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
    evidence: Mapping[Signature, Evidence] = field(factory=dict)
    states: int = 0
    vacuous: str | None = None
    modelled: bool = True


class Comparison:
    """The first policy is the reference for the others."""

    def __init__(self, policies: Sequence[Policy], properties: Sequence[Property]) -> None:
        self.policies, self.properties = policies, properties
        self._scheduler = scheduler_named(policies[0].system)
        self._outcomes: dict[_Key, dict[Scenario, _Outcome]] = {
            (policy.name, checked.name): {} for policy, checked in product(policies, properties)
        }
        self._examples: dict[tuple[_Key, Scenario, Signature], Counterexample] = {}
        self._found: dict[tuple[_Key, Scenario], list[Signature]] = {}

    def on_manifests(self, scenario: Scenario, budget: Budget) -> list[Cell]:
        """The verdicts are those of `check`. Each finding is then searched under the others."""
        finding, own = budget.portion(1 - (1 - FINDING) / 2), {}
        for index, policy in enumerate(self.policies):
            share = finding.portion(1 / (len(self.policies) - index))
            for result in self._checked(scenario, policy, share):
                own[policy.name, result.property_name] = result
        if all(result.details.get("modelled") is False for result in own.values()):
            raise InputError(str(next(iter(own.values())).gap))
        for index, checked in enumerate(self.properties):
            results = [own[policy.name, checked.name] for policy in self.policies]
            cases = self._learn(found for each in results for found in each.counterexamples)
            violated = [each.policy for each in results if each.verdict == "violated"]
            share = budget.portion(1 / (len(self.properties) - index))
            self._search(cases, violated, [checked], share)
            for result in results:
                # What is known of the whole input is known of each finding in it.
                if result.verdict != "violated":
                    outcomes = dict.fromkeys(cases, _Outcome(result.verdict))
                    self._outcomes[result.policy.name, checked.name] = outcomes
        cells = []
        for checked, policy in product(self.properties, self.policies):
            result, reference = (
                own[each.name, checked.name] for each in (policy, self.policies[0])
            )
            cell = self._cell(result, checked)
            unsure = result.verdict == "undecided" and reference.verdict != "violated"
            doubtful = cell.doubtful or (unsure and result is not reference)
            cells.append(evolve(cell, doubtful=doubtful))
        return cells

    def on_stored(
        self, stored: Iterable[Scenario], hunts: Iterable[Result], budget: Budget
    ) -> list[Cell]:
        """Every scenario, stored or from a hunt, is searched under every policy and property."""
        stored, hunted = list(dict.fromkeys(stored)), {_key(each): each for each in hunts}
        fresh = self._learn(found for each in hunted.values() for found in each.counterexamples)
        cases = list(dict.fromkeys((*stored, *fresh)))
        self._search(cases, self.policies, self.properties, budget)
        source = counted(len(stored), "stored scenario")
        if len(cases) > len(stored):
            source += f" and {len(cases) - len(stored):,} in which a hunt found a violation"
        cells = []
        for checked, policy in product(self.properties, self.policies):
            result = self._summary(policy, checked, source, hunted.get((policy.name, checked.name)))
            cells.append(self._cell(result, checked))
        return cells

    def _checked(self, scenario: Scenario, policy: Policy, budget: Budget) -> list[Result]:
        try:
            return check_all(scenario, policy, self.properties, budget, keep_configuration=True)
        except PolicyError:
            raise
        except InputError as error:
            refused = Result(property_name="", policy=policy, scope="nothing", gap=str(error))
            return [
                evolve(refused, property_name=each.name, details={"modelled": False})
                for each in self.properties
            ]

    def _learn(self, counterexamples: Iterable[Counterexample]) -> list[Scenario]:
        scenarios = []
        for found in counterexamples:
            key, signature = (found.policy.name, found._finding.property), (found.kind, found.cause)
            self._examples[key, found.scenario, signature] = found
            self._found.setdefault((key, found.scenario), []).append(signature)
            scenarios.append(found.scenario)
        return list(dict.fromkeys(scenarios))

    def _search(
        self,
        cases: Sequence[Scenario],
        policies: Sequence[Policy],
        properties: Sequence[Property],
        budget: Budget,
    ) -> None:
        work = list(product(sorted(cases, key=self._scheduler.size), policies))
        for index, (scenario, policy) in enumerate(work):
            left = len(work) - index
            share = budget.portion(min(GREED, left / 2 + 0.5) / left)
            examiner = Examiner(scenario, policy)
            for checked in properties:
                outcome = _outcome(examiner, checked, share)
                self._outcomes[policy.name, checked.name][scenario] = outcome

    def _summary(
        self, policy: Policy, checked: Property, source: str, hunt: Result | None
    ) -> Result:
        outcomes = self._outcomes[policy.name, checked.name]
        searched = {case: each for case, each in outcomes.items() if each.modelled}
        scope = f"every order of events in {source}"
        if len(searched) < len(outcomes):
            scope += (
                f", except {len(outcomes) - len(searched):,} that {policy.release} does not model"
            )
        gap = None if searched else f"no scenario is modelled for {policy.release}"
        if unfinished := sum(each.verdict == "undecided" for each in searched.values()):
            gap = f"{counted(unfinished, 'scenario')} not searched to the end"
        assumed = (each for case in searched for each in self._scheduler.assumptions(case, policy))
        idle = [each.vacuous for each in searched.values()]
        return Result(
            property_name=checked.name,
            policy=policy,
            scope=scope + (f", and {hunt.scope}" if hunt else ""),
            assumptions=tuple(dict.fromkeys((*assumed, *(hunt.assumptions if hunt else ())))),
            states=sum(each.states for each in outcomes.values()) + (hunt.states if hunt else 0),
            gap=gap or (hunt.gap if hunt else None),
            vacuous=idle[0] if idle and all(idle) else None,
            sampled=hunt is not None and gap is None,
            details={"modelled": bool(searched)},
        )

    def _cell(self, result: Result, checked: Property) -> Cell:
        mine, reference = _key(result), (self.policies[0].name, checked.name)
        counts = dict.fromkeys(CHANGES, 0)
        groups: dict[tuple[Change | None, _Key, Signature], list[Scenario]] = {}
        doubtful = False
        for case, outcome in self._outcomes[mine].items():
            before, after = self._verdict(reference, case), self._verdict(mine, case)
            if not outcome.modelled:
                continue
            change = None if mine == reference else _CHANGES.get((before, after))
            if change:
                counts[change] += 1
                doubtful |= change == "undecided" and before != "violated"
            whose = reference if change == "fixes" else mine
            for signature in self._signatures(whose, case):
                groups.setdefault((change, whose, signature), []).append(case)
        items = [
            Item(change, len(cases), self._example(whose, checked, cases, signature))
            for (change, whose, signature), cases in groups.items()
        ]
        items.sort(key=lambda item: CHANGES.index(item.change or "leaves"))
        own = tuple(dict.fromkeys(item.example for item in items if item.change != "fixes"))
        changes = {change: count for change, count in counts.items() if count}
        return Cell(evolve(result, counterexamples=own), changes, tuple(items), doubtful)

    def _signatures(self, key: _Key, case: Scenario) -> list[Signature]:
        """A finding stands even if there was no time to search its scenario again."""
        outcome = self._outcomes[key][case]
        return list(outcome.evidence) or self._found.get((key, case), [])

    def _verdict(self, key: _Key, case: Scenario) -> Verdict:
        return "violated" if self._signatures(key, case) else self._outcomes[key][case].verdict

    def _example(
        self, key: _Key, checked: Property, cases: Sequence[Scenario], signature: Signature
    ) -> Counterexample:
        """A shrunk one if there is one. Shrinking another could take it out of its class."""
        case = next((each for each in cases if (key, each, signature) in self._examples), cases[0])
        if (key, case, signature) not in self._examples:
            model, witness = self._outcomes[key][case].evidence[signature]
            self._examples[key, case, signature] = confirmed(model, checked, witness, minimal=False)
        return self._examples[key, case, signature]


def _key(result: Result) -> _Key:
    return result.policy.name, result.property_name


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
