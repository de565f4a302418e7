"""Changes to the objects of a running cluster."""

from collections.abc import Callable, Collection, Iterable
from itertools import combinations
from typing import Any, Literal, get_args

from attrs import evolve, fields, frozen

from schedcheck.kueue._api.spec import (
    ClusterQueue,
    Cohort,
    Quota,
    ResourceFlavor,
    Scenario,
    StopPolicy,
    Workload,
)
from schedcheck.kueue._api.validate import validate
from schedcheck.plugin import InputError, counted
from schedcheck.plugin.k8s import listed

# Each further edit doubles the configurations that a search goes through.
MOST_EDITS = 10

_BLANKS: dict[str, Any] = {
    "ClusterQueue": ClusterQueue(""),
    "Cohort": Cohort(""),
    "ResourceFlavor": ResourceFlavor(""),
    "Workload": Workload("", ""),
    "Configuration": Scenario(()),
}
# Also in the order in which stories name them.
EDITABLE: dict[str, tuple[str, ...]] = {
    "ClusterQueue": tuple(
        each.name.lstrip("_")
        for each in fields(ClusterQueue)
        if each.name not in ("name", "admission_checks", "selects_namespaces")
    ),
    "Cohort": ("quotas", "parent", "weight"),
    "ResourceFlavor": ("node_labels", "node_taints", "tolerations"),
    "Workload": ("priority", "by_class"),
    "LocalQueue": ("stop_policy", "was"),
    "Configuration": ("fair_sharing", "gates"),
}
# With these, the model would have to rewrite the times or the flavors that a state holds.
_FIXED_GATES = ("PrioritySortingWithinCohort", "TopologyAwareScheduling")


def value_of(owner: Any, name: str) -> Any:
    """The value of a constructor's argument, whose attribute may be private."""
    return getattr(owner, name if hasattr(owner, name) else f"_{name}")


@frozen
class Edit:
    """A change to one object, for `Scenario.then`. Make one with `update`, `create` or `delete`.

    `kind` is the object's kind in Kueue's API. A LocalQueue is named by its namespace and its
    ClusterQueue, as in `default/team`, and the Configuration by "".
    """

    verb: Literal["update", "create", "delete"]
    kind: str
    name: str
    settings: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def update(cls, kind: str, name: str, /, **settings: Any) -> "Edit":
        """New values for some arguments of the object's constructor.

        A Workload takes `priority`, with `by_class=False` if no WorkloadPriorityClass gives it.
        A LocalQueue takes `stop_policy`, and the one that it `was`. The Configuration takes
        `fair_sharing` and `gates`, and Kueue restarts to read them.
        """
        for setting in settings if kind in EDITABLE else ():
            if setting not in EDITABLE[kind]:
                allowed = ", ".join(EDITABLE[kind])
                raise InputError(f"{kind} {name}: {setting} cannot be changed, only {allowed}")
        own = {key: each for key, each in settings.items() if key != "by_class"}
        if kind in _BLANKS:
            converted = evolve(_BLANKS[kind], **own)
            settings |= {key: value_of(converted, key) for key in own}
        defaults = (("by_class", True), ("was", "None"))
        return cls(
            "update", kind, name, tuple(sorted(s for s in settings.items() if s not in defaults))
        )

    @classmethod
    def create(cls, kind: str, name: str) -> "Edit":
        """The scenario describes the object, which does not exist until this edit."""
        return cls("create", kind, name)

    @classmethod
    def delete(cls, kind: str, name: str) -> "Edit":
        """A ClusterQueue or ResourceFlavor stays for as long as it is in use."""
        return cls("delete", kind, name)

    def __str__(self) -> str:
        """Its event."""
        return f"{self.verb} {self.kind}" + f"/{self.name}" * bool(self.name)

    def _get(self, setting: str, default: Any = None) -> Any:
        return dict(self.settings).get(setting, default)

    def _sets(self, *names: str) -> bool:
        return any(name in names for name, _ in self.settings)

    def _with(self, **settings: Any) -> "Edit":
        return Edit.update(self.kind, self.name, **dict(self.settings) | settings)


