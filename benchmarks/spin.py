"""Running flat_cohort.pml on a scenario."""

import os
import re
import resource
import shutil
import subprocess
import tempfile
from itertools import product
from pathlib import Path
from typing import NamedTuple

MODEL = Path(__file__).with_name("flat_cohort.pml")
SETTINGS = {
    "Never": "NEVER",
    "LowerPriority": "LOWER_PRIORITY",
    "LowerOrNewerEqualPriority": "NEWER_EQUAL",
    "Any": "ANY",
}
# No state is independent of another here, so partial-order reduction only costs SPIN time.
SAFETY = ("-DSAFETY", "-DNOFAIR", "-DNOCLAIM", "-DSFH")
COMMON = ("-w", "-DNOREDUCE", "-DNOBOUNDCHECK", "-DMEMLIM=16000")


class Run(NamedTuple):
    """`built` and `searched` are CPU seconds."""

    violated: bool
    states: int
    built: float
    searched: float


def children_seconds():
    """The CPU time of the processes that this one has started and that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def header(scenario, release, sweep):
    levels = sorted({each.priority for each in scenario.workloads})
    queues = [queue.name for queue in scenario.queues]
    setup = []
    for q, queue in enumerate(scenario.queues):
        setup += [
            f"nominal[{q}] = {queue.quotas[0].nominal}",
            f"strict_fifo[{q}] = {int(queue.queueing_strategy == 'StrictFIFO')}",
            f"within[{q}] = {SETTINGS[queue.within_cluster_queue]}",
            f"reclaim[{q}] = {SETTINGS[queue.reclaim_within_cohort]}",
        ]
    for w, each in enumerate(scenario.workloads):
        setup += [
            f"queue[{w}] = {queues.index(each.queue)}",
            f"rank[{w}] = {levels.index(each.priority)}",
            f"request[{w}] = {each.pod_sets[0].requests[0][1]}",
        ]
    workloads = range(len(scenario.workloads))
    lines = [
        f"#define N {len(workloads)}",
        f"#define STICKY {int(release == 'v0.14.1')}",
        f"#define SETUP {'; '.join(setup)}",
        f"#define EACH(F) {' '.join(f'F({w})' for w in workloads)}",
    ]
    if sweep:
        # One run for each pair of quotas keeps SPIN's table small, which makes it faster.
        picks = [f'c_code {{ now.nominal[{q}] = atoi(getenv("NOMINAL{q}")); }}' for q in (0, 1)]
        picks += [
            f"if {' '.join(f':: request[{w}] = {value}' for value in sweep)} fi" for w in workloads
        ]
        lines.append(f"#define SWEEP {'; '.join(picks)}")
    return "\n".join(lines) + "\n"


def verify(scenario, name=None, *, release="v0.14.1", sweep=None, slots=18, optimise="-O2"):
    """Generate, compile and run. Without a property's `name`, only count the states.

    `sweep` is the range of all quotas and requests; the hash table has 2**`slots` entries.
    """
    switches = [[f"-D{name.upper().replace('-', '_')}"] if name else []]
    if name == "starvation":
        switches = [[*switches[0], f"-DWATCHED={w}"] for w in range(len(scenario.workloads))]
    liveness = name in ("starvation", "preemption-loop")
    flags = (optimise, *COMMON, *(("-DNFAIR=4",) if liveness else SAFETY))
    options = ("-n", "-m100000", f"-w{slots}", *(("-a", "-f") if liveness else ()))
    runs = []
    for defines in switches:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(MODEL, folder)
            Path(folder, "scenario.h").write_text(header(scenario, release, sweep))
            runs.append(_verify(folder, defines, flags, options, sweep or [0]))
        if runs[-1].violated:
            break
    return Run(runs[-1].violated, *(sum(run[field] for run in runs) for field in (1, 2, 3)))


def _verify(folder, defines, flags, options, quotas):
    def call(*command, **variables):
        environment = os.environ | variables
        return subprocess.run(
            command, cwd=folder, env=environment, check=True, capture_output=True, text=True
        ).stdout

    start = children_seconds()
    call("spin", *defines, "-a", MODEL.name)
    call("gcc", *flags, "-o", "pan", "pan.c")
    built, states, violated = children_seconds(), 0, False
    for a, b in product(quotas, repeat=2):
        report = call("./pan", *options, NOMINAL0=f"{a}", NOMINAL1=f"{b}")
        violated = "errors: 0" not in report
        if not violated and re.search("too small|not completed", report):
            raise RuntimeError(f"SPIN did not finish:\n{report}")
        # SPIN also stores the state before the setup.
        states += round(float(re.search(r"(\S+) states, stored", report)[1])) - 1
        if violated:
            break
    return Run(violated, states, built - start, children_seconds() - built)
