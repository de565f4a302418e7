from random import Random

from schedcheck.kueue import RELEASES, ClusterQueue, Edit, Quota, Scenario, Workload
from schedcheck.kueue._plugin import SCHEDULER

NEWEST = RELEASES["v0.19.2"]


def drawn(seed, most=3):
    """A hunt's scenario with few workloads, and edits, a fault or both."""
    random = Random(seed)
    policy = RELEASES[random.choice(["v0.18.0", "v0.19.2"])]
    scenario = SCHEDULER.draw(random, policy, random.choice(["starvation", "idle-quota"]))
    scenario = scenario.replace(workloads=scenario.workloads[-most:])
    changes, faults = [(True, 0), (False, 1), (True, 0), (True, 1)][seed % 4]
    return SCHEDULER.draw_changes(random, scenario, policy, changes=changes, faults=faults), policy


def borrower_leaves(**more):
    """`guest` takes the owner's quota, and is then moved to another cohort."""
    return Scenario(
        [ClusterQueue("owner", 1, "old"), ClusterQueue("guest", 0, "old")],
        [Workload("borrower", "guest"), Workload("owed", "owner")],
        then=[Edit.update("ClusterQueue", "guest", cohort="new")],
    ).replace(**more)


def two_flavors(**more):
    quotas = [Quota(1, flavor="reserved"), Quota(0, flavor="spot")]
    return Scenario([ClusterQueue("team", quotas)], [Workload("job", "team")], **more)
