"""Whether a workload that requests nothing, and so has no flavor, waits for admission checks.

Kueue has had four rules for it, in `AdmissionChecksForWorkload`.
"""

from schedcheck.kueue._api.spec import ClusterQueue


def any_on_no_flavor(queue: ClusterQueue) -> bool:
    return any(not check.on_flavors for check in queue.admission_checks)


def all_on_every_flavor(queue: ClusterQueue) -> bool:
    flavors = {quota.flavor for quota in queue.quotas}
    return any_at_all(queue) and all(
        not check.on_flavors or set(check.on_flavors) == flavors for check in queue.admission_checks
    )


def any_at_all(queue: ClusterQueue) -> bool:
    return bool(queue.admission_checks)


def never(queue: ClusterQueue) -> bool:
    return False