def object_of(scenario: Scenario, edit: Edit) -> Any:
    """What the edit is made to, or None. A cohort or flavor may be only named."""
    if edit.kind == "Configuration":
        return scenario
    listed: dict[str, Iterable[Any]] = {
        "ClusterQueue": scenario.queues,
        "Cohort": (*scenario.cohorts, Cohort(edit.name)),
        "ResourceFlavor": (*scenario.flavors, ResourceFlavor(edit.name)),
        "Workload": scenario.workloads,
    }
    return next((each for each in listed.get(edit.kind, ()) if each.name == edit.name), None)


def updated(scenario: Scenario, edits: Iterable[Edit]) -> Scenario:
    """The scenario with these edits' new values, and with no edits or faults left."""
    result = evolve(scenario, then=(), faults=0)

    def replaced(items: Iterable[Any], new: Any) -> list[Any]:
        return list({each.name: each for each in (*items, new)}.values())

    for edit in edits:
        if edit.verb != "update" or edit.kind == "LocalQueue":
            continue
        values = {key: each for key, each in edit.settings if key != "by_class"}
        new = evolve(object_of(result, edit), **values)
        result = new if edit.kind == "Configuration" else result
        if holder := _HOLDERS.get(edit.kind):
            changed: dict[str, Any] = {holder: replaced(getattr(result, holder), new)}
            result = evolve(result, **changed)
    return result


_HOLDERS = {
    "ClusterQueue": "queues",
    "Cohort": "cohorts",
    "ResourceFlavor": "flavors",
    "Workload": "workloads",
}


def absent(edits: Iterable[Edit], made: Collection[Edit], kind: str) -> set[str]:
    """The names of the objects of a kind that are yet to be created, or have been deleted."""
    return {e.name for e in edits if e.kind == kind and e.verb == ("create", "delete")[e in made]}


def local_queue_name(workload: Workload) -> str:
    return f"{workload.namespace}/{workload.queue}"


def with_quotas(edits: Iterable[Edit], change: Callable[[Quota], Quota | None]) -> list[Edit]:
    """The edits with each of their quotas changed. One that becomes None is dropped."""
    return [
        each._with(quotas=filter(None, map(change, each._get("quotas"))))
        if each._sets("quotas")
        else each
        for each in edits
    ]


def effective(scenario: Scenario) -> Scenario:
    """The scenario without the edits, and the parts of edits, that change nothing in it."""
    if not scenario.then:
        return scenario
    end = updated(scenario, (e for e in scenario.then if object_of(scenario, e)))
    nodes: list[ClusterQueue | Cohort] = [*scenario.queues, *end.queues]
    used = {
        "ResourceFlavor": {quota.flavor for node in nodes for quota in node.quotas},
        "LocalQueue": set(map(local_queue_name, scenario.workloads)),
    }
    kept = []
    for edit in scenario.then:
        old = object_of(scenario, edit)
        if edit.kind in used and edit.name not in used[edit.kind]:
            continue
        if edit.kind == "LocalQueue":
            if edit.verb != "update" or edit._get("stop_policy") != edit._get("was", "None"):
                kept.append(edit)
        elif old is not None and edit.verb != "update":
            kept.append(edit)
        elif old is not None and (new := differences(edit.kind, old, object_of(end, edit))):
            by_class = {"by_class": False} if edit._sets("by_class") else {}
            kept.append(Edit.update(edit.kind, edit.name, **new, **by_class))
    return evolve(scenario, then=kept)


def differences(kind: str, old: Any, new: Any) -> dict[str, Any]:
    """The new values of what an edit may change."""
    names = [name for name in EDITABLE[kind] if name != "by_class"]
    found = {name: value_of(new, name) for name in names}
    found = {name: each for name, each in found.items() if each != value_of(old, name)}
    # Manifests hold a preference only where it applies.
    unstated = isinstance(new, ClusterQueue) and not new._stated_preference
    unstated = unstated and not old._stated_preference
    idle = {"spells_preference", *["preference"] * unstated}
    return {} if found.keys() <= idle else found


