"""Which releases violate a property in one scenario, and which upstream changes decide that."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache

from attrs import evolve

from schedcheck._analyses.mechanism import GRADES, Mechanism, mechanism
from schedcheck._analyses.search import Search
from schedcheck._base.errors import InputError, NotApplicable, PolicyError
from schedcheck._findings.affected import Affected, Outcome, Status, Turn
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.examine import Examiner, Signature
from schedcheck._findings.recording import RecordedStep
from schedcheck._findings.replay import record, witnesses_along
from schedcheck._search.budget import UNLIMITED, Abandoned, Budget, StatesOnly
from schedcheck._search.goals import ungraded
from schedcheck._search.graph import Progress
from schedcheck.plugin import Model, Policy, Property, Reading, Scenario, Scheduler, UpstreamChange
from schedcheck.plugin._property import signature_of
from schedcheck.plugin._release_names import in_ranges, nearest_release

# For a page: the most states in one search, and in all of them.
STATES_PER_SEARCH, STATES = 20_000, 100_000
# One search may take this many times its equal share of the time, as most need far less.
MOST_SHARES = 4

Run = tuple[tuple[RecordedStep, ...], int | None]
"""Steps, and where their loop starts."""

_DECIDED: Collection[Status] = ("same", "other", "holds")


class Bisection:
    """Searches one property under many releases.

    With a `run`, the scenario is searched with just the workloads that it has, and a violation is
    the `same` if it has a mechanism that is `sought`. Without one it is searched as
    by `check`, and every violation is the same. `states` limits all the searches together.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        checked: Property,
        budget: Budget,
        *,
        run: Run | None = None,
        sought: Collection[Mechanism] = (),
        states: int | None = None,
    ) -> None:
        self._scheduler, self._checked, self._budget = scheduler, checked, budget
        self._sought, self._states_left = sought, states
        # Runs that showed the finding. The next release mostly takes the latest, which is far
        # cheaper to see than to search for.
        self._runs = [run] if run else []
        self._is_whole = run is not None
        self._known: dict[tuple[Scenario, Policy], Outcome] = {}

    def over_releases(
        self, reading_for: Callable[[str], Reading], progress: Progress = lambda done: None
    ) -> Affected:
        """`reading_for` gives the scenario as a release reads it, or raises `InputError`."""
        scheduler, groups = self._scheduler, self._scheduler.alike_releases()
        outcomes: dict[str, Outcome] = {}
        readings: dict[str, Reading] = {}
        lacking: dict[str, list[str]] = {}
        for done, group in enumerate(reversed(groups)):
            policy, share = scheduler.releases[group[-1]], MOST_SHARES / (len(groups) - done + 1)
            for tag in group:
                try:
                    readings[tag] = reading_for(tag)
                except InputError as error:
                    outcomes[tag] = Outcome("not modelled", why=str(error))
                    continue
                outcomes[tag] = self.outcome(readings[tag].scenario, policy, min(share, 1))
                for gate in scheduler.carried_to(readings[tag].scenario, policy)[1]:
                    lacking.setdefault(gate, []).append(tag)
            progress(done + 1)
        outcomes = {tag: outcomes[tag] for tag in scheduler.releases}
        notes = tuple(
            f"Searched without the feature gate {gate} where there is none: "
            f"{in_ranges(tags, outcomes)}."
            for gate, tags in lacking.items()
        )
        return Affected(outcomes, self._turns(outcomes, readings), notes)

    def outcome(self, scenario: Scenario, policy: Policy, share: float = 1) -> Outcome:
        """The search may take this `share` of the time that is left."""
        if (scenario, policy) not in self._known:
            carried, _ = self._scheduler.carried_to(scenario, policy)
            try:
                found = self._replayed(carried, policy) or self._searched(carried, policy, share)
            except InputError as error:
                if isinstance(error, PolicyError) and not isinstance(error, NotApplicable):
                    raise
                found = Outcome("not modelled", why=str(error))
            self._known[scenario, policy] = found
        return self._known[scenario, policy]

    def _violation(self, signatures: Collection[Signature]) -> Outcome:
        is_same = not self._sought or any(mechanism(*each) in self._sought for each in signatures)
        codes = tuple(sorted({code for _, code in signatures}))
        return Outcome("same" if is_same else "other", codes)

    def _replayed(self, scenario: Scenario, policy: Policy) -> Outcome | None:
        if not self._runs:
            return None
        model = self._scheduler.model(scenario, policy, reduced=False)
        for run in dict.fromkeys((self._runs[-1], self._runs[0])):
            signatures = _signatures_along(model, self._checked, run)
            if signatures and (found := self._violation(signatures)).status == "same":
                return found
        return None

    def _searched(self, scenario: Scenario, policy: Policy, share: float) -> Outcome:
        budget = self._budget.portion(share)
        if not self._is_whole:
            (summary,) = Search(policy).run(scenario, [self._checked], budget)
            return self._judged(summary.evidence, summary.gap, summary.scope)
        if self._states_left is not None:
            budget = budget.capped(max(self._states_left, 1))
        found = Examiner(scenario, policy).examine(self._checked, budget)
        if self._states_left is not None:
            self._states_left -= len(found.graph.states)
        for signature, witness in found.witnesses.items():
            if self._violation([signature]).status == "same":
                self._runs.append(record(found.model, witness.trace))
                break
        return self._judged(found.witnesses, found.gap, self._scheduler.scope(scenario))

    def _judged(self, signatures: Collection[Signature], gap: str | None, scope: str) -> Outcome:
        if signatures:
            return evolve(self._violation(signatures), why=gap or "")
        return Outcome("undecided", why=gap) if gap else Outcome("holds", scope=scope)

    def _turns(
        self, outcomes: Mapping[str, Outcome], readings: Mapping[str, Reading]
    ) -> tuple[Turn, ...]:
        firsts: dict[Turn, list[str]] = {}
        for tag, parent in parents(self._scheduler).items():
            before, after = _settled(outcomes[parent]), _settled(outcomes[tag])
            if before and after and before != after:
                changes = self._responsible(parent, tag, readings, after)
                firsts.setdefault(Turn(before, after, changes, ()), []).append(tag)
        return tuple(evolve(turn, releases=tuple(tags)) for turn, tags in firsts.items())

    def _responsible(
        self, parent: str, tag: str, readings: Mapping[str, Reading], status: Status
    ) -> tuple[UpstreamChange, ...]:
        """Takes the changes between two tags back, the latest first, until the status differs."""
        scheduler, scenario = self._scheduler, readings[tag].scenario
        had, has = scheduler.changes_in(parent), scheduler.changes_in(tag)
        added = [each for each in has if each not in had]
        if (
            scenario != readings[parent].scenario
            and self.outcome(scenario, scheduler.releases[parent], 0.5).status == status
        ):
            consulted = readings[parent].consulted | readings[tag].consulted
            return tuple(each for each in added if each.pull in consulted)
        left = [each for each in added if not each.reads_manifests]
        if dropped := tuple(each for each in had if each not in has):
            kept = _settled(self.outcome(scenario, scheduler.part_way(parent, left), 0.5))
            if kept != status:
                return dropped if kept else (*dropped, *left)
        while len(left) > 1:
            without = scheduler.part_way(parent, left[:-1])
            now = _settled(self.outcome(scenario, without, 0.5))
            if now != status:
                return tuple(left[-1:] if now else left)
            left.pop()
        return tuple(left)


