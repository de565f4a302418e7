"""One self-contained page that steps through a counterexample."""

from collections.abc import Iterator
from typing import NamedTuple

from attrs import frozen

from schedcheck._findings.facts import Facts, OtherRun
from schedcheck._reports.sentences import loop_sentence, sentences
from schedcheck._reports.text import render
from schedcheck._reports.timeline import Lane, lanes
from schedcheck._reports.upstream import standing
from schedcheck.plugin import Gauge, Holder, Story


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

    @property
    def loop(self) -> str:
        return loop_sentence(self.story)

    @property
    def first_looping(self) -> int:
        """The first step of its loop, or else one past its last step."""
        start = self.story.loop_start
        return len(self.trees) if start is None else start + 1


def _trees(story: Story) -> Iterator[tuple[Branch, ...]]:
    scales: dict[str, float] = {}
    for gauge in (g for scene in story.scenes for each in scene.holders for g in each.gauges):
        scales[gauge.resource] = max(scales.get(gauge.resource, 0), gauge.used, gauge.quota)

    def bar(gauge: Gauge, before: Gauge) -> Bar:
        scale = (scales[gauge.resource] or 1) / 100
        return Bar(gauge, before, round(gauge.quota / scale, 1), round(gauge.used / scale, 1))

    def bars(now: Holder, old: Holder) -> Iterator[Bar]:
        earlier = {each.resource: each for each in old.gauges}
        return (bar(each, earlier.get(each.resource, each)) for each in now.gauges)

    def branches(pairs: list[tuple[Holder, Holder]], parent: str | None) -> tuple[Branch, ...]:
        return tuple(
            Branch(now, old, tuple(bars(now, old)), branches(pairs, now.name))
            for now, old in pairs
            if now.parent == parent
        )

    for scene, before in zip(story.scenes, (story.scenes[0], *story.scenes), strict=False):
        # A change of configuration may add holders and gauges, or move them.
        earlier = {each.name: each for each in before.holders}
        yield branches([(each, earlier.get(each.name, each)) for each in scene.holders], None)


def _side(name: str, story: Story) -> Side:
    return Side(name, story, tuple(lanes(story)), tuple(_trees(story)))


def html(facts: Facts, other: OtherRun | None = None) -> str:
    sides = [_side(facts.policy, other.original if other else facts.story)]
    if other:
        sides.append(_side(other.policy, other.story))
    longest = max(sides, key=lambda side: len(side.trees))
    return render(
        "page.html",
        it=facts,
        says=sentences(facts),
        upstream=standing(facts.cause.mechanism),
        other=other,
        sides=sides,
        count=len(longest.trees),
        after_last=longest.first_looping,
    )
