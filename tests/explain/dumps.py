"""Small random dumps: the hunt's scenarios, stopped at a random point of a random run."""

from random import Random

from attrs import evolve

from schedcheck._base.errors import Unmodelled
from schedcheck._findings.recording import load_recordings
from schedcheck.kueue import RELEASES, Admission
from schedcheck.kueue._plugin import SCHEDULER
from tests.data import RECORDINGS

REPORTS = list(load_recordings(RECORDINGS / "reports.jsonl.gz"))
AIMS = ("preemption-loop", "preemption-loop", "starvation", "admission-order")


def random_dump(seed):
    """A scenario in which every workload exists, and the release to check it on."""
    random = Random(seed)
    policy = RELEASES[random.choice([*RELEASES, *[list(RELEASES)[-1]] * 4])]
    scenario = SCHEDULER.draw(random, policy, random.choice(AIMS))
    # Few random scenarios loop, so some are the reported ones.
    if random.random() < 0.25:
        report = random.choice(REPORTS)
        scenario, policy = report.scenario(), RELEASES[report.release]
    workloads = [evolve(each, recurring=False) for each in scenario.workloads]
    workloads += [evolve(each, name=f"{each.name}x") for each in workloads if random.random() < 0.3]
    scenario = evolve(scenario, workloads=workloads[:7], deletion=False, retries=False)
    model = SCHEDULER.model(scenario, policy, reduced=False)
    state = model.initial
    for _ in range(random.randint(0, 12)):
        try:
            moves = [after for step, after in model.moves(state) if step.verb != "finish"]
        except Unmodelled:
            break
        state = random.choice(moves or [state])
    # Few distinct times make ties.
    times = random.choice((2, 100))
    dumped = [
        _dumped(model.layout, state, w, random.randrange(times), random.randrange(times))
        for w in model.layout.everyone
    ]
    return evolve(scenario, workloads=dumped), policy


def _dumped(layout, state, w, created, reserved):
    workload = layout.workloads[w]
    if w not in state.holding.held:
        return evolve(workload, created=created)
    options = layout.options(w, state.holding.flavors_of(w, len(layout.asks[w])))
    flavors = [[] for _ in workload.pod_sets]
    for ask, option in zip(layout.asks[w], options, strict=True):
        flavors[ask.pod_set] += [(resource, option.flavor) for resource in ask.resources]
    status = state.status(w).replace("second-pass", "reserved")
    return evolve(
        workload, admission=Admission(tuple(map(tuple, flavors)), created, reserved, status)
    )
