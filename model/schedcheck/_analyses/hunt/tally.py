"""What the hunt for one property has found and covered so far."""

from attrs import Factory, define

from schedcheck._analyses.hunt.units import Coverage, Mechanism, Quarry, Sighting, mechanism, rank
from schedcheck._analyses.result import Result
from schedcheck._base.text import counted
from schedcheck._findings.counterexample import Counterexample

_SCOPES = {
    "search": "every order of events in each of {drawn}, up to {states:,} states each",
    "walk": "a random run in each of {drawn}, and up to {states:,} states around it",
}


@define
class Tally:
    """`coverage` is that of the first `units` units, and `extra` that of any others.

    A `provisional` example comes from work that a budget cut short.
    """

    quarry: Quarry
    units: int = 0
    coverage: Coverage = Factory(Coverage)
    extra: Coverage = Factory(Coverage)
    held: dict[Mechanism, Counterexample] = Factory(dict)
    provisional: set[Mechanism] = Factory(set)

    def wants(self, key: Mechanism, sighting: Sighting, *, cut_short: bool) -> bool:
        """A mechanism is shrunk again only for a sighting that is better before any shrinking."""
        held = self.held.get(key)
        if held is None or sighting.rank < self._rank(held):
            return True
        return key in self.provisional and not cut_short

    def keep(self, found: Counterexample, *, provisional: bool) -> None:
        key = mechanism(found.kind, found.code)
        self.held[key] = found
        (self.provisional.add if provisional else self.provisional.discard)(key)

    def _rank(self, found: Counterexample) -> tuple[int, ...]:
        return rank(self.quarry.scheduler, found.kind, found.scenario)

    def result(self, stopped: str | None) -> Result:
        quarry, total = self.quarry, self.coverage + self.extra
        drawn = counted(total.scenarios, "random scenario")
        gap = f"{counted(len(self.held), 'mechanism') if self.held else 'none'} found in {drawn}"
        if total.unfinished:
            gap += f", {total.unfinished:,} of them not searched to the end"
        if stopped:
            gap += f"; {stopped}"
        exercised = dict(sorted(total.exercised.items(), key=lambda pair: (-pair[1], pair[0])))
        notes = [f"{gap}."] * bool(self.held)
        notes.append(f"Scenarios that put the property to the test: {total.relevant:,}.")
        if exercised:
            listed = ", ".join(f"{name} ({count:,})" for name, count in exercised.items())
            notes.append(f"Exercised, in so many scenarios: {listed}.")
        scope = _SCOPES[quarry.method].format(drawn=drawn, states=quarry.states)
        return Result(
            property_name=quarry.checked.name,
            policy=quarry.policy,
            scope=f"{scope}, from seed {quarry.seed}",
            assumptions=tuple(total.assumptions),
            states=total.states,
            counterexamples=tuple(
                sorted(self.held.values(), key=lambda found: (self._rank(found), found.id))
            ),
            gap=gap,
            sampled=True,
            notes=tuple(notes),
            details={
                "seed": quarry.seed,
                "method": quarry.method,
                "units": self.units,
                "scenarios": total.scenarios,
                "relevant": total.relevant,
                "unfinished": total.unfinished,
                "exercised": exercised,
            },
        )
