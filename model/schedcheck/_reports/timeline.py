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
}


class Cell(NamedTuple):
    status: str
    before: str

    @property
    def changed(self) -> bool:
        return self.status != self.before

    @property
    def word(self) -> str:
        return self.status.partition(" ")[0]

    @property
    def tone(self) -> str:
        return _TONES.get(self.word, "aside")


class Lane(NamedTuple):
    name: str
    cells: tuple[Cell, ...]


def lanes(story: Story) -> Iterator[Lane]:
    """One cell for each scene. At the start, whatever exists counts as changed."""
    for name in story.scenes[0].statuses:
        statuses = [scene.statuses[name] for scene in story.scenes]
        yield Lane(name, tuple(map(Cell, statuses, ["", *statuses])))