def _settled(outcome: Outcome) -> Status | None:
    """An unfinished search that found only other causes does not rule out the finding's own."""
    is_open = outcome.status == "other" and outcome.why
    return outcome.status if outcome.status in _DECIDED and not is_open else None


@cache
def parents(scheduler: Scheduler) -> dict[str, str]:
    """For each release, the last earlier one whose changes it all has.

    Fixes are backported, so that of a minor's first release is seldom the one listed before it.
    """
    tags = [tag for tag in scheduler.releases if nearest_release(scheduler, tag)]
    # A change that was made to one branch alone says nothing of where the next was cut.
    lasting = frozenset(scheduler.changes_in(scheduler.default_release))
    has = {tag: lasting.intersection(scheduler.changes_in(tag)) for tag in tags}
    return {
        tag: next((each for each in reversed(tags[:index]) if has[each] <= has[tag]), tags[0])
        for index, tag in enumerate(tags)
        if index
    }


def mechanisms_of(
    scheduler: Scheduler, scenario: Scenario, policy: Policy, checked: Property, run: Run
) -> set[Mechanism]:
    """What a run shows under a policy. Nothing if it is not one of its runs."""
    model = scheduler.model(scenario, policy, reduced=False)
    return {mechanism(*each) for each in _signatures_along(model, checked, run)}


def _signatures_along(model: Model, checked: Property, run: Run) -> set[Signature]:
    """A loop may be given with both grades, if its cause is the same. Grading it is a search."""
    plan, signatures = checked.plan(model), set()
    goals, graded = ungraded(plan.goals)
    for each in witnesses_along(model, evolve(plan, goals=goals), *run):
        kinds = GRADES if each.fault in graded else (each.fault.kind,)
        readings = (evolve(each, fault=evolve(each.fault, kind=kind)) for kind in kinds)
        possible = {signature_of(checked, model, reading) for reading in readings}
        if len({code for _, code in possible}) > 1:
            return {signature_of(checked, model, w) for w in witnesses_along(model, plan, *run)}
        signatures |= possible
    return signatures


def narrowed(shown: Iterable[Mechanism], stated: Mechanism) -> set[Mechanism]:
    """A file's own mechanism, unless its run shows only others, as when causes were renamed."""
    shown = set(shown)
    return {stated} if stated in shown or not shown else shown


def _of_finding(found: Counterexample, checked: Property, limits: Budget) -> Bisection:
    scheduler, run = found._scheduler, (found._steps, found.loop_start)
    shown = mechanisms_of(scheduler, found.scenario, found.policy, checked, run)
    sought = narrowed(shown, mechanism(found.kind, found.code))
    return Bisection(scheduler, checked, limits, run=run, sought=sought, states=STATES)


def affected(
    found: Counterexample, checked: Property | None = None, budget: Budget = UNLIMITED
) -> Affected | None:
    """The releases that have a finding. Only states are counted, so the answer never varies.

    None for a finding under a policy of the user's, if its property is not at hand, or if the
    `budget` ran out.
    """
    found, checked = found._as_stored, checked or found._property
    if checked is None or found.policy.name != found.policy.release or budget.spent():
        return None
    limits = StatesOnly(STATES_PER_SEARCH, outer=budget)
    try:
        # Most releases need only a replay, which does not look at the budget itself.
        return _of_finding(found, checked, limits).over_releases(
            lambda tag: Reading(found.scenario), lambda done: limits.spent()
        )
    except Abandoned:
        return None
