"""Sentences that the Markdown page, the HTML page and the draft of an issue share."""

from schedcheck._base.text import counted
from schedcheck._findings.facts import UNKNOWN_REFERENCE, Facts
from schedcheck.plugin import Cause, Story


def title(cause: Cause, property_name: str, kind: str) -> str:
    """The mechanism as a person would name it. Users' own properties have only their name."""
    if cause.mechanism:
        return cause.mechanism.title
    how = cause.sentence or kind
    return f"The property {property_name} is broken" + f" ({how})" * bool(how)


def loop_sentence(story: Story) -> str:
    """Which steps loop, if any do."""
    if story.loop_start is None:
        return ""
    first, last = story.loop_start + 1, len(story.scenes) - 1
    if first == last:
        return f"Step {last} repeats for ever."
    return f"Steps {first} {'and' if last == first + 1 else 'to'} {last} repeat for ever."


def sentences(facts: Facts) -> dict[str, str]:
    """As plain text, by the names that the templates use."""
    source, recording, observed = facts.evidence
    evidence, seen = {
        "live server": (
            f"Confirmed on a live server: {observed} (recording {recording}).",
            "seen on a live server",
        ),
        "stepped scheduler": (
            f"The real scheduler, run step by step, takes the same steps (recording {recording}).",
            "recorded on the real scheduler",
        ),
        "model only": (
            f"Model only: no recording of the real scheduler shows this run. {facts.fidelity}",
            "model only",
        ),
    }[source]
    if observed and source != "live server":
        evidence += f" A live server did not confirm it: {observed}."
    shrinking = "Not fully shrunk: a smaller example may exist."
    if facts.minimal:
        shrinking = "Fully shrunk: no simplification that was tried still shows it."
    why = "there was no time left"
    if facts.property_reference == UNKNOWN_REFERENCE:
        why = "the property has no known module:name"
    return {
        "title": title(facts.cause, facts.property, facts.stored["kind"]),
        "evidence": evidence,
        "shrinking": shrinking,
        "loop": loop_sentence(facts.story),
        "releases": facts.releases.sentence if facts.releases else "",
        "incomplete": f"Not worked out, as {why}. This writes the whole page:",
        "citation": (
            f"schedcheck finds that {facts.subject} violates {facts.property} in "
            f"{counted(len(facts.stored['steps']), 'step')} ({facts.id}, {seen}): "
            f"{facts.story.headline}"
        ),
    }
