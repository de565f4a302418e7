from pathlib import Path

from schedcheck._analyses.audit import audit
from schedcheck._analyses.audit.coverage import Subject
from schedcheck._search.budget import UNLIMITED
from schedcheck.kueue import ClusterQueue, Quota, Scenario
from schedcheck.kueue._properties.built_in import PROPERTIES
from tests.operator.configs import NEWEST, manifests

LOOP = "preemption-loop"
PAIRS = ("--depth", 2, "--property", LOOP)
"""Options that are enough to find the loop of `looping`."""


def pair(prefix="", **settings):
    """Under fair sharing the owner reclaims, but borrows memory, so its victim goes first."""

    def queue(name, cpu, memory, **settings):
        quotas = [Quota(cpu, "cpu"), Quota(memory, "memory")]
        return ClusterQueue(prefix + name, quotas, f"{prefix}org", **settings)

    return [
        queue("owner", 8, 1, **{"reclaim_within_cohort": "Any", **settings}),
        queue("guest", 0, 8),
    ]


def looping(**more):
    return Scenario(pair(), fair_sharing=True, **more)


def calm():
    return Scenario(pair(reclaim_within_cohort="Never"), fair_sharing=True)


def written(name, scenario):
    Path(name).write_text(manifests(scenario))
    return name


def report_on(scenario, depth=2, names=(LOOP,), policy=NEWEST, **more):
    properties = [PROPERTIES[name] for name in names]
    return audit(Subject.of(scenario, policy, depth), properties, UNLIMITED, **more)