def validate_edits(scenario: Scenario) -> None:
    """Raises `InputError` for edits or faults that are invalid or not modelled."""
    if type(scenario.faults) is not int or scenario.faults < 0:
        raise InputError(f"faults: expected a whole number of 0 or more, not {scenario.faults!r}")
    seen = set()
    for edit in scenario.then:
        if not isinstance(edit, Edit):
            raise InputError(f"then: expected kueue.Edit objects, not {edit!r}")
        if fault := _fault(scenario, edit):
            raise InputError(f"{edit}: {fault}")
        if (edit.kind, edit.name) in seen:
            raise InputError(f"{edit}: an object can be changed only once")
        seen.add((edit.kind, edit.name))
    end = updated(scenario, scenario.then)
    try:
        validate(evolve(end, workloads=[each for each in end.workloads if not each.admission]))
    except InputError as error:
        raise InputError(f"after the changes: {error}") from None
    for gate in _FIXED_GATES:
        if dict(scenario.gates).get(gate) != dict(end.gates).get(gate):
            raise InputError(f"a change of the feature gate {gate} is not modelled")


def _fault(scenario: Scenario, edit: Edit) -> str | None:
    if edit.kind not in EDITABLE:
        return f"the kind must be one of {', '.join(EDITABLE)}"
    if edit.kind == "LocalQueue":
        if edit.name.partition("/")[2] not in {queue.name for queue in scenario.queues}:
            return "name a LocalQueue by its namespace and its ClusterQueue, as in default/team"
        policies = {edit._get("stop_policy"), edit._get("was", "None")}
        if edit.verb == "update" and not policies <= set(get_args(StopPolicy)):
            return f"stop_policy and was must be one of {', '.join(get_args(StopPolicy))}"
        return None
    if (old := object_of(scenario, edit)) is None:
        return f"the scenario has no such {edit.kind}"
    if edit.kind == "Configuration" and (edit.verb != "update" or edit.name):
        return 'it can only be updated, and its name is ""'
    if edit.kind == "Workload" and edit.verb == "create":
        return "a workload that does not exist yet may be submitted at any time, without an edit"
    if edit.kind == "ResourceFlavor" and edit.verb == "update" and old.topology:
        return "a change of a flavor that has a topology is not modelled"
    holders = (each for each in scenario.workloads if each.admission and each.queue == edit.name)
    if (edit.verb, edit.kind) == ("create", "ClusterQueue") and (first := next(holders, None)):
        return f"workload {first.name} holds quota in it before that"
    return None


def validate_orders(scenario: Scenario, most: int = MOST_EDITS) -> None:
    """Raises `InputError` if there are too many orders to try, or one makes a cycle of cohorts."""
    if len(scenario.then) > most:
        raise InputError(
            f"{len(scenario.then)} objects change, and every order of at most {most} can be "
            "searched; check the change in smaller steps"
        )
    edits = [each for each in scenario.then if each.kind == "Cohort"]
    for made in (each for count in range(len(edits) + 1) for each in combinations(edits, count)):
        gone = absent(edits, made, "Cohort")
        cohorts = updated(scenario, made).cohorts
        parents = {each.name: each.parent for each in cohorts if each.name not in gone}
        for name in parents:
            path = [name]
            while (up := parents.get(path[-1])) and up not in path:
                path.append(up)
            if up:
                raise InputError(
                    f"after only {', '.join(map(str, made))}, the cohorts {', '.join(path)} form "
                    "a cycle, which is not modelled; make that change in two steps"
                )


def upsets(scenario: Scenario) -> list[str]:
    """A phrase for the scenario's edits and one for its faults, as far as it has any."""
    edits, faults = listed(list(map(str, scenario.then))), scenario.faults
    phrases = {
        f"{counted(len(scenario.then), 'change')} at any moment ({edits})": scenario.then,
        f"up to {counted(faults, 'failed write')} or restart{'s' * (faults > 1)}": faults,
    }
    return [phrase for phrase, applies in phrases.items() if applies]
