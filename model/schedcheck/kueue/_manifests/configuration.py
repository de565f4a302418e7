"""The settings of Kueue's controller manager."""

from collections.abc import Iterator

from attrs import frozen

from schedcheck.kueue._api.spec import FINAL_SHARE, INITIAL_SHARE
from schedcheck.kueue._manifests.gates import is_modelled
from schedcheck.kueue._manifests.inventory import OTHER, Inventory
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.plugin.k8s import Document, Field, shown

_FIELDS = """apiVersion kind metadata admissionFairSharing clientConnection controller fairSharing
    featureGates health integrations internalCertManagement leaderElection
    manageJobsWithoutQueueName managedJobsNamespaceSelector metrics multiKueue namespace
    objectRetentionPolicies pprofBindAddress queueVisibility resources tls visibilityServer
    waitForPodsReady webhook"""
_WAITING = "timeout blockAdmission requeuingStrategy recoveryTimeout"
_FLAG = "--feature-gates"


@frozen
class Configuration:
    fair_sharing: tuple[str, ...]
    gates: dict[str, bool]
    excluded_prefixes: tuple[str, ...]
    manages_jobs: bool
    job_namespaces: Field
    requeues_by_creation: bool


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


def _flag_gates(inventory: Inventory) -> Iterator[tuple[str, bool, Field]]:
    """Gates set on the command line of Kueue's own Deployment."""
    for item in inventory[OTHER]:
        if item.document.kind != "Deployment" or "kueue" not in item.owner:
            continue
        for container in item["spec"]["template"]["spec"]["containers"]:
            previous = ""
            for argument in (*container["command"], *container["args"]):
                text = str(argument.value)
                if previous == _FLAG or text.startswith(f"{_FLAG}="):
                    for setting in filter(None, argument.text("").split(",")):
                        gate, _, value = setting.removeprefix(f"{_FLAG}=").partition("=")
                        if gate and value.strip().lower() not in ("true", "false"):
                            raise argument.error(f"{shown(gate)} must be set to true or false")
                        if gate:
                            yield gate.strip(), value.strip().lower() == "true", argument
                previous = text


def _refuse_unmodelled(root: Field, gates: dict[str, bool], notes: Notes) -> None:
    waiting = root["waitForPodsReady"]
    if _switched_on(waiting, _WAITING) and not gates.get("DisableWaitForPodsReady"):
        notes.refuse(waiting, "waitForPodsReady", "pods are ready as soon as they are admitted")
    if root["admissionFairSharing"].present:
        instead = "queues are ordered by priority and age"
        notes.refuse(root["admissionFairSharing"], "admission fair sharing", instead)
    if root["multiKueue"].present:
        notes.refuse(root["multiKueue"], "MultiKueue", "workloads run in this cluster")
    resources = root["resources"].only(
        "excludeResourcePrefixes transformations deviceClassMappings quotaCheckStrategy"
    )
    if list(resources["transformations"]):
        instead = "requests are counted as written"
        notes.refuse(resources["transformations"], "resource transformation", instead)
    if list(resources["deviceClassMappings"]):
        what = "dynamic resource allocation (DRA)"
        notes.refuse(resources["deviceClassMappings"], what, "claims use no quota")
    strategy = resources["quotaCheckStrategy"]
    if strategy.choice(("BlockUndeclared", "IgnoreUndeclared"), "") == "IgnoreUndeclared":
        instead = "a request that its queue does not cover never fits"
        notes.refuse(strategy, "quotaCheckStrategy IgnoreUndeclared", instead)


def read_configuration(inventory: Inventory, notes: Notes) -> Configuration:
    root, *others = inventory["Configuration"] or [Field.of(Document("", {}))]
    if others:
        raise others[0].error(f"a second Configuration; the first is at {root.document.source}")
    root.only(_FIELDS)
    settings = [(gate, each.boolean(), each) for gate, each in root["featureGates"].entries()]
    gates: dict[str, bool] = {}
    modelled = {}
    for gate, value, field in (*settings, *_flag_gates(inventory)):
        if gates.setdefault(gate, value) != value:
            raise field.error(f"the feature gate {gate} is set both to true and to false")
        if is_modelled(gate, value, field, notes):
            modelled[gate] = value
    _refuse_unmodelled(root, gates, notes)
    frameworks = [each.text() for each in root["integrations"]["frameworks"]]
    return Configuration(
        _fair_sharing(root["fairSharing"], notes),
        modelled,
        tuple(each.text() for each in root["resources"]["excludeResourcePrefixes"]),
        not frameworks or "batch/job" in frameworks,
        root["managedJobsNamespaceSelector"],
        root["waitForPodsReady"]["requeuingStrategy"]["timestamp"].value == "Creation",
    )
