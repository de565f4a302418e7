"""The settings of Kueue's controller manager."""

from collections.abc import Mapping

from attrs import evolve, frozen

from schedcheck.kueue._api.spec import FINAL_SHARE, INITIAL_SHARE
from schedcheck.kueue._manifests.gates import can_be_set, is_modelled
from schedcheck.kueue._manifests.installation import find_configuration, flag_gates, helm_values
from schedcheck.kueue._manifests.inventory import Inventory
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.release import Release
from schedcheck.kueue._manifests.transformations import (
    Transformation,
    read_transformation,
    transformed,
)
from schedcheck.kueue._releases import changes
from schedcheck.plugin import Amount
from schedcheck.plugin.k8s import NAME_LABEL, Document, Field

_FIELDS = """apiVersion kind metadata admissionFairSharing clientConnection controller fairSharing
    featureGates health integrations internalCertManagement leaderElection
    manageJobsWithoutQueueName managedJobsNamespaceSelector metrics multiKueue namespace
    objectRetentionPolicies pprofBindAddress queueVisibility resources tls visibilityServer
    waitForPodsReady webhook"""
_INTEGRATIONS = "frameworks externalFrameworks labelKeysToCopy podOptions"
_WAITING = "timeout blockAdmission requeuingStrategy recoveryTimeout"


@frozen
class Configuration:
    # None if the input has no Configuration.
    source: Field | None
    # Its settings, which are empty then.
    root: Field
    fair_sharing: tuple[str, ...]
    release: Release
    # The feature gates that the scenario carries, and all that are set.
    gates: dict[str, bool]
    all_gates: Mapping[str, bool]
    # Where the manager's command line sets any.
    gates_flag: Field | None
    excluded_prefixes: tuple[str, ...]
    transformations: Mapping[str, Transformation]
    # Kinds in lower case. None stands for all.
    integrations: frozenset[str] | None
    job_namespaces: Field
    # v1beta1's own selectors for Pods.
    pod_options: Field
    waits_for_pods_ready: bool | None
    requeues_by_creation: bool

    @property
    def gates_off(self) -> frozenset[str]:
        return frozenset(gate for gate, value in self.all_gates.items() if not value)

    def is_on(self, gate: str) -> bool:
        """For a gate that bears on how manifests are read."""
        return self.all_gates[gate] if gate in self.all_gates else self.release.turns_on(gate)

    def manages(self, kind: str) -> bool:
        return self.integrations is None or kind.lower() in self.integrations

    def counted(self, requests: Mapping[str, Amount], notes: Notes) -> dict[str, Amount]:
        """What one pod's requests take from quota."""
        kept = {r: a for r, a in requests.items() if not r.startswith(self.excluded_prefixes)}
        return transformed(kept, self.transformations, self.release, notes)


def _switched_on(block: Field, fields: str) -> bool:
    """v1beta1 has an `enable` field, where in v1beta2 the block's presence says it."""
    if block.document.version == "v1beta1":
        return block.only(f"enable {fields}")["enable"].boolean(False)
    if block["enable"].present:
        raise block["enable"].error("is a v1beta1 field; in v1beta2 the block's presence enables")
    return block.only(fields).present


def _fair_sharing(block: Field, notes: Notes) -> tuple[str, ...]:
    enabled = _switched_on(block, "preemptionStrategies")
    both = (FINAL_SHARE, INITIAL_SHARE)
    field = notes.places("Scenario", "")["fair_sharing"] = block["preemptionStrategies"]
    strategies = tuple(each.choice(both) for each in field)
    if strategies and not enabled:
        notes.warn(field, "does nothing without `enable: true`")
    if enabled and not strategies and block.document.version == "v1beta2":
        notes.warn(field, f"Kueue requires this list in v1beta2; using {' and '.join(both)}")
    return (strategies or both) if enabled else ()


