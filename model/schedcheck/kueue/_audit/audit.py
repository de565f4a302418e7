"""A Kueue configuration as cases to search, with the workloads that its users could submit."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cache
from typing import cast

from attrs import evolve

from schedcheck.kueue._api.edits import Edit as ObjectEdit
from schedcheck.kueue._api.edits import effective, local_queue_name
from schedcheck.kueue._api.spec import ClusterQueue, Scenario, Workload
from schedcheck.kueue._audit.case import KueueCase, Member
from schedcheck.kueue._audit.changes import changes
from schedcheck.kueue._audit.edits import edits
from schedcheck.kueue._audit.families import Ask, Key, Tree, families
from schedcheck.kueue._scenarios.survey.menu import Menu, is_open
from schedcheck.kueue._scenarios.survey.trees import alike, edited_queues, folded, trees
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Change, Edit, Family, counted, format_quantity
from schedcheck.plugin.k8s import Field, listed

MOST_GIVEN = 4
# In a tree with more different queues, the cases are a sample and do not show which are safe.
MOST_TOLD_APART = 3
# Enough free priorities for the largest case to have all different.
MOST_LEVELS = 4


def _lender(queue: ClusterQueue) -> ClusterQueue:
    """A queue without workloads, less the settings that only its workloads would feel."""
    return ClusterQueue(queue.name, queue.quotas, queue.cohort, stop_policy=queue.stop_policy)


def _felt_in(tree: Scenario, local_queues: Collection[str]) -> Scenario:
    """The tree with the edits that workloads in these LocalQueues feel.

    Other ClusterQueues count only for what they lend.
    """
    used = {name.partition("/")[2] for name in local_queues}

    def is_felt(edit: ObjectEdit) -> bool:
        if edit.kind == "LocalQueue":
            return edit.name in local_queues
        if (edit.verb, edit.kind) == ("update", "ClusterQueue") and edit.name not in used:
            return edit._sets("quotas", "cohort", "stop_policy")
        return True

    return evolve(tree, then=filter(is_felt, tree.then)) if tree.then else tree


class KueueAudit:
    def __init__(self, scenario: Scenario, policy: Policy) -> None:
        if scenario.then:
            # A rollout is searched only in the trees that it touches.
            touched = {q.name for tree in trees(scenario) if tree.then for q in tree.queues}
            scenario = evolve(
                scenario,
                queues=[each for each in scenario.queues if each.name in touched],
                workloads=(),
                then=[each for each in scenario.then if each.kind != "Workload"],
            )
        self._scenario, self._policy = scenario, policy
        installation = scenario._installation
        self._whole = trees(scenario)
        self._whole_of = {queue.name: tree for tree in self._whole for queue in tree.queues}
        reachable = installation.reachable
        self._unreached = [
            queue.name
            for queue in scenario.queues
            if is_open(queue) and reachable is not None and queue.name not in reachable
        ]
        queues = [
            evolve(each, selects_namespaces=False) if each.name in self._unreached else each
            for each in scenario.queues
        ]
        self._trees = [
            Tree(Menu(tree, policy, copies=copies), installation.excluded_prefixes)
            for tree, *copies in alike(trees(evolve(scenario, queues=queues, workloads=())))
        ]
        self._tree_of = {name: tree for tree in self._trees for name in tree.queues}
        # Each queue's counterpart in the tree that is searched for its own.
        self._searched_as = {
            name: first
            for tree in self._trees
            for first, names in tree.menu.stands_for.items()
            for name in names
        }
        classes = (*scenario.priority_classes, *installation.pod_priorities)
        self._levels = classes and sorted({installation.default_priority, *dict(classes).values()})
        self._open = {q for tree in self._trees for each in tree.offers.values() for q in each}
        self.size = sum(not self._tree_of[name].twins[name] for name in self._open)
        self._configuration = cache(self._folded)

    def families(self, depth: int) -> list[Family]:
        return families(self._trees, depth)

    def _folded(self, tree: Tree, local_queues: frozenset[str]) -> Scenario:
        used = frozenset(name.partition("/")[2] for name in local_queues)
        configuration = folded(_felt_in(tree.menu.tree, local_queues), used)
        kept = used | edited_queues(configuration)
        queues = [each if each.name in kept else _lender(each) for each in configuration.queues]
        return evolve(configuration, queues=queues)

    def _member(self, tree: Tree, ask: Ask) -> Member | None:
        offers = []
        for resource in ask.resources:
            choices = tree.offers.get(resource, {}).get(ask.queue, ())
            offers += [each for each in choices if ask.flavors in ((), each.flavors)][:1]
        if len(offers) < len(ask.resources):
            return None
        tolerations = dict.fromkeys(t for offer in offers for t in offer.template.tolerations)
        template = evolve(offers[0].template, tolerations=tolerations)
        known = tree.queues[ask.queue].local_queues
        local = next((each for each in known if ask.local_queue in ("", each.name)), None)
        if known and not local:
            return None
        template = evolve(template, count=ask.pods)
        return Member(tuple(offers), template, ask.pod_sets, local, ask.namespace)

    def case(self, key: Hashable) -> KueueCase | None:
        asks = [a._replace(queue=self._searched_as.get(a.queue, "")) for a in cast(Key, key)]
        tree, *others = {self._tree_of.get(each.queue) for each in asks}
        if tree is None or others:
            return None
        members = [each for ask in asks if (each := self._member(tree, ask))]
        if len(members) < len(asks):
            return None
        local_queues = frozenset(f"{each.namespace}/{each.queue}" for each in asks)
        configuration = self._configuration(tree, local_queues)
        levels = self._levels or tree.menu.levels(MOST_LEVELS)
        return KueueCase(configuration, tuple(members), tuple(levels))

    def _own(self, tree: Scenario) -> list[Workload]:
        return [each for each in tree.workloads if not each.exists]

    def given(self) -> list[Scenario]:
        groups = ((tree, self._own(tree)) for tree in self._whole)
        return [evolve(tree, workloads=own) for tree, own in groups if 0 < len(own) <= MOST_GIVEN]

    def _standing_for(self, names: Collection[str]) -> frozenset[str]:
        found = set()
        for name in (self._searched_as[each] for each in names):
            tree = self._tree_of[name]
            first = (*tree.twins[name], name)[0]
            same = [each for each, earlier in tree.twins.items() if first in (each, *earlier)]
            found |= {copy for each in same for copy in tree.menu.stands_for[each]}
        return frozenset(found)

    def queues(self, scenario: Scenario) -> frozenset[str]:
        return self._standing_for({each.queue for each in scenario.workloads})

    def similar(self, queue: str) -> frozenset[str]:
        name = self._searched_as[queue]
        kinds = self._tree_of[name].kinds
        if sum(not each for each in self._tree_of[name].twins.values()) <= MOST_TOLD_APART:
            return self._standing_for([name])
        return self._standing_for([each for each in kinds if kinds[each] == kinds[name]])

    def scope(self, keys: Sequence[Hashable]) -> str:
        asks = {ask for key in keys for ask in cast(Key, key)}
        searched = self._standing_for({each.queue for each in asks})
        queues = counted(len(self._scenario.queues), "ClusterQueue")
        if len(searched) < len(self._scenario.queues):
            queues = f"{len(searched)} of {queues}"
        priorities = "any priorities, as the input has no priority class"
        if self._levels:
            priorities = f"the priorities {', '.join(map(str, self._levels))}"
        if self._scenario.wait_for_pods_ready.block_admission and len(self._whole) > 1:
            queues += " (one cohort tree at a time, though blockAdmission joins them)"
        history = any(each.local_queues for each in self._scenario.queues)
        extras = ", slow pods" * self._scenario.slow_pods + ", any history of usage" * history
        return f"in {queues}, with {extras[2:] + ' and ' if extras else ''}{priorities}"

    def resources(self, keys: Sequence[Hashable]) -> list[str]:
        return sorted({each for key in keys for ask in cast(Key, key) for each in ask.resources})

    def notes(self) -> list[str]:
        too_large = [offer for tree in self._trees for offer in tree.menu.too_large]
        admitting = self._open | {each.queue for each in too_large}
        idle = [q.name for q in self._scenario.queues if self._searched_as[q.name] not in admitting]
        closed = [name for name in idle if name not in self._unreached]
        unsized = sorted({f"{each.resource} in {each.queue}" for each in too_large})
        crowded = [own for tree in self._whole if len(own := self._own(tree)) > MOST_GIVEN]
        live = sum(each.exists for each in self._scenario.workloads)
        same = {name: names[0] for t in self._trees for names in t.alike for name in names[1:]}
        firsts = listed(sorted(set(same.values())))
        notes = {
            f"Cases with {firsts} stand for {listed(sorted(same))} too, as the quotas are in the "
            "same proportions.": same,
            f"No LocalQueue leads to {listed(self._unreached)}.": self._unreached,
            f"No workload can be admitted in {listed(closed)}.": closed,
            f"Requests for {listed(unsized)} were not searched: workloads that contend for so "
            "much would overflow Kueue's 64 bits.": unsized,
            f"The input's {counted(sum(map(len, crowded)), 'workload')} in cohort trees with more "
            f"than {MOST_GIVEN} were not searched themselves; `check` does that.": crowded,
            f"The state of {counted(live, 'existing workload')} is left to `explain`.": live,
        }
        return [text for text, applies in notes.items() if applies]

    def could_be_submitted(self, scenario: Scenario) -> bool:
        excluded = self._scenario._installation.excluded_prefixes
        return all(
            self._searched_as.get(each.queue) in self._open
            and (not self._levels or each.priority in self._levels)
            and not any(r.startswith(excluded) for p in each.pod_sets for r, _ in p.requests)
            for each in scenario.workloads
        )

    def restored(self, scenario: Scenario) -> Scenario:
        tree = self._whole_of[scenario.workloads[0].queue]
        tree = _felt_in(tree, set(map(local_queue_name, scenario.workloads)))
        return effective(evolve(tree, workloads=scenario.workloads))

    def describe(self, scenario: Scenario) -> str:
        ranked = len({each.priority for each in scenario.workloads}) > 1
        return "; ".join(
            f"{each.name} in {each.local_queue or each.queue} ({_requests(each)}"
            + f", priority {each.priority}" * ranked
            + ")"
            for each in scenario.workloads
        )

    def changes(self, queues: Collection[str]) -> list[Change]:
        return list(changes(self._scenario, self._policy, queues))

    def edits(
        self, changed: Scenario, sources: Mapping[tuple[str, str], Field]
    ) -> list[Edit] | None:
        return edits(self._scenario, changed, sources)


def _requests(workload: Workload) -> str:
    parts = []
    for each in workload.pod_sets:
        amounts = " and ".join(f"{format_quantity(a, r)} {r}" for r, a in each.requests)
        pods = counted(each.count, "pod") if each.count != 1 or not amounts else ""
        nodes = ", ".join(f"{key}={value}" for key, value in each.node_selector)
        parts.append(" of ".join(filter(None, (pods, amounts))) + f" on {nodes}" * bool(nodes))
    return parts[0] if len(parts) == 1 else f"pod sets of {' and of '.join(parts)}"
