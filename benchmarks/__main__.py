"""`python -m benchmarks [PART...]`: schedcheck against SPIN and against its own goals."""

import tempfile
from collections import Counter
from functools import cache
from itertools import count, islice, product
from operator import itemgetter
from pathlib import Path
from statistics import median

import click
from tabulate import tabulate
from tqdm import tqdm

from benchmarks import audits, dumps, spin
from benchmarks.partial_order import states_left
from benchmarks.processes import FIRST_RELEASE, ROOT, first_release, run, timed, work
from benchmarks.scenarios import drawn, flat
from benchmarks.work import FIRST_SEVEN, PROVED, RELEASE
from schedcheck._findings.examine import Examiner
from schedcheck._k8s.documents import dump_documents
from schedcheck._search.graph import explore
from schedcheck.kueue import RELEASES
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES

MEBIBYTE = 2**20


def check(path, *options, command="check"):
    with tempfile.TemporaryDirectory() as out:
        return timed("schedcheck", command, path, "--json", "--out", out, *options)


@cache
def eight_workloads():
    """Three runs by the first release and three by this checkout, taken in turn."""
    pairs = [(work("decide", 8, folder=first_release()), work("decide", 8)) for _ in range(3)]
    return tuple(zip(*pairs, strict=True))


def yardstick():
    """The CPU seconds in which the first release decides eight workloads: about a minute."""
    old, _ = eight_workloads()
    return median(each["cpu"] for each in old)


def met(goal):
    return "met" if goal else "MISSED"


def require(condition, disagreement):
    if not condition:
        raise click.ClickException(f"SPIN and schedcheck disagree on {disagreement}")


def violating(name, release):
    for seed in count():
        if Examiner(drawn(seed), RELEASES[release]).examine(PROPERTIES[name]).witnesses:
            yield seed, release


def agreement():
    """The same unreduced state counts, and the same verdicts, on random scenarios."""
    tally = Counter()
    # Violations are rare in random scenarios, so some are sought out. v0.14.0 supplies the loops.
    cases = [(seed, "v0.14.1") for seed in range(15)]
    cases += islice(violating("priority-inversion", "v0.14.1"), 5)
    cases += islice(violating("starvation", "v0.14.1"), 5)
    cases += islice(violating("preemption-loop", "v0.14.0"), 5)
    for seed, release in tqdm(dict.fromkeys(cases), leave=False, disable=None):
        scenario = drawn(seed)
        states = len(explore(KueueModel(scenario, RELEASES[release], Reduction.NONE)).states)
        peer = {"release": release, "optimise": "-O0"}
        require(spin.verify(scenario, **peer).states == states, f"the states of scenario {seed}")
        tally["state count", "same"] += 1
        examiner = Examiner(scenario, RELEASES[release])
        for name in PROVED:
            violated = bool(examiner.examine(PROPERTIES[name]).witnesses)
            require(
                spin.verify(scenario, name, **peer).violated == violated,
                f"{name} in scenario {seed}",
            )
            tally[name, "violated" if violated else "holds"] += 1
    for (name, verdict), scenarios in sorted(tally.items()):
        yield {"Compared": name, "Both say": verdict, "Scenarios": scenarios}


def sweep():
    """Two queues, four workloads, every quota and request in a range: quota-limits."""
    for highest in (4, 8):
        ours = work("sweep", highest)
        theirs = spin.verify(
            flat(4), "quota-limits", sweep=range(1, highest + 1), slots=23 if highest > 4 else 19
        )
        require((ours["verdict"], theirs.violated) == ("holds", False), "the sweep")
        ratio = (theirs.built + theirs.searched) / ours["cpu"]
        yield {
            "Range": f"1..{highest}",
            "SPIN's states": theirs.states,
            "SPIN, s": theirs.built + theirs.searched,
            "schedcheck, s": ours["cpu"],
            "Times faster": ratio,
            "Goal: 20": met(ratio >= 20) if highest == 8 else "",
        }


def one_scenario():
    """From input to verdict. SPIN generates, compiles and runs."""
    for workloads in range(3, 7):
        for name in ("quota-limits", "preemption-loop"):
            with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
                file.write(dump_documents(SCHEDULER.write(flat(workloads), RELEASE)))
                file.flush()
                ours = check(file.name, "--release", RELEASE.name, "--property", name)
            theirs = spin.verify(flat(workloads), name)
            require((ours["results"][0]["verdict"] == "violated") == theirs.violated, name)
            ratio = (theirs.built + theirs.searched) / ours["cpu"]
            yield {
                "Workloads": workloads,
                "Property": name,
                "SPIN, s": theirs.built + theirs.searched,
                "schedcheck, s": ours["cpu"],
                "Times faster": ratio,
                "Goal: 1": met(ratio > 1),
            }


