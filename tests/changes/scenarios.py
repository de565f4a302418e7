from pathlib import Path
from random import Random

from schedcheck._k8s.documents import dump_documents
from schedcheck.kueue import RELEASES, ClusterQueue, Edit, Quota, Scenario, Workload
from schedcheck.kueue._manifests.then import write_side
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


def one_of_two_drained(workloads=()):
    """Writes the manifests before and after one of a queue's two LocalQueues is drained."""
    both = [Workload(each, "q", namespace=each) for each in ("drained", "steady")]
    drain = Edit.update("LocalQueue", "drained/q", stop_policy="HoldAndDrain")
    scenario = Scenario([ClusterQueue("q", 1)], [*both, *workloads], then=[drain])
    left_out = [{"name": each.name, "namespace": each.namespace} for each in both]
    for name, made in (("old.yaml", ()), ("new.yaml", [drain])):
        objects = write_side(scenario, NEWEST.release, made)
        Path(name).write_text(
            dump_documents([e for e in objects if e.get("metadata") not in left_out])
        )
    return "old.yaml", "new.yaml"
