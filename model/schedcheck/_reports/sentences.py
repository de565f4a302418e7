"""Sentences that the Markdown page and the HTML page share."""

from schedcheck._base.text import counted
from schedcheck._findings.facts import UNKNOWN_REFERENCE, Facts


def sentences(facts: Facts) -> dict[str, str]:
    """As plain text, by the names that the templates use."""
    evidence = f"Model only: no recording of the real scheduler shows this run. {facts.fidelity}"
    if facts.recording:
        evidence = (
            f"Recorded: the real scheduler takes the same steps (recording {facts.recording})."
        )
    shrinking = "Not fully shrunk: a smaller example may exist."
    if facts.minimal:
        shrinking = "Fully shrunk: no simplification that was tried still shows it."
    why = "there was no time left"
    if facts.property_reference == UNKNOWN_REFERENCE:
        why = "the property has no known module:name"
    return {
        "evidence": evidence,
        "shrinking": shrinking,
        "no_remedies": f"Not worked out, as {why}. This writes the page with the remedies:",
        "citation": (
            f"schedcheck finds that {facts.subject} violates {facts.property} in "
            f"{counted(len(facts.stored['steps']), 'step')} ({facts.id}, "
            f"{'recorded on the real scheduler' if facts.recording else 'model only'}): "
            f"{facts.story.headline}"
        ),
    }
