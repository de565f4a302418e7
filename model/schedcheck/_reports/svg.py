"""A counterexample's timeline and steps as one picture."""

from textwrap import wrap

from schedcheck._base.text import one_line
from schedcheck._findings.facts import Facts
from schedcheck._reports.text import render
from schedcheck._reports.timeline import lanes

MARGIN, COLUMN, LEAST_WIDTH = 20, 96, 720
# SVG does not wrap or measure text, so lines are cut by a generous width for a character.
CHARACTER = 7.4


def svg(facts: Facts) -> str:
    story = facts.story
    rows = list(lanes(story))
    left = MARGIN + 12 + round(9 * max((len(one_line(row.name)) for row in rows), default=0))
    width = max(LEAST_WIDTH, left + COLUMN * len(story.scenes) + MARGIN)
    characters = min(140, int((width - 2 * MARGIN - 30) / CHARACTER))
    return render(
        "timeline.svg",
        story=story,
        lanes=rows,
        caption=f"{facts.id}: {facts.subject}",
        headline=wrap(one_line(story.headline), characters * 3 // 4),
        sentences=[
            wrap(one_line(f"{scene.sentence} {story.remembered(n)}"), characters)
            for n, scene in enumerate(story.scenes[1:], start=1)
        ],
        margin=MARGIN,
        column=COLUMN,
        left=left,
        width=width,
    )
