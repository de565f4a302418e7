"""Which flavors a pod set may use: taints, node labels and topology."""

from collections.abc import Collection, Mapping

from schedcheck.kueue._api.spec import PodSet, Requirement, ResourceFlavor, Taint, Toleration


def may_use(
    pod_set: PodSet, flavor: ResourceFlavor, label_keys: Collection[str], *, topology_only: bool
) -> bool:
    """Constraints on labels outside `label_keys` are left to kube-scheduler.

    In a queue whose flavors all have a topology (`topology_only`), asking for one is implied.
    Kueue: `checkFlavorForPodSets`.
    """
    if not topology_only and (pod_set.topology is None) != (flavor.topology is None):
        return False
    tolerations = pod_set.tolerations + flavor.tolerations
    for taint in flavor.node_taints:
        if taint.effect != "PreferNoSchedule" and not any(_covers(t, taint) for t in tolerations):
            return False
    labels = dict(flavor.node_labels)
    if any(key in label_keys and labels.get(key) != value for key, value in pod_set.node_selector):
        return False
    terms = [[each for each in term if each.key in label_keys] for term in pod_set.node_affinity]
    return not terms or any(all(_matches(each, labels) for each in term) for term in terms)


def _covers(toleration: Toleration, taint: Taint) -> bool:
    if toleration.effect not in ("", taint.effect) or toleration.key not in ("", taint.key):
        return False
    return toleration.operator == "Exists" or toleration.value == taint.value


def _matches(requirement: Requirement, labels: Mapping[str, str]) -> bool:
    value = labels.get(requirement.key)
    if requirement.operator in ("Gt", "Lt"):
        return any(_compares(value or "", requirement.operator, v) for v in requirement.values)
    return {
        "In": value in requirement.values,
        "NotIn": value not in requirement.values,
        "Exists": value is not None,
        "DoesNotExist": value is None,
    }[requirement.operator]


def _compares(value: str, operator: str, bound: str) -> bool:
    try:
        return int(value) > int(bound) if operator == "Gt" else int(value) < int(bound)
    except ValueError:
        return False
