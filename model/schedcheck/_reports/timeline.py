"""A story laid out as lanes, for the HTML page and the SVG picture."""

from collections.abc import Iterator
from typing import NamedTuple

from schedcheck.plugin import Story

# By a status's first word, in any scheduler. The tones are the templates' CSS classes.
_TONES = {
    "": "absent",
    "queued": "pending",
    "active": "pending",
    "reserved": "held",
    "second-pass": "held",
    "waiting": "held",
    "admitted": "running",
    "bound": "running",
    "evicting": "leaving",
    "finished": "gone",
    "deleted": "gone",
    "deactivated": "gone",
}


class Cell(NamedTuple):
    """A status after one step and before it, and each of them in a reader's words."""

    status: str
    before: str
    text: str
    text_before: str

    @property
    def changed(self) -> bool:
        return self.status != self.before

    @property
    def word(self) -> str:
        return self.text.partition(" ")[0]

    @property
    def tone(self) -> str:
        return _TONES.get(self.status.partition(" ")[0], "aside")


class Lane(NamedTuple):
    name: str
    cells: tuple[Cell, ...]


def lanes(story: Story) -> Iterator[Lane]:
    """One cell for each scene. At the start, whatever exists counts as changed."""
    for name in story.scenes[0].statuses:
        statuses = [scene.statuses[name] for scene in story.scenes]
        texts = [scene.in_words.get(name, scene.statuses[name]) for scene in story.scenes]
        yield Lane(name, tuple(map(Cell, statuses, ["", *statuses], texts, ["", *texts])))
