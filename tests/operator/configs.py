from schedcheck._k8s.documents import dump_documents
from schedcheck.kueue import RELEASES, ClusterQueue, Quota, Scenario, Workload
from schedcheck.kueue._api.spec import Admission
from schedcheck.kueue._plugin import SCHEDULER

NEWEST = RELEASES["v0.19.2"]


def team(name, gpus, cohort="org", **settings):
    return ClusterQueue(name, Quota(gpus, "gpu"), cohort, **settings)


def sharing(**more):
    """Two teams that reclaim from each other under fair sharing, which can loop."""
    preempts = {"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"}
    queues = [team("vision", 2, **preempts), team("speech", 6, **preempts)]
    return Scenario(queues, fair_sharing=True, **more)


def running(name, queue, gpus, rank=0, priority=0):
    admission = Admission(((("gpu", "default"),),), rank, rank)
    return Workload(name, queue, {"gpu": gpus}, priority=priority, admission=admission)


def manifests(scenario):
    return dump_documents(SCHEDULER.write(scenario, NEWEST))
