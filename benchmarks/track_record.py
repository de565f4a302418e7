"""`python -m benchmarks.track_record`: which of Kueue's fixed bugs an unaided hunt finds.

For each change that fixed a scheduling bug, the first release with the fix is hunted with the fix
taken out. The scenarios are those of `schedcheck hunt --states 1000`, which knows no change.
The bug is found if one of them breaks a property without the fix, and holds with it.
"""

import json
from functools import cache
from pathlib import Path
from random import Random

import click
from tabulate import tabulate

from schedcheck._analyses.hunt.units import SCENARIOS_PER_UNIT, Settings
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck.kueue import RELEASES
from schedcheck.kueue._api.spec import resource_groups
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.releases import changes_in, policy_with

RESULTS = Path(__file__).with_suffix(".json")
FIXES = [each for each in changes.ALL if each.fixes_bug]
DEFAULTS = [each for each in PROPERTIES.values() if each.by_default]
SEED, SCENARIOS = 0, 1000
BUDGET = Budget(states=1000)


def has_choice(scenario):
    return any(len(f) > 1 for q in scenario.queues for f in resource_groups(q.quotas).values())


def is_nested(scenario):
    return any(cohort.parent for cohort in scenario.cohorts)


def states_preference(scenario):
    return any(queue._stated_preference for queue in scenario.queues)


def edits_labels(scenario):
    return any(each._sets("node_labels", "tolerations") for each in scenario.then)


def has_zero_weight(scenario):
    return any(not each.weight for queue in scenario.queues for each in queue.local_queues)


def has_twins(scenario):
    kinds = {(each.queue, each.priority, each.pod_sets) for each in scenario.workloads}
    return len(kinds) < len(scenario.workloads)


# Only to save time: a scenario that lacks what a fix is about is counted, but not searched.
CAN_ACT = {
    changes.EQUAL_SHARES_BY_VICTIM: lambda s: s.fair_sharing and len(s.queues) > 2,
    changes.NEAREST_LENDER: lambda s: has_choice(s) and is_nested(s),
    changes.VICTIMS_LEAVE_OWN_QUEUE: lambda s: has_choice(s) and s.gates,
    changes.PREFERENCE_UNSWAPPED: states_preference,
    changes.NON_BORROWERS_FIRST: lambda s: s.fair_sharing and len(s.queues) > 1,
    changes.EQUIVALENCE_HASHING: has_twins,
    changes.BORROWING_BY_LEVEL: lambda s: s.fair_sharing and is_nested(s),
    changes.NO_CRASH_WITHOUT_COHORT: lambda s: not all(queue.cohort for queue in s.queues),
    changes.NO_CANDIDATES_LAST: states_preference,
    changes.SCAN_PROGRESS: has_choice,
    changes.LABELS_REQUEUE: edits_labels,
    changes.ZERO_WEIGHT_LOCAL_QUEUES_LAST: has_zero_weight,
    changes.PENALTIES_BY_WORKLOAD: lambda s: any(q.admission_checks for q in s.queues),
}
# These concern features that a hunt draws only with the option for them.
OPTIONS = {
    # It was reported with the gate FlavorFungibilityImplicitPreferenceDefault on.
    changes.VICTIMS_LEAVE_OWN_QUEUE: "random_gates",
    changes.TAINTS_REQUEUE: "changes",
    changes.LABELS_REQUEUE: "changes",
    changes.SECOND_PASS_NOT_BLOCKED: "slow_pods",
    changes.ZERO_WEIGHT_LOCAL_QUEUES_LAST: "admission_fair_sharing",
    changes.PRECISE_USAGE: "admission_fair_sharing",
    changes.PENALTIES_NOT_NEGATIVE: "admission_fair_sharing",
    changes.PENALTIES_BY_WORKLOAD: "admission_fair_sharing",
}


@cache
def sides(fix):
    """The oldest release with the fix, in which nothing has replaced it yet: without, and with."""
    tag = fix.since.split()[0]
    return policy_with((each for each in changes_in(tag) if each is not fix), tag), RELEASES[tag]


def shown(fix, checked, number):
    """The code of what the hunt's scenario with this number breaks only without the fix, if any."""
    before, after = sides(fix)
    unit, place = divmod(number, SCENARIOS_PER_UNIT)
    option = {OPTIONS[fix]: True} if fix in OPTIONS else {}
    settings = Settings(before, checked, SEED, "search", BUDGET.states, **option)
    scenario = settings.draw(Random(f"{SEED}/{unit}/{place}"))
    if fix in CAN_ACT and not CAN_ACT[fix](scenario):
        return None
    broken = Examiner(scenario, before).examine(checked, BUDGET).witnesses
    if not broken:
        return None
    fixed = Examiner(scenario, after).examine(checked, BUDGET)
    return None if fixed.witnesses or fixed.gap else next(iter(broken))[1]


def hunted(fix, scenarios, properties):
    for number in range(scenarios):
        for checked in properties:
            if code := shown(fix, checked, number):
                return {"property": checked.name, "code": code, "scenarios": number + 1}
    return {"property": None, "code": None, "scenarios": scenarios}


def kept():
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


@click.command()
@click.argument("pulls", nargs=-1, type=int)
@click.option(
    "--scenarios",
    type=click.IntRange(1),
    help=f"The most for a property. Default: {SCENARIOS}, or the number on record if that is more.",
)
@click.option(
    "--property",
    "names",
    multiple=True,
    type=click.Choice([each.name for each in DEFAULTS]),
    help="Hunt only for this, to go further in the same time. A miss is then not kept.",
)
def main(pulls, scenarios, names):
    """Hunt for every fix, or for these PULLS, and keep the results for docs/releases.md."""
    results = kept()
    for fix in (each for each in FIXES if not pulls or each.number in pulls):
        most = scenarios or max(SCENARIOS, results.get(str(fix.number), {}).get("scenarios", 0))
        result = hunted(fix, most, [PROPERTIES[name] for name in names] or DEFAULTS)
        click.echo(f"{fix.number}: {result}", err=True)
        if names and not result["property"]:
            continue
        results = kept() | {str(fix.number): result}
        results = {key: results[key] for each in FIXES if (key := str(each.number)) in results}
        RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    rows = [{"pull": pull} | result for pull, result in results.items()]
    click.echo(tabulate(rows, "keys", "github", missingval="-"))
    click.echo(f"\nFound: {sum(bool(row['property']) for row in rows)} of {len(rows)}")


if __name__ == "__main__":
    main()
