"""Two sets of manifests as one scenario with edits, and back."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve, fields

from schedcheck.kueue._api.edits import (
    EDITABLE,
    Edit,
    absent,
    differences,
    effective,
    object_of,
    updated,
    validate_edits,
)
from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._manifests.integrations import INTEGRATIONS
from schedcheck.kueue._manifests.inventory import CONFIGURATION_GROUP, GROUP
from schedcheck.kueue._manifests.versions import versions_in
from schedcheck.kueue._manifests.write import Object, write
from schedcheck.plugin import InputError, Reading
from schedcheck.plugin.k8s import Document, Field, name_of, namespace_of, shown

Read = Callable[[Sequence[Document]], Reading]
Key = tuple[str, str, str]
Policies = tuple[str | None, str | None]
"""A LocalQueue's stopPolicy before and after, or None where it does not exist."""

_RUNS = ("None", "None")
_NAMED = ("ClusterQueue", "Cohort", "ResourceFlavor")
_WORK = ("Workload", *INTEGRATIONS)
_QUEUE_NAME = re.compile(r"queue(?:Name|-name)': '([^']*)'")
_ONLY_GIVEN = "only workloads in the input follow a change of a WorkloadPriorityClass"
_COMPARED = ("queues", "workloads", "cohorts", "flavors", "priority_classes", "assumptions")


def documents_in(then: Any) -> list[Document]:
    """The option `then`: the documents of files, or the objects that a stored run holds."""
    match then:
        case [Document(content={"steps": _, "options": {"then": stored}})]:
            then = stored
    if not isinstance(then, list | tuple) or not all(isinstance(e, Document | dict) for e in then):
        raise InputError("options.then: expected a list of manifests")
    return [e if isinstance(e, Document) else Document("options.then", e, True) for e in then]


def _key(document: Document) -> Key:
    item = Field.of(document)
    if not (item["metadata"]["name"].present or item["metadata"]["generateName"].present):
        return document.kind, "", ""
    scoped = document.kind in ("LocalQueue", *_WORK)
    return document.kind, namespace_of(item) * scoped, name_of(item)


def _configures_kueue(document: Document) -> bool:
    in_map = document.kind == "ConfigMap" and CONFIGURATION_GROUP in str(document.content)
    return in_map or document.kind in ("Configuration", "Kueue")


def _is_work(document: Document) -> bool:
    return document.kind in _WORK and not versions_in([document])


def without_workloads(documents: Sequence[Document]) -> list[Document]:
    return [each for each in documents if not _is_work(each)]


def _of_kind(documents: Iterable[Document], kind: str) -> dict[Key, Document]:
    return {_key(each): each for each in documents if (each.group, each.kind) == (GROUP, kind)}


def _completed(old: Sequence[Document], new: Sequence[Document]) -> list[Document]:
    """Files that hold no object of a kind leave all of that kind as they are.

    Cohorts go with the ClusterQueues, since the last one may well be deleted.
    """
    if any(each.literal for each in new):
        return list(new)

    def sort(each: Document) -> str:
        kind = "ClusterQueue" if each.kind == "Cohort" else each.kind
        return "Configuration" if _configures_kueue(each) else "work" if _is_work(each) else kind

    stated, keys = {sort(each) for each in new if each.kind != "Cohort"}, set(map(_key, new))
    return [*new, *(each for each in old if sort(each) not in stated and _key(each) not in keys)]


def _joined(first: Sequence[Document], second: Sequence[Document]) -> list[Document]:
    """The first with the objects that only the second has."""
    keys = set(map(_key, first))
    others = (each for each in second if not (_configures_kueue(each) or versions_in([each])))
    return [*first, *(each for each in others if _key(each) not in keys)]


def _stop_policy(document: Document | None) -> str | None:
    return Field.of(document)["spec"]["stopPolicy"].text("None") if document else None


def _running(documents: Sequence[Document], changed: Iterable[Key]) -> list[Document]:
    """The reader leaves out the workloads of a stopped LocalQueue, but these will run."""

    def running(each: Document) -> Document:
        spec = {**each.content.get("spec", {}), "stopPolicy": "None"}
        return evolve(each, content={**each.content, "spec": spec})

    keys = set(changed)
    stopped = (e.kind == "LocalQueue" and _key(e) in keys and _stop_policy(e) for e in documents)
    pairs = zip(documents, stopped, strict=True)
    return [running(each) if policy in ("Hold", "HoldAndDrain") else each for each, policy in pairs]


