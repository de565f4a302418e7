"""`python -m benchmarks.track_record`: which of Kueue's fixed bugs an unaided hunt finds.

For each change that fixed a scheduling bug, the first release with the fix is hunted with the fix
taken out. The scenarios are those of `schedcheck hunt --seed 0`, and know nothing of the change.
The bug is found if one of them breaks a property without the fix, and holds with it.
"""

import json
from pathlib import Path
from random import Random

import click
from tabulate import tabulate

from schedcheck._analyses.hunt.units import SCENARIOS_PER_UNIT, STATES, Settings
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck.kueue import RELEASES
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.releases import changes_in, policy_with

RESULTS = Path(__file__).with_suffix(".json")
FIXES = [each for each in changes.ALL if each.fixes_bug]
DEFAULTS = [each for each in PROPERTIES.values() if each.by_default]
SEED, SCENARIOS = 0, 300
BUDGET = Budget(states=STATES["search"])


def sides(fix):
    """The release with the fix, on the newest branch that got it, and the same without the fix."""
    tag = fix.since.split()[-1]
    return policy_with((each for each in changes_in(tag) if each is not fix), tag), RELEASES[tag]


def shown(fix, checked, number):
    """The code of what the hunt's scenario with this number breaks only without the fix, if any."""
    before, after = sides(fix)
    unit, place = divmod(number, SCENARIOS_PER_UNIT)
    settings = Settings(before, checked, SEED, "search", BUDGET.states)
    scenario = settings.draw(Random(f"{SEED}/{unit}/{place}"))
    broken = Examiner(scenario, before).examine(checked, BUDGET).witnesses
    if not broken:
        return None
    fixed = Examiner(scenario, after).examine(checked, BUDGET)
    return None if fixed.witnesses or fixed.gap else next(iter(broken))[1]


def hunted(fix, scenarios):
    for number in range(scenarios):
        for checked in DEFAULTS:
            if code := shown(fix, checked, number):
                return {"property": checked.name, "code": code, "scenarios": number + 1}
    return {"property": None, "code": None, "scenarios": scenarios}


@click.command()
@click.argument("pulls", nargs=-1, type=int)
@click.option("--scenarios", default=SCENARIOS, show_default=True, help="The most for a property.")
def main(pulls, scenarios):
    """Hunt for every fix, or for these PULLS, and keep the results for docs/releases.md."""
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for fix in (each for each in FIXES if not pulls or each.number in pulls):
        results[str(fix.number)] = hunted(fix, scenarios)
        click.echo(f"{fix.number}: {results[str(fix.number)]}", err=True)
        results = {key: results[key] for each in FIXES if (key := str(each.number)) in results}
        RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    rows = [{"pull": pull} | result for pull, result in results.items()]
    click.echo(tabulate(rows, "keys", "github", missingval="-"))
    click.echo(f"\nFound: {sum(bool(row['property']) for row in rows)} of {len(rows)}")


if __name__ == "__main__":
    main()
