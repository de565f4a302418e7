"""One self-contained page that steps through a counterexample."""

from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve, frozen

from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.replay import Divergence, Replay
from schedcheck._reports.facts import facts
from schedcheck._reports.text import render
from schedcheck._reports.timeline import Lane, lanes
from schedcheck.plugin import Gauge, Holder, Policy, Story


class Bar(NamedTuple):
    """Widths are percentages of the most that any step shows of this resource."""

    gauge: Gauge
    before: Gauge
    quota: float
    used: float


class Branch(NamedTuple):
    holder: Holder
    before: Holder
    bars: tuple[Bar, ...]
    children: tuple["Branch", ...]


@frozen
class Side:
    """A run under one policy, with the tree of holders after each step."""

    name: str
    story: Story
    lanes: tuple[Lane, ...]
    trees: tuple[tuple[Branch, ...], ...]


def _trees(story: Story) -> Iterator[tuple[Branch, ...]]:
    scales: dict[str, float] = {}
    for gauge in (g for scene in story.scenes for each in scene.holders for g in each.gauges):
        scales[gauge.resource] = max(scales.get(gauge.resource, 0), gauge.used, gauge.quota)

    def bar(gauge: Gauge, before: Gauge) -> Bar:
        scale = (scales[gauge.resource] or 1) / 100
        return Bar(gauge, before, round(gauge.quota / scale, 1), round(gauge.used / scale, 1))

    def branches(pairs: list[tuple[Holder, Holder]], parent: str | None) -> tuple[Branch, ...]:
        return tuple(
            Branch(now, old, tuple(map(bar, now.gauges, old.gauges)), branches(pairs, now.name))
            for now, old in pairs
            if now.parent == parent
        )

    for scene, before in zip(story.scenes, (story.scenes[0], *story.scenes), strict=False):
        yield branches(list(zip(scene.holders, before.holders, strict=True)), None)


def _side(name: str, story: Story) -> Side:
    return Side(name, story, tuple(lanes(story)), tuple(_trees(story)))


def _unrolled(found: Counterexample, replay: Replay) -> Counterexample:
    """The same run, with as many rounds of its loop spelt out as the other policy joins in."""
    if not replay.divergence or found.loop_start is None:
        return found
    extra = (replay.divergence.round - 1) * (len(found._steps) - found.loop_start)
    steps = tuple(replay.steps[: len(found._steps) + extra])
    return evolve(found, steps=steps, loop_start=found.loop_start + extra)


def _comparison(name: str, divergence: Divergence | None) -> str:
    if divergence is None:
        return f"{name} takes the same steps."
    how = "has another outcome" if divergence.instead else "is not enabled"
    how = f"is not modelled ({divergence.unmodelled})" if divergence.unmodelled else how
    return f"{name} diverges at step {divergence.index + 1}, where “{divergence.step.event}” {how}."


def html(found: Counterexample, other: Policy | None = None) -> str:
    sides, parting, comparison = [_side(found.policy.name, found._story)], None, ""
    if other is not None:
        scheduler = found._scheduler
        model = scheduler.replaying(found.scenario, other)
        replay = Replay(model, found._steps, found.loop_start)
        trace = replay.own_way if replay.divergence else Replay(model, found._steps).trace
        sides = [
            _side(found.policy.name, _unrolled(found, replay)._story),
            _side(other.name, scheduler.tell(model, trace)),
        ]
        parting = replay.divergence.index + 1 if replay.divergence else None
        comparison = _comparison(other.name, replay.divergence)
    return render("page.html", it=facts(found), sides=sides, parting=parting, comparison=comparison)