def read_then(read: Read, old: Sequence[Document], given: Sequence[Document]) -> Reading:
    """Both sides are read with every object, so that each workload finds its queue."""
    if not given:
        raise InputError("--then: the files hold no objects")
    new = _completed(old, given)
    if not any(each.literal for each in old) and not _of_kind(old, "ResourceFlavor"):
        # Files without flavors are taken to have them all, without labels or taints.
        flavors = _of_kind(new, "ResourceFlavor").values()
        old = [*old, *(evolve(each, content={**each.content, "spec": {}}) for each in flavors)]
    local = _of_kind(old, "LocalQueue"), _of_kind(new, "LocalQueue")
    policies = {
        key: (_stop_policy(local[0].get(key)), _stop_policy(local[1].get(key)))
        for key in local[0] | local[1]
    }
    changed = [key for key, (before, after) in policies.items() if before != after]
    first, last = (read(_running(_joined(*pair), changed)) for pair in ((old, new), (new, old)))
    start, end = first.scenario, last.scenario
    _refuse_other_differences(start, end, old, new)
    courses = _local_queue_courses(start, local[0] | local[1], policies, _joined(old, new))
    steady = {n.partition("/")[2]: n.partition("/")[0] for n in courses if courses[n] == _RUNS}
    start = evolve(start, installation=evolve(start._installation, steady_namespaces=steady))
    edits = [
        *_object_edits(start, end, old, new),
        *_workload_edits(start, end, old, new),
        *_local_queue_edits(courses),
        Edit.update("Configuration", "", **differences("Configuration", start, end)),
    ]
    classes = [_ONLY_GIVEN] * (start.priority_classes != end.priority_classes)
    assumptions = dict.fromkeys((*start.assumptions, *end.assumptions, *classes))
    scenario = effective(evolve(start, then=edits, assumptions=assumptions))
    if _makes_up_workloads(start):
        then = (*scenario.then, *(each for each in edits if each.kind == "LocalQueue"))
        scenario = evolve(scenario, then=dict.fromkeys(then))
    validate_edits(scenario)
    idle = ["--then changes nothing that bears on scheduling"] * (not scenario.then)
    earlier = (each for each in first.warnings if "can never be admitted" not in each)
    warnings = dict.fromkeys((*earlier, *last.warnings, *idle))
    return Reading(scenario, tuple(warnings), first.sources, first.consulted | last.consulted)


def _makes_up_workloads(scenario: Scenario) -> bool:
    """Those may use any LocalQueue."""
    return all(each.admission for each in scenario.workloads)


def _not_modelled(what: str) -> InputError:
    return InputError(f"--then: {what} is not modelled")


def _refuse_other_differences(
    start: Scenario, end: Scenario, old: Sequence[Document], new: Sequence[Document]
) -> None:
    for each in fields(Scenario):
        known = not each.eq or each.name in (*_COMPARED, *EDITABLE["Configuration"])
        if not known and getattr(start, each.name) != getattr(end, each.name):
            raise _not_modelled(f"a change of the Configuration's {each.name.replace('_', ' ')}")
    later = {queue.name: queue for queue in end.queues}
    inactive = [dict(each._installation.inactive) for each in (start, end)]
    for queue in start.queues:
        other, name = later[queue.name], shown(queue.name)
        if queue.admission_checks != other.admission_checks:
            raise _not_modelled(f"a change of the admission checks of ClusterQueue {name}")
        if queue.selects_namespaces != other.selects_namespaces:
            raise _not_modelled(f"a change of the namespaceSelector of ClusterQueue {name}")
        if queue.admission_checks and len({queue.name in each for each in inactive}) > 1:
            raise _not_modelled(f"ClusterQueue {name}, which has checks, becoming (in)active")
    for kind in ("AdmissionCheck", "Topology", "ProvisioningRequestConfig"):
        before, after = _of_kind(old, kind), _of_kind(new, kind)
        for key in before.keys() ^ after.keys() if before else ():
            users = (each for each in old if each.group == GROUP and _key(each) != key)
            if any(repr(key[2]) in str(each.content.get("spec")) for each in users):
                raise _not_modelled(f"creating or deleting the {kind} {shown(key[2])} while in use")


def _object_edits(
    start: Scenario, end: Scenario, old: Sequence[Document], new: Sequence[Document]
) -> Iterator[Edit]:
    for kind in _NAMED:
        before, after = _of_kind(old, kind), _of_kind(new, kind)
        for key in before | after:
            if key not in before or key not in after:
                yield (Edit.delete if key in before else Edit.create)(kind, key[2])
                continue
            a, b = (object_of(each, Edit.update(kind, key[2])) for each in (start, end))
            if kind == "ResourceFlavor" and a.topology != b.topology:
                raise _not_modelled(f"a change of the topology of ResourceFlavor {shown(a.name)}")
            yield Edit.update(kind, key[2], **differences(kind, a, b))