def _check_resources(resources: Field, notes: Notes) -> None:
    resources.only("excludeResourcePrefixes transformations deviceClassMappings quotaCheckStrategy")
    if list(resources["deviceClassMappings"]):
        notes.assume(resources, "devices of dynamic resource allocation (DRA) are plain resources")
    strategy = resources["quotaCheckStrategy"]
    if strategy.choice(("BlockUndeclared", "IgnoreUndeclared"), "") == "IgnoreUndeclared":
        instead = "a request that its queue does not cover never fits"
        notes.refuse(strategy, "quotaCheckStrategy IgnoreUndeclared", instead)


def _integrations(frameworks: Field) -> frozenset[str]:
    return frozenset({each.text().rpartition("/")[2] for each in frameworks} or {"job"})


def _job_namespaces(root: Field) -> Field:
    selector = root["managedJobsNamespaceSelector"]
    exempt = ["kube-system", root["namespace"].text("kueue-system")]
    default = {"matchExpressions": [{"key": NAME_LABEL, "operator": "NotIn", "values": exempt}]}
    return selector if selector.present else evolve(selector, value=default)


def _refuse_crash_on_admission(gate: Field, release: Release, notes: Notes) -> None:
    if release.has(changes.ENTRY_PENALTY) and not release.has(changes.PENALTY_NEEDS_CONFIGURATION):
        what = (
            "the gate AdmissionFairSharing without `admissionFairSharing`, "
            f"with which Kueue {release.name} crashes,"
        )
        notes.refuse(gate, what, "it is taken to be false")


def read_configuration(
    inventory: Inventory, release: Release, overrides: Mapping[str, bool], notes: Notes
) -> Configuration:
    values = helm_values(inventory, notes)
    found = find_configuration(inventory, values, notes)
    root = found.root.only(_FIELDS) if found else Field.of(Document("", {}))
    settings = [(gate, each.boolean(), each) for gate, each in root["featureGates"].entries()]
    flags = list(flag_gates(inventory, values))
    settings = [each for each in (*settings, *flags) if each[0] not in overrides]
    option = Field.of(Document("--gate", {}))
    settings += [
        (gate, evolve(option, value=on).boolean(), option) for gate, on in overrides.items()
    ]
    gates: dict[str, bool] = {}
    modelled = {}
    for gate, value, field in settings:
        if gates.setdefault(gate, value) != value:
            raise field.error(f"the feature gate {gate} is set both to true and to false")
        if is_modelled(gate, value, field, notes):
            modelled[gate] = value
    for gate, value, field in settings:
        if not can_be_set(gate, value, release.name, field, notes):
            gates.pop(gate, None)
        if gate == "AdmissionFairSharing" and value and not root["admissionFairSharing"].present:
            _refuse_crash_on_admission(field, release, notes)
    resources = root["resources"]
    _check_resources(resources, notes)
    rules = {
        rule["input"].text(): read_transformation(rule, release)
        for rule in resources["transformations"]
    }
    integrations = root["integrations"].only(_INTEGRATIONS)
    # Where it is on by default, only the gate switches it off.
    waits = _switched_on(root["waitForPodsReady"], _WAITING) or None
    requeuing = root["waitForPodsReady"]["requeuingStrategy"]
    return Configuration(
        source=found.source if found else None,
        fair_sharing=_fair_sharing(root["fairSharing"], notes),
        gates=modelled,
        all_gates=gates,
        gates_flag=next((field for *_, field in flags), None),
        release=release,
        excluded_prefixes=tuple(each.text() for each in resources["excludeResourcePrefixes"]),
        transformations=rules if gates.get("ConfigurableResourceTransformations", True) else {},
        integrations=_integrations(integrations["frameworks"]) if found else None,
        pod_options=integrations["podOptions"].only("namespaceSelector podSelector"),
        job_namespaces=_job_namespaces(root),
        root=root,
        waits_for_pods_ready=False if gates.get("DisableWaitForPodsReady") else waits,
        requeues_by_creation=requeuing["timestamp"].value == "Creation",
    )
