"""`python -m benchmarks.design`: the machine's part of docs/design-review.md."""

import json
import time
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path
from random import Random

import click
from tabulate import tabulate
from tqdm import tqdm

from benchmarks.design import scenarios
from benchmarks.design.conflicts import smallest_conflicts, unkept_promises
from benchmarks.design.search import BUDGET, Search
from properties import design
from properties.design import CHOICES, GOALS, MISSED
from schedcheck import prove
from schedcheck._findings.examine import Examiner
from schedcheck.kueue import shapes
from schedcheck.kueue._scenarios.draw import exercised
from schedcheck.kueue._scenarios.shapes import described


@click.group()
def main():
    pass


def show(rows, *header):
    click.echo(tabulate(rows, header, tablefmt="github") + "\n")


@main.command()
@click.option("--examples", default=300, show_default=True, help="Random scenarios.")
def search(examples):
    """Search the combinations of pieces."""
    searching, started = Search(CHOICES, scenarios.for_the_search(examples)), time.process_time()
    with tqdm(total=searching.counts["candidates"], desc="Ruled out", mininterval=10) as bar:
        best = searching.best(lambda _: bar.update(searching.counts["ruled out"] - bar.n))
    for title, lessons in (
        ("Rules out", searching.counterexamples),
        ("Missed by", searching.misses),
    ):
        rows = [(each.broken.name, described(each.scenario), each.failed) for each in lessons]
        show(sorted(rows, key=lambda row: -row[-1]), "Property", "Scenario", title)
    click.echo(f"{len(searching.scenarios)} scenarios, {dict(searching.counts)}")
    click.echo(f"{time.process_time() - started:.0f} s of CPU")
    if best is None:
        raise click.ClickException("no combination meets the goals")
    show(zip(CHOICES, best.options, strict=True), "Question", "Option")
    click.echo(f"It misses a preemption in {best.misses} scenarios with no proven conflict.")


def _repeats_another(shape):
    """Fair sharing ignores borrowWithinCohort, so these shapes can wait until last."""
    return bool(shape.fair_sharing) and any(q.borrow_within_cohort != "Never" for q in shape.queues)


@main.command("prove")
@click.option("--progress", type=Path, help="A file of the shapes done so far, to resume from.")
def prove_all(progress):
    """Prove the answer on every shape of three workloads."""
    every = [each for fair in (False, True) for each in shapes(3, fair_sharing=fair)]
    # In this order, a run that is cut short has covered a fair sample.
    Random(0).shuffle(every)
    every.sort(key=_repeats_another)
    lines = progress.read_text().splitlines() if progress and progress.exists() else []
    done = dict(map(json.loads, lines))
    for shape in tqdm([each for each in every if described(each) not in done], mininterval=10):
        # Under fair sharing, no policy avoids a missed preemption too.
        goals = GOALS if shape.fair_sharing else [*GOALS, MISSED]
        results = prove(shape, design.answer, goals)
        done[described(shape)] = {each.property_name: each.verdict for each in results}
        if progress:
            with progress.open("a") as file:
                print(json.dumps([described(shape), done[described(shape)]]), file=file)
    counts = Counter(
        ("fair sharing" if shape.fair_sharing else "classical", *outcome)
        for shape in every
        for outcome in done[described(shape)].items()
    )
    show([(*key, n) for key, n in sorted(counts.items())], "Mode", "Property", "Verdict", "Shapes")
    if any(verdict != "holds" for _, goal, verdict in counts if goal != MISSED.name):
        raise click.ClickException("a goal is not proved")


@main.command()
@click.option("--examples", default=500, show_default=True)
def hunt(examples):
    """Search the answer for every goal in random scenarios that the search has not seen."""
    counts = defaultdict(Counter)
    for scenario in tqdm(islice(scenarios.drawn("hunt"), examples), total=examples, mininterval=10):
        examiner, size = Examiner(scenario, design.answer), scenarios.size_of(scenario)
        found = {goal.name: examiner.examine(goal, BUDGET) for goal in GOALS}
        one = found[GOALS[0].name]
        rows = {"scenarios", *{"several flavors", "nested cohorts"} & {*exercised(one.model, ())}}
        rows |= {"too large to finish" for each in found.values() if each.gap}
        rows |= {goal for goal, each in found.items() if each.witnesses}
        rows |= {f"{goal}: {code}" for goal, each in found.items() for _, code in each.witnesses}
        for row in rows:
            counts[row][size] += 1
    sizes = list(counts["scenarios"])
    show([[row, *(counts[row][size] for size in sizes)] for row in sorted(counts)], "", *sizes)


@main.command()
@click.option("--workloads", default=3, show_default=True)
@click.option(
    "--total", default=16, show_default=True, help="The most CPUs in quotas and requests."
)
def conflicts(workloads, total):
    """Find the smallest scenarios that defeat every policy."""
    for fair in (False, True):
        found = smallest_conflicts(workloads, total, fair_sharing=fair)
        click.echo(f"{'Fair sharing' if fair else 'Classical'}: {len(found)}\n")
        for each in found:
            rows = [(q.name, "", q.quotas[0].nominal, "") for q in each.queues]
            rows += [
                (w.name, w.queue, w.pod_sets[0].requests[0][1], w.priority) for w in each.workloads
            ]
            show(rows, "Name", "Queue", "CPUs", "Priority")
            show(unkept_promises(each), "Running", "Who is owed what")


if __name__ == "__main__":
    main()
