"""What the hunt for one property has found and covered so far."""

from attrs import Factory, define

from schedcheck._analyses.hunt.units import Counts, Settings, Violation, rank
from schedcheck._analyses.mechanism import Mechanism, mechanism
from schedcheck._analyses.result import Result
from schedcheck._base.text import counted
from schedcheck._findings.counterexample import Counterexample

_SCOPES = {
    "search": "up to {states:,} states in each of {drawn}",
    "walk": "a random run in each of {drawn}, and up to {states:,} states around it",
}


@define
class Tally:
    """`counts` are those of the first `units` units, which are done, and `extra` of any others.

    `held` has the best example of each mechanism. A `provisional` one comes from work that was cut
    short. `begun_by` is the version of schedcheck that began the hunt, if it is not this one.
    `withdrawn` has the saved findings that today's model does not show, each with the reason.
    """

    settings: Settings
    units: int = 0
    counts: Counts = Factory(Counts)
    extra: Counts = Factory(Counts)
    held: dict[Mechanism, Counterexample] = Factory(dict)
    provisional: set[Mechanism] = Factory(set)
    begun_by: str | None = None
    withdrawn: list[tuple[Counterexample, str]] = Factory(list)

    def wants(self, key: Mechanism, violation: Violation, *, cut_short: bool) -> bool:
        """Whether to shrink it: its mechanism is new, or it is better even before shrinking."""
        return self._is_better(key, violation.rank, cut_short=cut_short)

    def offer(self, found: Counterexample, *, cut_short: bool) -> None:
        """Keeps a shrunk example if it is better than the one that is held."""
        key = mechanism(found.kind, found.code)
        if self._is_better(key, self.rank(found), cut_short=cut_short):
            self.keep(found, provisional=cut_short)

    def _is_better(self, key: Mechanism, new: tuple[int, ...], *, cut_short: bool) -> bool:
        if key not in self.held:
            return True
        old = self.rank(self.held[key])
        # A rank starts with whether the loop is escapable. Size counts only between finished
        # examples, so that a hunt which is stopped and resumed ends as an undisturbed one does.
        if cut_short:
            return new[0] < old[0]
        return new[0] <= old[0] if key in self.provisional else new < old

    def keep(self, found: Counterexample, *, provisional: bool) -> None:
        key = mechanism(found.kind, found.code)
        self.held[key] = found
        (self.provisional.add if provisional else self.provisional.discard)(key)

    def rank(self, found: Counterexample) -> tuple[int, ...]:
        return rank(self.settings.scheduler, found.kind, found.scenario)

    def result(self, stopped: str) -> Result:
        """`stopped` says why the hunt ended early, if it did."""
        settings, total = self.settings, self.counts + self.extra
        drawn = counted(total.scenarios, "random scenario")
        gap = f"{counted(len(self.held), 'mechanism') if self.held else 'none'} found in {drawn}"
        if total.unfinished:
            gap += f", {total.unfinished:,} of them not searched to the end"
        if stopped:
            gap += f"; {stopped}"
        exercised = dict(sorted(total.exercised.items(), key=lambda pair: (-pair[1], pair[0])))
        notes = [f"{gap}."] * bool(self.held)
        if self.begun_by:
            notes.append(f"Begun by schedcheck {self.begun_by}, which may draw other scenarios.")
        notes += [f"The saved {found.id} is withdrawn. {why}" for found, why in self.withdrawn]
        notes.append(f"Scenarios that put the property to the test: {total.relevant:,}.")
        if exercised:
            listed = ", ".join(f"{name} ({count:,})" for name, count in exercised.items())
            notes.append(f"Exercised, in so many scenarios: {listed}.")
        scope = _SCOPES[settings.method].format(drawn=drawn, states=settings.states)
        scope += ", with one or two changes of configuration" * settings.changes
        if faults := settings.faults:
            scope += (
                f", with up to {counted(faults, 'failed write')} or restart{'s' * (faults > 1)}"
            )
        scope += "".join(f", with {kind}" for kind in settings.timed)
        return Result(
            property_name=settings.checked.name,
            policy=settings.policy,
            scope=f"{scope}, from seed {settings.seed}",
            assumptions=tuple(total.assumptions),
            states=total.states,
            counterexamples=tuple(
                sorted(self.held.values(), key=lambda found: (self.rank(found), found.id))
            ),
            gap=gap,
            vacuous=None if total.relevant or self.held else "nothing relevant happened in them",
            sampled=True,
            notes=tuple(notes),
            details={
                "seed": settings.seed,
                "method": settings.method,
                "units": self.units,
                "scenarios": total.scenarios,
                "relevant": total.relevant,
                "unfinished": total.unfinished,
                "exercised": exercised,
            },
        )