def raw():
    """Exploration without reductions, on one core. Medians of five runs each, taken in turn."""
    for workloads in (6, 7):
        runs = [
            (work("raw", workloads), spin.verify(flat(workloads), slots=3 * workloads + 1))
            for _ in range(5)
        ]
        states = runs[0][0]["states"]
        require(states == runs[0][1].states, f"the states of {workloads} workloads")
        our_time = median(ours["exploring"] for ours, _ in runs)
        their_time = median(theirs.searched for _, theirs in runs)
        ratio, size = their_time / our_time, median(ours["growth"] for ours, _ in runs) / states
        yield {
            "Workloads": workloads,
            "States": states,
            "SPIN, states/s": round(states / their_time),
            "schedcheck, states/s": round(states / our_time),
            "Ratio": ratio,
            "Goal: 0.5": met(ratio >= 0.5) if workloads == 7 else "",
            "Bytes a state": round(size),
            "Goal: 120": met(size <= 120) if workloads == 7 else "",
        }


def prove():
    """One shape, four properties, all non-negative integers, on v0.19.2. Wall time on two cores."""
    for workloads, fair_sharing in product((3, 4), (False, True)):
        arguments = "prove", workloads, "v0.19.2", fair_sharing
        old, ours = work(*arguments, folder=first_release()), work(*arguments)
        decided, ratio = "undecided" not in ours["verdicts"], old["seconds"] / ours["seconds"]
        within = decided and ratio >= 3 and ours["peak"] <= 2e9
        yield {
            "Workloads": workloads,
            "Preemption": "fair sharing" if fair_sharing else "classical",
            "All decided": decided,
            "Seconds": ours["seconds"],
            "CPU s": ours["cpu"],
            "MiB": ours["peak"] // MEBIBYTE,
            f"Times faster than {FIRST_RELEASE}": ratio,
            "In CPU time": old["cpu"] / ours["cpu"],
            "Goal: 3, 2 GB": met(within) if workloads == 4 and fair_sharing else "",
        }


def six_workloads():
    """`schedcheck check` on v0.19.2, with shrinking, remedies and pages."""
    first_seven = [f"--property={each.name}" for each in FIRST_SEVEN]
    for name, options in (("the first seven", first_seven), ("all", [])):
        ours = check(ROOT / "tests/scenarios/six-workloads.yaml", *options)
        decided = all(each["verdict"] != "undecided" for each in ours["results"])
        yield {
            "Properties": name,
            "All decided": decided,
            "Findings": sum(len(each["counterexamples"]) for each in ours["results"]),
            "Seconds": ours["seconds"],
            "Goal: 5 s": met(decided and ours["seconds"] <= 5),
        }


def growth():
    """Deciding the first seven properties on v0.14.1, without shrinking. Medians of three runs."""
    _, eight = eight_workloads()
    for workloads in range(3, 10):
        runs = eight if workloads == 8 else [work("decide", workloads) for _ in range(3)]
        ours = sorted(runs, key=itemgetter("cpu"))[1]
        ratio = ours["cpu"] / yardstick()
        goals = {
            8: f"1/7: {met(ours['decided'] and ratio <= 1 / 7)}",
            9: f"3, 4 GB: {met(ours['decided'] and ratio <= 3 and ours['peak'] <= 4e9)}",
        }
        yield {
            "Workloads": workloads,
            "States": ours["states"],
            "All decided": ours["decided"],
            "CPU s": ours["cpu"],
            "MiB": ours["peak"] // MEBIBYTE,
            f"Of {FIRST_RELEASE}'s time for eight": f"{ratio:.1%}",
            "Goal": goals.get(workloads, ""),
        }


def small():
    """Whole commands, against the first release. Each figure is the least of five runs."""
    with tempfile.TemporaryDirectory() as inputs:
        commands = {"--help": ["--help"]}
        options = "--release", RELEASE.name, "--property"
        for workloads in (3, 5):
            path = Path(inputs, f"{workloads}.yaml")
            path.write_text(dump_documents(SCHEDULER.write(flat(workloads), RELEASE)))
            commands[f"check, {workloads} workloads"] = ["check", path, *options, "quota-limits"]
        path = ROOT / "tests/scenarios/sticky-head-inversion.yaml"
        commands["check, with a finding"] = ["check", path, *options, "priority-inversion"]
        for name, command in commands.items():
            times = {first_release(): [], ROOT: []}
            for _, folder in product(range(5), times):
                with tempfile.TemporaryDirectory() as out:
                    pages = ["--out", out] if "check" in command else []
                    done, spent = run("schedcheck", *command, *pages, folder=folder)
                if done.returncode != ("finding" in name):
                    raise click.ClickException(f"{name} ended with status {done.returncode}")
                times[folder].append(spent["cpu"])
            old, new = map(min, times.values())
            yield {
                "Command": name,
                f"{FIRST_RELEASE}, CPU s": old,
                "Now": new,
                "Ratio": new / old,
                "Goal: 1": met(new <= old),
            }


