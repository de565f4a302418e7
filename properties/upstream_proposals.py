"""Two upstream proposals as policies, and a property of steps. docs/policies.md shows them."""

from schedcheck.kueue import RELEASES, every_step


# https://github.com/kubernetes-sigs/kueue/tree/main/keps/7990-preemption-cost
def _once_preempted(names, change):
    if change.after in ("finished", "deleted"):
        return names - {change.workload}
    return names | {change.workload} if change.by else names


priority_boost = RELEASES["v0.19.2"].derive(
    "priority-boost",
    memory=frozenset(),
    remember=_once_preempted,
    effective_priority=lambda w: w.base_priority + 150 * (w.name in w.snapshot.memory),
)


# https://github.com/kubernetes-sigs/kueue/pull/13616
def _without_victims_last(a, b):
    a_blocked, b_blocked = a.mode == "no-candidates", b.mode == "no-candidates"
    return RELEASES["v0.19.0"].flavor_order(a, b) if a_blocked == b_blocked else b_blocked


viable_flavors_first = RELEASES["v0.19.0"].derive(
    "viable-flavors-first", flavor_order=_without_victims_last
)

only_borrowers = every_step(
    "only-borrowers",
    lambda step: all(p.victim.would_borrow for p in step.preemptions),
    claim="Only workloads of queues that borrow are evicted.",
)
