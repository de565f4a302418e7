"""The feature gates under which a scenario runs."""

from attrs import evolve

from schedcheck.kueue._api.spec import PodSet, Scenario
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import InputError


def without_topologies(scenario: Scenario) -> Scenario:
    """What Kueue makes of a scenario while the gate TopologyAwareScheduling is off."""

    def unplaced(pod_set: PodSet) -> PodSet:
        # A topology request still tells a pod set from its like in the scheduling hash.
        variant = variants.setdefault((pod_set.topology, pod_set.variant), len(variants))
        return evolve(pod_set, topology=None, variant=variant)

    variants: dict[tuple[str | None, int], int] = {}
    return evolve(
        scenario,
        flavors=[evolve(flavor, topology=None) for flavor in scenario.flavors],
        workloads=[evolve(w, pod_sets=[*map(unplaced, w.pod_sets)]) for w in scenario.workloads],
    )


def enabled_gates(scenario: Scenario, policy: Policy) -> frozenset[str]:
    """Also refuses whatever is not modelled for the release."""
    mechanics, scenario = policy._mechanics, policy._gated(scenario)
    if use := mechanics.unmodelled(scenario):
        raise InputError(f"{use} is not modelled for Kueue {policy.release}")
    for gate, _ in scenario.gates:
        if gate not in mechanics.gates:
            raise InputError(
                f"feature gate {gate} is not modelled for Kueue {policy.release}, "
                f"which has {', '.join(mechanics.gates)}"
            )
    return frozenset(gate for gate, on in {**mechanics.gates, **dict(scenario.gates)}.items() if on)
