"""Searching one case for every size and priority, and telling the causes of what turns up.

The search is that of `prove`. It says at which sizes a property is violated, but a cause, and so a
severity, is told from a run on plain numbers.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, get_args

from attrs import Factory, evolve, frozen
from boltons.iterutils import unique_iter

from schedcheck._analyses.prove.proof import EXACT_SHARES, SMALL_AMOUNTS
from schedcheck._analyses.survey import ViolatingRun
from schedcheck._findings.examine import Examination, Examiner, Signature
from schedcheck._findings.replay import record
from schedcheck._search.budget import Budget
from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.regions import Space
from schedcheck._symbolic.sweep import Findings, Memo, Sweep
from schedcheck._symbolic.terms import Atom, Point
from schedcheck._symbolic.tracked import NotLinear
from schedcheck.plugin import Case, Plan, Policy, Property, Scenario, Severity, scheduler_named
from schedcheck.plugin._property import cause_coded

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
# Past this many questions to z3, a case counts as searched for some sizes only. With more than
# so many parameters it would nearly always get there, so none is asked.
QUESTIONS, MOST_PARAMETERS = 1_500, 6
# For each kind of violation: the points whose causes are told, and how many may be told as long
# as a worse cause could be among the rest. A thorough search tells that many in any event.
POINTS, MOST_POINTS = 6, 30
STATES_PER_SCENARIO = 500_000
# What each thing that a search does counts for. A million is about a second of one core.
_WORK_PER = {
    "search": 5_000,
    "run": 4,
    "comparison": 20,
    "atom": 2,
    "step": 20,
    "state": 70,
    "question": 450,
}


def at_least(severity: Severity, threshold: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(threshold)


@frozen
class Example:
    """A violation in `scenario`. Its `run` has only the workloads that take part."""

    property_name: str
    signature: Signature
    severity: Severity
    scenario: Scenario
    run: ViolatingRun

    @property
    def code(self) -> str:
        return self.signature[1]

    @property
    def busy(self) -> Scenario:
        return self.run.scenario

    def moved_to(self, scenario: Scenario) -> "Example":
        """Its steps in another scenario, where they may or may not be possible."""
        return evolve(self, scenario=scenario, run=evolve(self.run, scenario=scenario))


@frozen
class Outcome:
    """`work` counts what the search did, so it is the same on every machine.

    `gaps` and `states` are by property, and `exercised` names those that were put to the test.
    `stopped_by` is a gap that another machine might not have: a spent budget, or a lost worker.
    """

    examples: tuple[Example, ...]
    gaps: dict[str, str]
    exercised: frozenset[str] = frozenset()
    states: dict[str, int] = Factory(dict)
    every_size: bool = False
    assumptions: tuple[str, ...] = ()
    work: int = 0
    stopped_by: str | None = None


def _work(**counts: int) -> int:
    return _WORK_PER["search"] + sum(_WORK_PER[name] * count for name, count in counts.items())


class _Plain:
    """Searches scenarios on plain numbers, and gathers their violations."""

    def __init__(self, policy: Policy, budget: Budget) -> None:
        self._policy, self._budget = policy, budget.capped(STATES_PER_SCENARIO)
        self._examiners: dict[Scenario, Examiner] = {}
        self.examples: dict[Hashable, Example] = {}
        self.states = 0

    def examine(self, scenario: Scenario, checked: Property) -> Examination:
        examiner = self._examiners.setdefault(scenario, Examiner(scenario, self._policy))
        found = examiner.examine(checked, self._budget)
        self.states += len(found.graph.states)
        scheduler = scheduler_named(self._policy.system)
        for signature, witness in found.witnesses.items():
            busy = scheduler.tidy(scenario, witness.trace, rename=False)
            way = checked.name, signature, witness.fault.subjects, scheduler.size(busy)[0]
            if way not in self.examples:
                severity = cause_coded(checked, signature[1]).severity
                run = ViolatingRun(busy, *record(found.model, witness.trace))
                self.examples[way] = Example(checked.name, signature, severity, scenario, run)
        return found

    def has_the_worst(self, checked: Property) -> bool:
        """Whether a violation of the property has been found that is as severe as any can be."""
        worst = min((each.severity for each in checked.causes), key=SEVERITIES.index)
        own = (each for each in self.examples.values() if each.property_name == checked.name)
        return any(each.severity == worst for each in own)


def search_scenario(
    scenario: Scenario, policy: Policy, properties: Sequence[Property], budget: Budget
) -> Outcome:
    plain = _Plain(policy, budget)
    found = {each.name: plain.examine(scenario, each) for each in properties}
    return Outcome(
        tuple(plain.examples.values()),
        gaps={name: each.gap for name, each in found.items() if each.gap},
        exercised=frozenset(name for name, each in found.items() if not each.vacuous),
        states={name: len(each.graph.states) for name, each in found.items()},
        work=_work(state=plain.states),
    )


def search_again(example: Example, policy: Policy, checked: Property, budget: Budget) -> Outcome:
    """The example itself if its steps still show it, which is cheap to see, or else a search."""
    if example.run.evidence(policy, checked, example.signature):
        return Outcome((example,), {}, work=_work())
    return search_scenario(example.busy, policy, [checked], budget)


def _swept(
    case: Case, policy: Policy, properties: Sequence[Property], effort: Effort, *, linear: bool
) -> Sweep:
    space = Space(
        case.parameters,
        effort,
        enumerate_all=not linear,
        ascending=case.ascending(),
        starts=case.starts(),
        questions=QUESTIONS if len(case.parameters) <= MOST_PARAMETERS else 0,
    )

    def build(values: Sequence[Any], memo: Memo) -> list[Plan]:
        amount: Callable[[Any], Any] = space.tracker.arithmetic.constant
        model = case.model(values, amount if values is space.numbers else int, policy, memo)
        return [each.plan(model) for each in properties]

    sweep = Sweep(space, build, len(properties), keep=True)
    try:
        sweep.run()
    finally:
        space.close()
    return sweep


def _suspects(
    checked: Property, findings: Findings, atoms: Sequence[Atom]
) -> Iterator[tuple[bool, Iterator[Point]]]:
    """For each kind of violation: whether its cause is known, and points with different runs.

    The ways in which it comes about take turns. With a known cause, each gets one.
    """
    kinds: dict[tuple[str, str], list[Iterator[Point]]] = {}
    for (fault, _), batches in findings.points.items():
        kinds.setdefault((fault.kind, fault.cause), []).append(chain(*batches))
    for (kind, cause), ways in kinds.items():
        known = bool(cause) or any(each.kind == kind for each in checked.causes)
        turns = islice(zip_longest(*ways), 1 if known else None)
        points = filter(None, chain.from_iterable(turns))
        yield known, unique_iter(points, lambda at: tuple(each.holds(at) for each in atoms))


def search_case(
    case: Case, policy: Policy, properties: Sequence[Property], budget: Budget, *, thorough: bool
) -> Outcome:
    """Shares that are rounded are not linear, so with those only the case's starts are covered."""
    effort = Effort(None, budget)
    sweep = _swept(case, policy, properties, effort, linear=True)
    if isinstance(sweep.stop, NotLinear):
        sweep = _swept(case, policy, properties, effort, linear=False)
    space, plain, gaps = sweep.space, _Plain(policy, budget), {}
    every_size = not space.cut_short
    by_name = {each.name: found for each, found in zip(properties, sweep.findings, strict=True)}
    for checked in properties:
        gap = str(sweep.stop) if sweep.stop else by_name[checked.name].gap
        for known, points in _suspects(checked, by_name[checked.name], space.atoms):
            shown = False
            for told, point in enumerate(points):
                settled = known or plain.has_the_worst(checked)
                if told >= (MOST_POINTS if thorough or (every_size and not settled) else POINTS):
                    every_size = every_size and settled
                    break
                shown |= any(plain.examine(s, checked).witnesses for s in case.scenarios(point))
            if not shown:
                gap = gap or "a violation was indicated, but not found again on plain numbers"
        if gap := budget.spent() or gap:
            gaps[checked.name] = gap
    arithmetic = space.tracker.arithmetic
    return Outcome(
        tuple(plain.examples.values()),
        gaps,
        exercised=frozenset(name for name, each in by_name.items() if each.exercised),
        states={name: each.states for name, each in by_name.items()},
        every_size=every_size,
        assumptions=(
            *[SMALL_AMOUNTS] * arithmetic.divided_alike,
            *[EXACT_SHARES] * arithmetic.divided_unalike,
        ),
        work=_work(
            run=space.tracker.runs,
            comparison=space.tracker.asked,
            step=effort.steps,
            state=plain.states,
            question=space.questions,
            atom=space.evaluations,
        ),
    )
