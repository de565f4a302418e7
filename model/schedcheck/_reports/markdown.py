"""A counterexample's page, in the Markdown that GitHub renders."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from schedcheck._findings.facts import Facts
from schedcheck._reports.sentences import sentences
from schedcheck._reports.text import Verbatim, render
from schedcheck._reports.upstream import standing
from schedcheck.plugin import Story

# GitHub refuses to draw a very long diagram, and nobody would read one.
MOST_DRAWN_STEPS = 60
# A line of every page that lacks its remedies or its releases.
INCOMPLETE = "<!-- schedcheck: the remedies were not worked out -->"


class Arrow(NamedTuple):
    """From one lane to another, where 0 is the events' own."""

    source: int
    target: int
    text: str


def _arrows(story: Story) -> Iterator[list[Arrow]]:
    """Each step's changes. One that names another lane, as a preemption does, comes from it."""
    lanes = {name: lane for lane, name in enumerate(story.scenes[0].statuses, start=1)}
    for number, (before, scene) in enumerate(pairwise(story.scenes), start=1):
        arrows, action = [], scene.action or scene.event.partition(" ")[0]
        for name, status in scene.statuses.items():
            if status != before.statuses[name]:
                rest, said = status.split()[1:], scene.in_words.get(name, status) or "gone"
                source = lanes.get(rest[-1], 0) if len(rest) > 1 else 0
                arrows.append(Arrow(source, lanes[name], f"{number}. {said} ({action})"))
        yield arrows or [Arrow(0, 0, f"{number}. no change ({action})")]


def page(facts: Facts) -> str:
    steps = list(enumerate(_arrows(facts.story)))
    return render(
        "page.md",
        it=facts,
        says=sentences(facts),
        upstream=standing(facts.cause.mechanism),
        incomplete=Verbatim(INCOMPLETE),
        drawn=steps[-MOST_DRAWN_STEPS:],
    )
