"""What a finding needs of a cluster, and whether the cluster's Kueue is set up so."""

import json
import re
from collections.abc import Iterator, Sequence

from schedcheck.kueue._api.edits import upsets
from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._live.stage import VERBS
from schedcheck.kueue._manifests.installation import is_manager
from schedcheck.kueue._manifests.inventory import CONFIGURATION_GROUP
from schedcheck.kueue._manifests.read import read
from schedcheck.kueue._manifests.write import Object, write
from schedcheck.kueue._model.timed import uses_time
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Cluster, InputError, Kind
from schedcheck.plugin.k8s import Document, Field, parse_documents

_WORD = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = re.compile(rf"(?=.{{1,200}}$){_WORD}(\.{_WORD})*")
_CONFIG_MAPS = Kind("", "ConfigMap")


def unplayable(scenario: Scenario, policy: Policy, events: Sequence[str]) -> Iterator[str]:
    for verb in dict.fromkeys(each.partition(" ")[0] for each in events):
        if verb not in (*VERBS, "cycle", "requeue", "reconcile"):
            yield f"the event {verb!r}"
    yield from upsets(scenario)
    if use := uses_time(scenario, policy):
        yield use
    for flavor in scenario.flavors:
        if flavor.topology:
            yield f"the topology of ResourceFlavor {flavor.name}, which needs nodes"
    for each in scenario.workloads:
        if each.exists:
            yield f"{each.name}, which exists before the first step"
        if each.after_eviction == "replaced":
            yield f"{each.name}, which is replaced once evicted"
    for item in write(scenario, policy.release)[1:]:
        if not _NAME.fullmatch(name := item["metadata"]["name"]):
            yield f"the {item['kind']} {name!r}, whose name Kubernetes rejects"


def installation(cluster: Cluster) -> list[Object]:
    """Kueue's Deployment with the ConfigMaps that it mounts, or else the usual ConfigMap."""
    found, mounted = [], {("kueue-system", "kueue-manager-config")}
    for each in cluster.objects(Kind("apps", "Deployment")):
        if is_manager(Field.of(Document("the cluster", each))):
            found.append(each)
            volumes = each["spec"]["template"]["spec"].get("volumes", [])
            names = [volume["configMap"]["name"] for volume in volumes if "configMap" in volume]
            mounted = {(each["metadata"]["namespace"], name) for name in names}
    for namespace, name in sorted(mounted):
        maps = cluster.objects(_CONFIG_MAPS, namespace)
        found += [each for each in maps if each["metadata"]["name"] == name]
    return found


def unmet_needs(
    scenario: Scenario, policy: Policy, installation: Sequence[Document], running: Policy
) -> list[str] | None:
    """Reads the finding's objects as the installation would, and compares the scenarios."""
    if not any(f"{CONFIGURATION_GROUP}/" in str(Field.of(each).value) for each in installation):
        return None
    scenario, release = running._gated(policy._gated(scenario)), running.release
    _, *objects = parse_documents(json.dumps(write(scenario, release)), "the finding")
    try:
        there = read([*installation, *objects], options={}, release=release, gates={}).scenario
    except InputError as error:
        return [str(error)]
    return list(_differences(scenario, policy, there, running))


def _differences(needed: Scenario, policy: Policy, there: Scenario, run: Policy) -> Iterator[str]:
    def sharing(scenario: Scenario) -> str:
        return f"[{', '.join(scenario.fair_sharing)}]" if scenario.fair_sharing else "off"

    if needed.fair_sharing != there.fair_sharing:
        yield f"fairSharing is {sharing(there)}, and must be {sharing(needed)}"
    if there.wait_for_pods_ready.block_admission:
        yield "waitForPodsReady.blockAdmission must be false"
    # A default that differs between two releases is part of the build that is being tried.
    wanted = {**run._mechanics.gates, **policy._mechanics.gates, **dict(needed.gates)}
    actual = {**run._mechanics.gates, **dict(there.gates)}
    for gate in dict((*needed.gates, *there.gates)):
        if gate in actual and actual[gate] != wanted.get(gate, actual[gate]):
            value = str(actual[gate]).lower()
            yield f"the feature gate {gate} is {value} (to try that, pass --gate {gate}={value})"
    requests = [
        {w.name: [dict(pod_set.requests) for pod_set in w.pod_sets] for w in each.workloads}
        for each in (needed, there)
    ]
    if requests[0] != requests[1]:
        yield "`resources` excludes or transforms a resource that the workloads request"
