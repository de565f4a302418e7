"""schedcheck's side of each benchmark. Each runs in a new process and prints one JSON object.

Each imports what only it needs, since the whole process is timed.
"""

import json
import resource
import sys
import time

import schedcheck
from benchmarks.scenarios import flat, two_gangs
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck._search.graph import explore
from schedcheck.kueue import RELEASES
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._properties.built_in import PROPERTIES

RELEASE = RELEASES["v0.14.1"]
FIRST_SEVEN = [each for each in PROPERTIES.values() if each.by_default][:7]
PROVED = ["priority-inversion", "starvation", "preemption-loop", "quota-limits"]


def peak_bytes():
    """Of this process, and of its largest worker."""
    who = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(resource.getrusage(each).ru_maxrss for each in who) * 1024


def raw(workloads):
    before, start = peak_bytes(), time.process_time()
    graph = explore(KueueModel(flat(workloads), RELEASE, Reduction.NONE))
    seconds = time.process_time() - start
    return {"states": len(graph.states), "exploring": seconds, "growth": peak_bytes() - before}


def decided(examiner, properties):
    start = time.process_time()
    found = [examiner.examine(each) for each in properties]
    return {
        "states": len(found[0].graph.states),
        "decided": not any(each.gap for each in found),
        "searching": time.process_time() - start,
    }


def decide(workloads):
    return decided(Examiner(flat(workloads), RELEASE), FIRST_SEVEN)


def derived(name):
    from properties import proposals

    return decided(Examiner(flat(6), getattr(proposals, name)), FIRST_SEVEN)


def gangs(room):
    from schedcheck._analyses.check import check_all
    from schedcheck.coscheduling._plugin import SCHEDULER as COSCHEDULING

    scenario = two_gangs(room)
    policy, properties = COSCHEDULING.default_release, list(COSCHEDULING.properties.values())
    results = check_all(scenario, COSCHEDULING.releases[policy], properties, Budget.of(seconds=600))
    return {"verdicts": [each.verdict for each in results], "gaps": [each.gap for each in results]}


def sweep(highest):
    result = schedcheck.prove(
        flat(4), RELEASE, "quota-limits", range=(1, highest), pin=["priority"], steps=None
    )
    return {"verdict": result.verdict}


def prove(workloads, release, fair_sharing):
    results = schedcheck.prove(
        flat(workloads, fair_sharing), release, PROVED, steps=None, workers=2
    )
    return {"verdicts": [result.verdict for result in results]}


def explain(path):
    """The whole command, in this process."""
    from click.testing import CliRunner

    from schedcheck._cli.main import main

    done = CliRunner().invoke(main, ["explain", path, "--json"], catch_exceptions=False)
    states = json.loads(done.stdout)["states"]
    return {"status": done.exit_code, "states": states}


if __name__ == "__main__":
    name, arguments = json.loads(sys.argv[1])
    print(json.dumps(globals()[name](*arguments) | {"peak": peak_bytes()}))