def partial_order():
    """The most that taking one event alone could save, beside the other reductions."""
    for release in ("v0.14.1", "v0.19.2"):
        states, left = states_left(KueueModel(flat(5), RELEASES[release]))
        yield {"Release": release, "States": states, "Left": left, "Share": left / states}


def derived():
    """Seven properties for six workloads, under v0.19.2 and proposals. The least of three runs."""
    for name in (
        *("priority_first", "yielding", "admission_pause", "threshold_filter", "set_aside"),
        *("hold_quota", "ready_first"),
    ):
        runs = [(work("derived", "BASE"), work("derived", name)) for _ in range(3)]
        release, ours = (min(each, key=itemgetter("searching")) for each in zip(*runs, strict=True))
        ratio = ours["searching"] / release["searching"]
        yield {
            "Policy": name,
            "States": f"{ours['states']:,} against {release['states']:,}",
            "CPU s": ours["searching"],
            "Times the release's": ratio,
            "Goal: 3": met(ours["decided"] and ratio <= 3),
        }


def gangs():
    """Coscheduling's properties for two gangs of three, with default options and shrinking."""
    for room in (3, 4, 6):
        ours = work("gangs", room)
        ratio = ours["cpu"] / yardstick()
        yield {
            "Pods that fit": room,
            "Verdicts": ", ".join(ours["verdicts"]),
            "CPU s": ours["cpu"],
            f"Of {FIRST_RELEASE}'s time for eight workloads": ratio,
            "Goal: 0.25": met(not any(ours["gaps"]) and ratio <= 0.25),
        }


def explain():
    """`schedcheck explain` of a dump in YAML, reading included, and of one eight times its size."""
    for kind in dumps.KINDS:
        sizes = {}
        for workloads in (2_500, 20_000):
            with tempfile.NamedTemporaryFile(suffix=".yaml") as file:
                dumps.write(Path(file.name), dumps.cluster(workloads, kind))
                sizes[workloads] = work("explain", file.name)
        small, large = sizes.values()
        ratios = large["cpu"] / small["cpu"], large["peak"] / small["peak"]
        yield {
            "Cluster": kind,
            "Exit": f"{small['status']}, {large['status']}",
            "2,500: CPU s": small["cpu"],
            "MiB": small["peak"] // MEBIBYTE,
            "20,000: CPU s": large["cpu"],
            "MiB ": large["peak"] // MEBIBYTE,
            "Time ratio": ratios[0],
            "Memory ratio": ratios[1],
            "Goals: 15 s, 120 s, ratios 10": met(
                small["cpu"] <= 15 and large["cpu"] <= 120 and max(ratios) <= 10
            ),
        }


def audited(queues, goal):
    for looping in (False, True):
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            scenario = audits.cohort(queues, looping=looping)
            file.write(dump_documents(SCHEDULER.write(scenario, RELEASES["v0.19.2"])))
            file.flush()
            ours = check(file.name, "--workers", 2, command="audit")
        yield {
            "Queues": queues,
            "Verdict": ours["summary"],
            "Remedy checked": ours["remedy"] and ours["remedy"]["checked"],
            "Seconds": ours["seconds"],
            "CPU s": ours["cpu"],
            "Goal": f"{goal} s: {met(ours['seconds'] <= goal)}",
        }


def audit():
    """`schedcheck audit` of five different queues on two workers, with its remedy and pages."""
    return audited(5, 60)


def audit_large():
    """The same for 50 different queues in one cohort."""
    return audited(50, 600)


def audit_loops():
    """Whether the default depth finds a loop from the queues alone, where a hunt finds one."""
    subjects = tqdm(islice(audits.hunted_loops(), 60), total=60, leave=False, disable=None)
    shares = [*map(audits.work_to_first_loop, subjects)]
    found = sorted(filter(None, shares))
    yield {
        "Configurations": len(shares),
        "Found": len(found),
        "Median share of the work": found[len(found) // 2],
        "Largest": found[-1],
        "Goal: all": met(len(found) == len(shares)),
    }


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (
        agreement,
        sweep,
        one_scenario,
        raw,
        prove,
        six_workloads,
        growth,
        small,
        partial_order,
        derived,
        gangs,
        explain,
        audit,
        audit_large,
        audit_loops,
    )
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts):
    """Run these parts, or all. Needs `spin` and `gcc` on the PATH."""
    for name in parts or PARTS:
        table = tabulate(PARTS[name](), "keys", "github", floatfmt=".2f", intfmt=",")
        click.echo(f"## {name}\n\n{PARTS[name].__doc__}\n\n{table}\n")


if __name__ == "__main__":
    main()
