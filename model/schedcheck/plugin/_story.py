"""A run in plain words and numbers. Each scheduler tells it; every report draws on it alone.

All text here is plain: a report escapes it for its own format.
"""

from collections.abc import Mapping

from attrs import frozen


@frozen
class Table:
    """A table of text with a title, for a story's setup."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@frozen
class Gauge:
    """Use of one resource against its quota or capacity; `text` says it in the user's units."""

    resource: str
    used: float
    quota: float
    text: str


@frozen
class Holder:
    """A node of the tree that owns resources: a cohort, a ClusterQueue or a cluster node."""

    name: str
    parent: str | None
    gauges: tuple[Gauge, ...]
    share: str | None = None


@frozen
class Scene:
    """The cluster after one step.

    `sentence` says what happened and why. `statuses` has every workload or pod, in the order of
    their lanes, with "" for one that does not exist yet. `holders` lists parents first.
    """

    event: str
    sentence: str
    statuses: Mapping[str, str]
    holders: tuple[Holder, ...] = ()


@frozen
class Guarantee:
    """What a scheduler's documentation promises, in our own words, and where."""

    text: str
    link: str


@frozen
class Story:
    """`scenes[0]` is the start, with no event; `scenes[i]` follows step `i`.

    `headline` says what goes wrong in one sentence, and `mechanism` why, in a few. The loop, if
    there is one, leads from `scenes[loop_start]` back to it. schedcheck itself puts the cause's
    explanation before `mechanism`, and its links before `links`.
    """

    headline: str
    mechanism: str
    setup: tuple[Table, ...]
    scenes: tuple[Scene, ...]
    loop_start: int | None = None
    notes: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    guarantee: Guarantee | None = None

    def steps(self) -> str:
        """One numbered line a step, as plain text."""
        lines = [f"{n:>4}. {scene.sentence}" for n, scene in enumerate(self.scenes[1:], start=1)]
        if self.loop_start is not None:
            lines.insert(self.loop_start, "  From here on, for ever:")
        return "\n".join(lines)
