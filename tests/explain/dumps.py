"""Small random dumps: the hunt's scenarios, stopped at a random point of a random run."""

from random import Random

from attrs import evolve

from schedcheck._base.errors import Unmodelled
from schedcheck._findings.recording import load_recordings
from schedcheck.kueue import RELEASES, Admission
from schedcheck.kueue._api.spec import WHILE_BORROWING, Eviction
from schedcheck.kueue._plugin import SCHEDULER
from tests.data import RECORDINGS

REPORTS = list(load_recordings(RECORDINGS / "reports.jsonl.gz"))
AIMS = ("preemption-loop", "preemption-loop", "starvation", "admission-order", "excess-preemption")
TAGS = list(RELEASES)


def random_dump(seed, gate=None):
    """A scenario in which every workload exists, and the release to check it on.

    Consecutive seeds go through all releases. Half switch some gates. With a `gate`, only that is
    switched, and they go through the releases that have it.
    """
    random = Random(seed)
    tags = [tag for tag in TAGS if not gate or gate in RELEASES[tag]._mechanics.gates]
    policy = RELEASES[tags[seed % len(tags)]]
    scenario = SCHEDULER.draw(random, policy, random.choice(AIMS))
    # Few random scenarios loop, so some are the reported ones.
    if random.random() < 0.25:
        reported = evolve(random.choice(REPORTS).scenario(), gates=())
        scenario = scenario if policy._mechanics.unmodelled(reported) else reported
    if gate:
        switched = scenario.replace(gates={gate: not policy._mechanics.gates[gate]})
        scenario = scenario if policy._mechanics.unmodelled(switched) else switched
    elif random.random() < 0.5:
        scenario = SCHEDULER.draw_gates(random, scenario, policy)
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
    dump = evolve(scenario, workloads=dumped)
    changed = _with_history(random, dump, times)
    return dump if policy._mechanics.unmodelled(changed) else changed, policy


def _with_history(random, dump, times):
    """Now and then: Pods, earlier evictions, a stopped queue, or quota cut under its holders."""

    def workload(each):
        if random.random() < 0.15:
            each = evolve(each, after_eviction=random.choice(("gone", "replaced")))
        if not each.admission and random.random() < 0.15:
            reason = random.choice(("AdmissionCheck", WHILE_BORROWING))
            each = evolve(each, eviction=Eviction(each.created + random.randrange(times), reason))
        return each

    def queue(each):
        if random.random() < 0.04:
            return evolve(each, stop_policy=random.choice(("Hold", "HoldAndDrain")))
        if random.random() < 0.1:
            quotas = [evolve(q, nominal=q.nominal // 2, lending_limit=None) for q in each.quotas]
            return evolve(each, quotas=quotas)
        return each

    return evolve(
        dump, workloads=[*map(workload, dump.workloads)], queues=[*map(queue, dump.queues)]
    )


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
