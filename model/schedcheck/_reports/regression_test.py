"""A regression test that needs only the installed package."""

from pprint import pformat

from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import Counterexample
from schedcheck._reports.facts import UNKNOWN_REFERENCE, policy_reference, property_reference
from schedcheck._reports.text import Verbatim, render


def regression_test(found: Counterexample) -> str:
    checked = property_reference(found)
    if checked == UNKNOWN_REFERENCE:
        raise InputError(
            f"{found._finding.property} is not a built-in property; "
            "pass it with --property module:name"
        )
    return render(
        "test.py",
        id=Verbatim(found.id),
        headline=found._story.headline,
        policy=policy_reference(found) or found.policy.release,
        property=checked,
        stored=Verbatim(pformat(found.to_json(), width=100, sort_dicts=False)),
    )
