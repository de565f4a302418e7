"""`python -m benchmarks.mutants`: how many slips in the scheduler the default properties see.

A slip is caught if some scenario that a hunt draws holds for a property on the release, and breaks
that property once the slip is made. Every slip gets the same scenarios, in the same order.
"""

from functools import cache
from random import Random

import click
from tabulate import tabulate
from tqdm import tqdm

from benchmarks.mutants.slips import SLIPS
from schedcheck._search.budget import Budget
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck.kueue import RELEASES
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._properties.promises import PROMISES
from schedcheck.kueue._scenarios.draw import draw

RELEASE = RELEASES["v0.19.2"]
DEFAULTS = [each for each in PROPERTIES.values() if each.by_default]
PROMISED = {each.name for each in PROMISES}
OWN_RULES = [each.name for each in DEFAULTS if each.name not in PROMISED]
WAYS = DEFAULT, WITHOUT_PROMISES, ALL_HELD = (
    "Caught",
    "Without the promises",
    "Where every property held",
)
BUDGET = Budget.of(states=2000)


@cache
def scenario(number):
    return draw(Random(f"mutants/{number}"), RELEASE, DEFAULTS[number % len(DEFAULTS)].name)


def explored(number):
    model = KueueModel(scenario(number), RELEASE)
    return model, explore(model, BUDGET)


def fingerprint(graph):
    return hash((*graph.states, *graph.moves))


def verdict(model, graph, name):
    plan = PROPERTIES[name].plan(model)
    graph = graph if plan.system is model else explore(plan.system, BUDGET)
    return "violated" if find(graph, plan.goals) else "undecided" if graph.gap else "holds"


@cache
def on_release(number):
    """The graph's fingerprint and the properties that hold. None if the scenario is too large."""
    model, graph = explored(number)
    if graph.gap:
        return None
    return fingerprint(graph), [
        p.name for p in DEFAULTS if verdict(model, graph, p.name) == "holds"
    ]


def broken(slip, number, wanted):
    """Those of the `wanted` properties that only the slip breaks in this scenario."""
    known = on_release(number)
    with slip.made():
        model, graph = explored(number)
        if fingerprint(graph) == known[0]:
            return []
        held = (name for name in known[1] if name in wanted)
        return [name for name in held if verdict(model, graph, name) == "violated"]


def caught(slip, scenarios):
    """The first scenario that catches it in each of the `WAYS`, and what the very first breaks."""
    first, names = dict.fromkeys(WAYS), []
    for number in range(scenarios):
        held = (on_release(number) or (None, []))[1]
        counts = {
            DEFAULT: held,
            WITHOUT_PROMISES: [name for name in held if name in OWN_RULES],
            ALL_HELD: held if len(held) == len(DEFAULTS) else [],
        }
        wanted = {name for way in WAYS if not first[way] for name in counts[way]}
        found = broken(slip, number, wanted) if wanted else []
        names = names or found
        for way in WAYS:
            if not first[way] and set(found) & set(counts[way]):
                first[way] = number + 1
        if all(first.values()):
            break
    return {"Slip": slip.name, "First breaks": ", ".join(names) or "SURVIVES"} | first


@click.command()
@click.argument("words", nargs=-1)
@click.option("--scenarios", default=1000, show_default=True, help="The most to try on one slip.")
def main(words, scenarios):
    """Try every slip, or those whose names have one of these WORDS."""
    slips = [each for each in SLIPS if not words or any(word in each.name for word in words)]
    rows = [caught(slip, scenarios) for slip in tqdm(slips, disable=None, leave=False)]
    click.echo(tabulate(rows, "keys", "github", missingval="-") + "\n")
    for way in WAYS:
        click.echo(f"{way}: {sum(row[way] is not None for row in rows)} of {len(rows)}")


if __name__ == "__main__":
    main()
