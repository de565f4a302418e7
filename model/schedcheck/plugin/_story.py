"""A run in plain words and numbers. Each scheduler tells it; every report draws on it alone.

All text here is plain: a report escapes it for its own format.
"""

from collections.abc import Mapping

from attrs import field, frozen

from schedcheck._base.text import one_line

_AROUND_A_NAME = "\x02"


class Sentence(str):
    """Plain text that knows which of its words are a user's names, so that pages can set them off.

    Make it of text in which each name went through `Sentence.name`. The odd `parts` are the names.
    """

    parts: tuple[str, ...]

    def __new__(cls, marked: str) -> "Sentence":
        made = super().__new__(cls, marked.replace(_AROUND_A_NAME, ""))
        made.parts = tuple(marked.split(_AROUND_A_NAME))
        return made

    @staticmethod
    def name(name: str) -> str:
        return f"{_AROUND_A_NAME}{one_line(name)}{_AROUND_A_NAME}"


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
    `in_words` has the statuses that a reader would put otherwise, and `action` does so for the
    first word of `event`. `memory` is what a policy remembers, as text.
    """

    event: str
    sentence: str
    statuses: Mapping[str, str]
    holders: tuple[Holder, ...] = ()
    in_words: Mapping[str, str] = field(factory=dict, kw_only=True)
    action: str = field(default="", kw_only=True)
    memory: str = field(default="", kw_only=True)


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
    explanation before `mechanism`. `ending` says what follows the last step, `reasons` are the
    scheduler's own names for the preemptions concerned, and `terms` explain words of the steps.
    """

    headline: str
    mechanism: str
    setup: tuple[Table, ...]
    scenes: tuple[Scene, ...]
    loop_start: int | None = None
    notes: tuple[str, ...] = ()
    guarantee: Guarantee | None = None
    ending: str = field(default="", kw_only=True)
    reasons: tuple[str, ...] = field(default=(), kw_only=True)
    terms: tuple[str, ...] = field(default=(), kw_only=True)

    def remembered(self, step: int) -> str:
        """A sentence on the policy's memory, if this step changed it."""
        now = self.scenes[step].memory
        changed = now != (self.scenes[step - 1].memory if step else "")
        return f"The policy now remembers {now or 'nothing'}." if changed else ""

    def steps(self) -> str:
        """One numbered line a step, as plain text."""
        lines = [
            f"{n:>4}. {scene.sentence} {self.remembered(n)}".rstrip()
            for n, scene in enumerate(self.scenes[1:], start=1)
        ]
        if self.loop_start is not None:
            lines.insert(self.loop_start, "  From here on, for ever:")
        if self.ending:
            lines.append(f"      {self.ending}")
        return "\n".join(lines)
