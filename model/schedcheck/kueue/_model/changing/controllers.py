"""What Kueue's controllers do about an edit or a restart.

Kueue: the reconcilers of ClusterQueue, Cohort, ResourceFlavor, LocalQueue and Workload.
"""

from typing import TYPE_CHECKING, Any

from schedcheck.kueue._api.edits import Edit
from schedcheck.kueue._model.changing.carry import carried_scan, named_flavors, numbered_flavors
from schedcheck.kueue._model.changing.course import Course, Node, Stage
from schedcheck.kueue._model.changing.rollout import MISSING
from schedcheck.kueue._scheduler import queue
from schedcheck.kueue._scheduler.layout import WITHDRAWN
from schedcheck.kueue._scheduler.state import Queues, State
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, set_of, union

if TYPE_CHECKING:
    from schedcheck.kueue._model.changing.stage_model import StageModel


class Controllers:
    """Scratch work on one state, which `settled` gives back."""

    def __init__(self, model: "StageModel", state: State) -> None:
        self.model, self.state, self.rollout = model, state, model.rollout

    @property
    def course(self) -> Course:
        course: Course = self.state.course
        return course

    def _note(self, **fields: Any) -> None:
        self.state = self.state._replace(course=self.course._replace(**fields))

    def make(self, n: int) -> None:
        edit, stage, old = self.rollout.edits[n], self.course.stage, self.model
        held_up = edit.verb == "delete" and edit.kind in ("ClusterQueue", "ResourceFlavor")
        terminating = stage.terminating | {n} if held_up else stage.terminating
        self._enter(stage._replace(made=stage.made | {n}, terminating=terminating))
        {
            "ClusterQueue": self._cluster_queue,
            "Cohort": self._cohort,
            "ResourceFlavor": self._flavor,
            "LocalQueue": self._local_queue,
            "Workload": self._priority,
            "Configuration": lambda *_: self.restart(),
        }[edit.kind](edit, old)
        self.stop_holders()

    def restart(self) -> None:
        """Only what is in the API survives. Each queue asks for a requeue as it is added."""
        state, course, model = self.state, self.course, self.model
        messages = (last for last in state.last_assignments if last.message)
        self.state = state._replace(
            queues=Queues(queued=state.pending),
            last_assignments=tuple(last._replace(next_flavors=()) for last in messages),
            course=Course(
                course.stage,
                course.faults,
                drained=course.drained & state.holding.held,
                unadmitted=course.unadmitted,
            ),
        )
        self.request(*((False, each.name) for each in model.layout.queues))

    def request(self, *nodes: Node) -> None:
        """Asks for a requeue of these nodes' trees, as they are now."""
        roots = {self.model.root_of(node) for node in nodes if node in self.model.nodes}
        self._note(requests=self.course.requests | roots)

    def request_for(self, workloads: WorkloadSet) -> None:
        """Kueue finds a workload's ClusterQueue through its LocalQueue, if that runs."""
        layout = self.model.layout
        self.request(*((False, layout.settings(w).name) for w in workloads - self.model.barred))

    def settled(self) -> State:
        if self.model.rollout.edits:
            self._finalize()
        model, course, state = self.model, self.course, self.state
        queues, pending = state.queues, state.pending
        no_fit_hash = queues.no_fit_hash
        if model.rollout.edits:
            no_fit_hash = model.hashed_as(course.no_fit) - queues.inadmissible
        return state._replace(
            queues=queues._replace(
                no_fit_hash=no_fit_hash, requeue_due=model.below(course.requests)
            ),
            course=course._replace(
                sticky=course.sticky & pending,
                marked_in_vain=course.marked_in_vain & queues.preemptors,
                not_sticky=course.not_sticky & pending,
                drained=course.drained & (queues.inadmissible | state.holding.evicting),
                unadmitted=course.unadmitted & state.holding.evicting,
            ),
        )

    def _enter(self, stage: Stage) -> None:
        """Goes on under another configuration. Those that hold quota keep their flavors."""
        old, state, holding = self.model, self.state, self.state.holding
        stage = stage._replace(withdrawn=(), shut_out=self.rollout.barred(stage) - holding.held)
        layout = old.of(stage).layout
        named = {w: named_flavors(old.layout, holding, w) for w in holding.held}
        flavors = {w: numbered_flavors(layout, w, each) for w, each in named.items()}
        withdrawn = tuple((w, named[w]) for w, each in flavors.items() if each == WITHDRAWN)
        self.model = old.of(stage._replace(withdrawn=withdrawn))
        if self.model is old:
            return
        self.state = state._replace(
            holding=holding._replace(flavors=tuple(e for e in flavors.items() if any(e[1]))),
            last_assignments=tuple(
                carried_scan(last, old.stage, old.layout, layout) for last in state.last_assignments
            ),
        )
        self._note(stage=self.model.stage)
        # A workload that is in no queue will enter its heap afresh.
        self._forget(self.model.unqueued & state.pending)

    def _forget(self, workloads: WorkloadSet) -> None:
        queues, course = self.state.queues, self.course
        queues = queues._replace(preemptors=queues.preemptors - workloads)
        self.state = self.state._replace(
            queues=queue.requeue(queues, NOBODY, workloads & queues.inadmissible)
        )
        self._note(sticky=course.sticky - workloads)
        self._drop_scans(workloads)

    def _drop_scans(self, workloads: WorkloadSet) -> None:
        kept = (last for last in self.state.last_assignments if last.workload not in workloads)
        self.state = self.state._replace(last_assignments=tuple(kept))

    def _outdate(self, workloads: WorkloadSet) -> None:
        left = queue.outdate(self.state.last_assignments, workloads)
        self.state = self.state._replace(last_assignments=left)

    def _push(self, workloads: WorkloadSet) -> None:
        """These arrive at their queues, or are updated there. Kueue: `PushOrUpdate`."""
        queues = self.state.queues
        aside = workloads & self.model.hashed_as(self.course.no_fit)
        self.state = self.state._replace(
            queues=queues._replace(
                queued=queues.queued | (workloads - aside),
                inadmissible=(queues.inadmissible - workloads) | aside,
            )
        )

    def _cluster_queue(self, edit: Edit, old: "StageModel") -> None:
        node, own, new = (False, edit.name), self.rollout.concerned(edit), self.model
        if edit.verb == "delete" or edit._sets("stop_policy"):
            # The reconciler writes that the queue is inactive over each status message.
            self._drop_scans(NOBODY if new.decisions.keeps_scans else own)
        if edit.verb == "delete":
            return
        # Only the tree that it is in now is requeued, not one that it has left.
        self.request(node)
        # Any update also has its cohorts below the root reconciled.
        if edit.verb == "create" or edit._sets("quotas", "cohort") or new.is_nested(node):
            self._outdate(old.tree_around(node) | new.tree_around(node))
        if new.stop_policies[edit.name] == "None":
            self._push(own & self.course.drained & self.state.inadmissible)
            self._note(drained=self.course.drained - own)
        if edit._sets("queueing_strategy") and new.policy._is_sticky:
            marked = self.state.queues.preemptors & own
            if edit._get("queueing_strategy") == "StrictFIFO":
                self._note(sticky=self.course.sticky | marked)
            else:
                self._note(not_sticky=self.course.not_sticky | marked)

    def _cohort(self, edit: Edit, old: "StageModel") -> None:
        node = True, edit.name
        self._outdate(old.tree_around(node) | self.model.tree_around(node))
        if edit.verb != "delete":
            self.request(node)

    def _flavor(self, edit: Edit, old: "StageModel") -> None:
        layout = self.model.layout
        watched = edit._sets(*self.model.policy._mechanics.flavor_fields_watched)
        for q, each in enumerate(layout.queues):
            uses = any(quota.flavor == edit.name for quota in each.quotas)
            if (watched and uses) or (layout.active[q] and not old.layout.active[q]):
                self.request((False, each.name))

    def _local_queue(self, edit: Edit, old: "StageModel") -> None:
        """Its workloads leave or enter their heap with the stage, and nothing is requeued."""

    def _priority(self, edit: Edit, old: "StageModel") -> None:
        state, own, model = self.state, self.rollout.concerned(edit), self.model
        if own & state.holding.held:
            self._outdate(union(map(model.layout.in_queue_of, own)))
            self.request_for(own if edit._get("by_class", True) else NOBODY)
            return
        self._push((own & state.inadmissible) - self.course.drained)
        self._outdate(NOBODY if model.decisions.keeps_scans else own)
        self._drop_scans(own if model.decisions.keeps_scans else NOBODY)
        # The gate favours a preemptor only in the generation in which it preempted.
        marked = own & state.queues.preemptors
        if marked and "PrioritizePreemptorWorkloads" in model.decisions.gates:
            queues = self.state.queues
            self.state = self.state._replace(
                queues=queues._replace(preemptors=queues.preemptors - own)
            )
            sticks = (marked & model.best_effort) - self.course.not_sticky
            self._note(sticky=self.course.sticky | sticks)

    def stop_holders(self) -> None:
        """A stopped queue cancels its reservations, and one that drains evicts the rest.

        Kueue: `reconcileOnLocalQueueActiveState` and `reconcileOnClusterQueueActiveState`.
        """
        model, holding, course = self.model, self.state.holding, self.course
        policies = {w: model.stop_policies[model.layout.settings(w).name] for w in holding.held}
        by_cluster_queue = (
            set_of(w for w in policies if policies[w] == "HoldAndDrain") - model.barred
        )
        stopped = set_of(w for w in policies if policies[w] != "None") | model.barred
        released = stopped & (holding.reserved | holding.second_pass | course.unadmitted)
        evicted = holding.admitted & (by_cluster_queue | model.draining_locally)
        self.state = self.state._replace(holding=holding.evicted(evicted).released(released))
        self._note(drained=course.drained | (evicted & by_cluster_queue))
        self._outdate(union(map(model.layout.in_queue_of, released | evicted)))
        self._push(released)
        self.request_for(released)

    def _finalize(self) -> None:
        """Deleted objects go once nothing uses them, and the stage follows who holds quota."""
        stage, held = self.course.stage, self.state.holding.held
        released = any(w not in held for w, _ in stage.withdrawn)
        if released or self.model.barred - held != stage.shut_out:
            self._enter(stage)
        # A queue's going may free a flavor, and queues come first among the edits.
        for n in sorted(stage.terminating):
            edit, old = self.rollout.edits[n], self.model
            quotas = (quota for each in old.layout.queues for quota in each.quotas)
            if edit.kind == "ResourceFlavor" and any(each.flavor == edit.name for each in quotas):
                continue
            if self.rollout.concerned(edit) & held:
                continue
            self._enter(old.stage._replace(terminating=old.stage.terminating - {n}))
            node = False, edit.name
            if edit.kind == "ClusterQueue":
                assert self.model.stop_policies[edit.name] == MISSING
                self._outdate(old.tree_around(node))
                if old.is_nested(node):
                    self.request(old.root_of(node))