def _workload_edits(
    start: Scenario, end: Scenario, old: Sequence[Document], new: Sequence[Document]
) -> Iterator[Edit]:
    earlier, later = ({each.name: each for each in side.workloads} for side in (start, end))
    for name in earlier.keys() ^ later.keys():
        raise _not_modelled(f"a change in whether workload {shown(name)} reaches a ClusterQueue")
    kept = {_key(each)[1:] for each in new if _is_work(each)}
    dropped = {_key(each)[1:] for each in old if _is_work(each)} - kept
    values = dict(end.priority_classes).items() - dict(start.priority_classes).items()
    for name, before in earlier.items():
        after = later[name]
        if (before.queue, before.pod_sets) != (after.queue, after.pod_sets):
            raise _not_modelled(f"a change of the queue or the pod sets of workload {shown(name)}")
        if (before.namespace, name.rpartition("/")[2]) in dropped:
            yield Edit.delete("Workload", name)
            continue
        # Kueue writes a class's new value into each of its Workloads.
        priority = dict(values).get(after._priority_class, after.priority)
        yield Edit.update("Workload", name, priority=priority, by_class=bool(after._priority_class))


def _local_queue_courses(
    scenario: Scenario,
    local: Mapping[Key, Document],
    policies: Mapping[Key, Policies],
    documents: Sequence[Document],
) -> dict[str, Policies]:
    """The model knows one LocalQueue for each namespace and ClusterQueue."""
    named = {n for e in documents if _is_work(e) for n in _QUEUE_NAME.findall(str(e.content))}
    groups: dict[str, list[Key]] = {}
    for key, document in local.items():
        item = Field.of(document)
        queue, stated = item["spec"]["clusterQueue"].text(""), item["metadata"]["namespace"].present
        users = [
            each.namespace for each in scenario.workloads if each.queue == queue and not stated
        ]
        for namespace in {key[1], *users} if queue in {q.name for q in scenario.queues} else ():
            groups.setdefault(f"{namespace}/{queue}", []).append(key)
    found = {}
    for name, keys in sorted(groups.items()):
        used = [key for key in keys if key[2] in (*named, "default")]
        used = keys if _makes_up_workloads(scenario) else used
        # A workload in a LocalQueue that stays stopped has been left out.
        courses = {policies[key] for key in used or keys}
        courses -= {(each, each) for each in ("Hold", "HoldAndDrain")}
        if len(courses) > 1 and (used or _RUNS not in courses):
            raise _not_modelled(f"a change of only some of the LocalQueues for {shown(name)}")
        if len(courses) == 1:
            found[name] = courses.pop()
    return found


def _local_queue_edits(courses: Mapping[str, Policies]) -> Iterator[Edit]:
    for name, (before, after) in courses.items():
        if before and after and before != after:
            yield Edit.update("LocalQueue", name, stop_policy=after, was=before)
        elif before != after and "None" not in (before, after):
            raise _not_modelled(f"creating or deleting the stopped LocalQueue for {shown(name)}")
        elif before != after:
            yield (Edit.delete if before else Edit.create)("LocalQueue", name)


def write_side(scenario: Scenario, release: str, made: Sequence[Edit]) -> list[Object]:
    """The manifests once these edits have been made."""
    if not scenario.then:
        return write(scenario, release)
    edits, created = scenario.then, {(e.kind, e.name) for e in scenario.then if e.verb == "create"}

    def listed(kind: str, given: Iterable[Any]) -> list[Any]:
        """With an object for each that is edited, and the new ones last, as they are read."""
        edited = (object_of(scenario, each) for each in edits if each.kind == kind)
        return sorted(dict.fromkeys((*given, *edited)), key=lambda e: (kind, e.name) in created)

    start = evolve(
        scenario,
        queues=listed("ClusterQueue", scenario.queues),
        cohorts=listed("Cohort", scenario.cohorts),
        flavors=listed("ResourceFlavor", scenario.flavors),
    )
    by_object = {(each.kind, each.name): each for each in edits}
    objects = []
    for item in write(updated(start, made), release):
        kind, name = item["kind"], item.get("metadata", {}).get("name")
        if kind == "LocalQueue":
            name = f"{item['metadata']['namespace']}/{item['spec']['clusterQueue']}"
        if name in absent(edits, made, kind):
            continue
        own = by_object.get((kind, name))
        objects.append(_marked(item, own, own in made) if own else item)
    return objects


def _marked(item: Object, edit: Edit, made: bool) -> Object:
    """With what an edit needs of an object, and a scenario does not hold."""
    spec: Object = {}
    if edit.kind == "LocalQueue":
        policy = edit._get("stop_policy" if made else "was", "None")
        spec = {} if policy == "None" else {"stopPolicy": policy}
    if edit._sets("priority") and edit._get("by_class", True):
        reference = {"group": GROUP, "kind": "WorkloadPriorityClass", "name": "edited"}
        spec = {"priorityClassRef": reference}
    return item | {"spec": item["spec"] | spec} if spec else item
