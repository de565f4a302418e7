"""A regression test that needs only the installed package."""

from pprint import pformat

from schedcheck._findings.facts import Facts
from schedcheck._reports.text import Verbatim, render


def regression_test(facts: Facts) -> str:
    return render(
        "test.py",
        id=Verbatim(facts.id),
        headline=facts.story.headline,
        policy=facts.policy_reference,
        property=facts.property_reference,
        stored=Verbatim(pformat(facts.stored, width=100, sort_dicts=False)),
    )
