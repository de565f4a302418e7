"""A user's policies and property. The stored counterexamples refer to these by name."""

from schedcheck.kueue import RELEASES, invariant

HOSTILE_TEXT = (
    '../../x\n# [a](b) `c` </script><img src=x onerror=alert(1)> """ \x1b[2J\u2028kind: x'
)


def _by_priority_then_age(a, b):
    return (-a.priority, a.timestamp) < (-b.priority, b.timestamp)


def _calm(cluster):
    return all(each.status != "evicting" for each in cluster.workloads)


unsticky = RELEASES["v0.19.2"].derive("unsticky", queue_order=_by_priority_then_age)
calm = invariant("calm", _calm, claim="Nothing is ever evicted.")
hostile_policy = RELEASES["v0.19.2"].derive(HOSTILE_TEXT, queue_order=_by_priority_then_age)
hostile_property = invariant(HOSTILE_TEXT, _calm, claim="<b>bold</b> *and* www.example.org")
