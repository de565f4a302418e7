"""`resources.transformations`: what a pod's requests count as."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.release import Release
from schedcheck.kueue._releases import changes
from schedcheck.plugin import Amount
from schedcheck.plugin.k8s import Field


class Transformation(NamedTuple):
    """What one unit of a resource counts as. `factor` names a request that scales the outputs."""

    source: Field
    outputs: dict[str, Amount]
    retains: bool
    factor: str


def read_transformation(rule: Field, release: Release) -> Transformation:
    rule.only("input strategy multiplyBy outputs")
    retains = rule["strategy"].choice(("Retain", "Replace"), "Retain") == "Retain"
    factor = rule["multiplyBy"].text("")
    if factor and not release.has(changes.MULTIPLY_BY):
        raise rule["multiplyBy"].error(f"is unknown to Kueue {release.name}, which does not start")
    return Transformation(rule, rule["outputs"].quantities(), retains, factor)


def transformed(
    requests: Mapping[str, Amount],
    rules: Mapping[str, Transformation],
    release: Release,
    notes: Notes,
) -> dict[str, Amount]:
    """Kueue: `applyResourceTransformations`."""

    def as_used(amount: Amount) -> Amount:
        exact = amount == ceil(amount) or release.has(changes.EXACT_TRANSFORMATIONS)
        return amount if exact else ceil(amount)

    counted = {r: amount for r, amount in requests.items() if r not in rules or rules[r].retains}
    retained = set(counted)
    for resource, amount in requests.items():
        if (rule := rules.get(resource)) is None:
            continue
        scaled = amount * as_used(requests.get(rule.factor, 1))
        if rule.retains and scaled != amount and not release.has(changes.SEPARATE_OUTPUTS):
            counted[resource] += scaled - amount
        for name, each in rule.outputs.items():
            if name in retained and not release.has(changes.SEPARATE_OUTPUTS):
                what = f"on Kueue {release.name}, an output that a pod also requests"
                notes.refuse(rule.source["outputs"][name], what, "the two are added")
            counted[name] = counted.get(name, 0) + each * as_used(scaled)
    return counted
