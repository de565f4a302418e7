"""The smallest changes of settings that remove a finding, each checked by exhaustive search."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from attrs import evolve, frozen

from schedcheck._base.errors import InputError, NotApplicable
from schedcheck._base.text import counted
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.examine import Examiner, Signature
from schedcheck._findings.replay import witnesses_along
from schedcheck._search.budget import UNLIMITED, Abandoned, Budget, StatesOnly
from schedcheck.plugin import Adjustment, Finding, Property, Remediable, Scenario
from schedcheck.plugin._property import cause_coded, signature_of

STATES_PER_CHANGE = 20_000
STATES = 40_000
# Building a model and replaying a run on it costs about as much as this many states.
STATES_PER_MODEL = 100
MOST_SUGGESTED = 3


@frozen
class Remedy:
    """Changes under which the finding is gone. `others` label the violations that are left."""

    adjustments: tuple[Adjustment, ...]
    others: tuple[str, ...]
    states: int
    vacuous: str | None

    def apply(self, scenario: Scenario) -> Scenario:
        return _applied(self.adjustments, scenario)

    def widenings(self, scenario: Scenario) -> "list[Remedy]":
        """Itself, and the same changes made everywhere if the scenario has room for more."""
        wide = evolve(self, adjustments=tuple(a.everywhere or a for a in self.adjustments))
        return [self] if wide.apply(scenario) == self.apply(scenario) else [self, wide]

    @property
    def order(self) -> str:
        return ", and ".join(each.text for each in self.adjustments)

    @property
    def text(self) -> str:
        return self.order[0].upper() + self.order[1:]


@frozen
class Advice:
    """The remedies for one finding, the best first, and what is known of the changes left out.

    It is `cut_short` if time or memory ran out, or if the property is not at hand. Otherwise it
    depends on the finding alone.
    """

    property_name: str
    remedies: tuple[Remedy, ...]
    remarks: tuple[str, ...]
    cut_short: bool = False

    def attached_to(self, found: Counterexample) -> Counterexample:
        """The finding with these sentences for its page, unless they are cut short."""
        if self.cut_short:
            return found
        whole = sorted((r for r in self.remedies if not r.others), key=lambda r: bool(r.vacuous))
        changes = (f"{r.text}, so that {r.vacuous}" if r.vacuous else r.text for r in whole)
        return evolve(found, remedies=self.sentences(), removed_by=tuple(changes))

    def sentences(self) -> tuple[str, ...]:
        return (*map(self._sentence, self.remedies), *self.remarks)

    def _sentence(self, remedy: Remedy) -> str:
        searched = f"all {counted(remedy.states, 'state')} searched"
        if not remedy.others:
            because = f", because {remedy.vacuous}" if remedy.vacuous else ""
            verdict = f"{self.property_name} then holds for these workloads{because}"
            return f"{remedy.text}: {verdict} ({searched})."
        labels = "; ".join(remedy.others)
        return (
            f"{remedy.text}: this finding goes ({searched}), "
            f"but {self.property_name} is still violated in another way ({labels})."
        )


def _applied(adjustments: Iterable[Adjustment], scenario: Scenario) -> Scenario:
    for each in adjustments:
        scenario = each.apply(scenario)
    return scenario


def _signature(found: Counterexample, checked: Property) -> Signature:
    """The kind and code to get rid of. For a code that is unknown here, what the run shows now."""
    stored, model = (found.kind, found.code), found._model
    if any(each.code == found.code for each in checked.causes):
        return stored
    run = witnesses_along(model, checked.plan(model), found._steps, found.loop_start)
    shown = (signature_of(checked, model, each) for each in run)
    return min(shown, key=lambda each: (each != stored, each[0] != found.kind), default=stored)


class _Trials:
    """Tries changes of settings on one finding, until `STATES` have been searched in all."""

    def __init__(self, found: Counterexample, checked: Property, budget: Budget) -> None:
        self._found, self._checked, self._signature = found, checked, _signature(found, checked)
        self._budget = StatesOnly(STATES_PER_CHANGE, outer=budget)
        self.cut_short = False
        self._left = STATES
        self._seen = {found.scenario}
        self.unsettled = 0
        self.useless: list[Adjustment] = []

    def remedy(self, adjustments: Sequence[Adjustment]) -> Remedy | None:
        """None unless a whole search shows that the changes remove the finding."""
        if not self.cut_short:
            try:
                self._budget.spent()
                return self._tried(adjustments)
            except NotApplicable:
                return None
            except Abandoned:
                self.cut_short = True
        self.unsettled += 1
        return None

    def _tried(self, adjustments: Sequence[Adjustment]) -> Remedy | None:
        found, checked, signature = self._found, self._checked, self._signature
        always = len(adjustments) == 1 and adjustments[0].gate
        if self._left <= 0 and not always:
            self.unsettled += 1
            return None
        scenario = _applied(adjustments, found.scenario)
        if scenario in self._seen:
            return None
        self._seen.add(scenario)
        try:
            model = found._scheduler.model(scenario, found.policy, reduced=False)
        except InputError:
            return None
        self._left -= STATES_PER_MODEL
        # Most changes leave the very same run possible, which is far cheaper to see.
        run = witnesses_along(model, checked.plan(model), found._steps, found.loop_start)
        if not any(signature_of(checked, model, each) == signature for each in run):
            examiner = Examiner(scenario, found.policy)
            result = examiner.examine(checked, self._budget)
            self._left -= len(result.graph.states)
            if signature not in result.witnesses:
                if result.gap:
                    self.unsettled += 1
                    return None
                states = len(result.graph.states)
                others = tuple(
                    Finding(checked.name, kind, cause_coded(checked, code), ()).label
                    for kind, code in result.witnesses
                )
                return Remedy(tuple(adjustments), others, states, result.vacuous)
        if always:
            self.useless.append(adjustments[0])
        return None


def _pairs(adjustments: Sequence[Adjustment]) -> Iterator[tuple[Adjustment, Adjustment]]:
    pairs = (pair for pair in combinations(adjustments, 2) if pair[0].setting != pair[1].setting)
    return iter(sorted(pairs, key=lambda pair: pair[0].cost + pair[1].cost))


def advise(
    found: Counterexample, checked: Property | None = None, budget: Budget = UNLIMITED
) -> Advice:
    """Tries each change of one setting, and then pairs. `checked` defaults to the finding's own."""
    found = found._as_stored
    scheduler, name = found._scheduler, found._finding.property
    checked = checked or found._property
    if checked is None or not isinstance(scheduler, Remediable):
        return Advice(name, (), (), cut_short=isinstance(scheduler, Remediable))
    singles = sorted(scheduler.adjustments(found.scenario, found.policy), key=lambda a: a.cost)
    trials = _Trials(found, checked, budget)
    whole: list[Remedy] = []
    partial: list[Remedy] = []
    for each in singles:
        settings = [r.adjustments[0].setting for r in whole if not r.adjustments[0].gate]
        wanted = len(settings) < MOST_SUGGESTED and each.setting not in settings
        if (wanted or each.gate) and (remedy := trials.remedy([each])):
            (partial if remedy.others else whole).append(remedy)
    remarks, stop = [], (trials.cut_short and budget.stopped_by()) or ""
    if not whole:
        unsettled = trials.unsettled
        for pair in _pairs(singles):
            if (remedy := trials.remedy(pair)) and not remedy.others:
                whole.append(remedy)
                break
        else:
            what = f"makes {name} hold" if partial else "removes it"
            remarks.append(
                f"No change of one or two settings or modelled gates {what}."
                if not trials.unsettled
                else f"No change was found that {what}; {stop} with {trials.unsettled} untried."
                if stop
                else f"No change of one setting or modelled gate {what}; some pairs are undecided."
                if not unsettled
                else f"No change was found that {what}; a budget left {unsettled} undecided."
            )
    if trials.useless:
        gates = ", ".join(each.setting for each in trials.useless)
        remarks.append(f"It stays if one of these gates is switched: {gates}.")
    needed = not whole or len(whole[0].adjustments) > 1
    partial = [r for n, r in enumerate(partial) if r.adjustments[0].gate or needed > n]
    return Advice(name, (*whole, *partial), tuple(remarks), trials.cut_short)


def remedies(counterexample: Counterexample) -> tuple[str, ...]:
    """Sentences, the least invasive change first. Empty if the scheduler has no settings to try.

    Only states are counted, so the same finding always gets the same sentences.
    """
    return advise(counterexample).sentences()
