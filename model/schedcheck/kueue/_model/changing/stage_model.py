"""The transition function under one of the configurations that a rollout leads through."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from schedcheck.kueue._api.spec import ClusterQueue
from schedcheck.kueue._model.changing.controllers import Controllers
from schedcheck.kueue._model.changing.course import Course, Node, Stage
from schedcheck.kueue._model.changing.failed_writes import (
    failed_outcome,
    failures,
    left_of,
    thwarted,
)
from schedcheck.kueue._model.changing.rollout import MISSING, NOWHERE, Rollout
from schedcheck.kueue._model.keys import visible
from schedcheck.kueue._model.model import REQUEUE, KueueModel, Moves
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._scheduler import queue
from schedcheck.kueue._scheduler.outcome import Outcome
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.scheduler import Cycle, EntryResult, EntryStatus
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of, union
from schedcheck.plugin import Memo, every_outcome

RESTART = Step("restart", once=True, verb="restart")
IN_NO_QUEUE = "in no queue"

Entries = Sequence[EntryResult]


class StageModel(KueueModel):
    """`of` gives the model of any other stage. A state of another stage is handed to its model."""

    def __init__(
        self,
        rollout: Rollout,
        stage: Stage,
        of: Callable[[Stage], "StageModel"],
        policy: Policy,
        reductions: Reduction,
        memo: Memo | None,
    ) -> None:
        self.stop_policies = rollout.stop_policies(stage) | {NOWHERE.name: MISSING}
        super().__init__(rollout.scenario_at(stage), policy, reductions, memo)
        self.rollout, self.stage, self.of = rollout, stage, of
        self.reconfigured = bool(stage.made)
        self.decisions.formerly = lambda earlier: of(earlier).decisions
        self.barred = rollout.barred(stage)
        local = rollout.local_policies(stage)
        self.draining_locally = union(each for each, policy in local if policy == "HoldAndDrain")
        self.unqueued = self._unqueued()
        self.best_effort = self._in_queues(lambda q: q.queueing_strategy == "BestEffortFIFO")
        self.below = cache(self._below)
        self._with_hash: Callable[[int, bool], WorkloadSet] = self.decisions.memo(self._same_hash)
        self._entries: Callable[[State, WorkloadSet], Sequence[tuple[Entries, Outcome]]] = (
            self.decisions.memo(self._list_entries)
        )
        self._edit_steps = {
            n: Step(str(edit), once=True, verb="edit")
            for n, edit in enumerate(rollout.edits)
            if n not in stage.made
        }
        self._reprioritised_by_edit = union(
            rollout.concerned(edit) for edit in rollout.made(stage) if edit.kind == "Workload"
        )

    def at(self, state: State) -> "StageModel":
        return self if state.course is None else self.of(state.course.stage)

    def _unqueued(self) -> WorkloadSet:
        return self._in_queues(lambda q: self.stop_policies[q.name] == MISSING)

    # Cohort trees by name, since their numbers differ from stage to stage.

    def _in_queues(self, test: Callable[[ClusterQueue], bool]) -> WorkloadSet:
        pairs = zip(self.layout.queues, self.layout.in_queue, strict=True)
        return union(workloads for each, workloads in pairs if test(each))

    @cached_property
    def nodes(self) -> dict[Node, int]:
        """The queues and cohorts that exist."""
        queues = len(self.layout.queues)
        return {
            (n >= queues, each.name): n
            for n, each in enumerate(self.layout.nodes)
            if n >= queues or self.stop_policies[each.name] != MISSING
        }

    def root_of(self, node: Node) -> Node:
        root = self.layout.root[self.nodes[node]]
        return root >= len(self.layout.queues), self.layout.nodes[root].name

    def is_nested(self, node: Node) -> bool:
        """Whether it has a cohort that is not a root."""
        return len(self.layout.path[self.nodes[node]]) > 2

    def tree_around(self, node: Node) -> WorkloadSet:
        return self.below(frozenset([self.root_of(node)])) if node in self.nodes else NOBODY

    def _below(self, nodes: frozenset[Node]) -> WorkloadSet:
        layout, tops = self.layout, {self.nodes.get(node) for node in nodes}
        return union(each for q, each in enumerate(layout.in_queue) if tops & {*layout.path[q]})

    # Scheduling hashes, which a new priority changes.

    def hashed_as(self, hashes: frozenset[tuple[int, bool]]) -> WorkloadSet:
        """Those that would be set aside on arrival, if these hashes did not fit."""
        return (union(self._with_hash(*each) for each in hashes) & self.best_effort) - self.unqueued

    def _same_hash(self, w: int, edited: bool) -> WorkloadSet:
        given, workloads = self.rollout.scenario.workloads, self.layout.workloads
        priority = (workloads if edited else given)[w].priority
        return set_of(
            v
            for v, each in enumerate(workloads)
            if each.queue == given[w].queue
            and (each.priority, each.pod_sets) == (priority, workloads[w].pod_sets)
        )

    # Moves.

    def moves(self, state: State) -> Moves:
        return self.at(state)._own_moves(state)

    def _own_moves(self, state: State) -> Moves:
        # With no requeue due, the requests that a move makes can be told from earlier ones.
        before = state._replace(queues=state.queues._replace(requeue_due=NOBODY))
        moves = [
            (step, self._carried_reconciles(self._followed(state, step, after)))
            for step, after in super().moves(before)
            if step.verb != "delete" or only(step.workload or 0) & self.rollout.deletable
        ]
        return moves + [
            (step, self._notified_across(state, after))
            for step, after in self._controllers_moves(state, before)
        ]

    def _controllers_moves(self, state: State, before: State) -> Iterator[tuple[Step, State]]:
        course: Course = state.course
        if course.requests:
            yield REQUEUE, self._served(state)
        for n, step in self._edit_steps.items():
            controllers = Controllers(self, before)
            controllers.make(n)
            yield step, self._told(state, step, controllers.settled())
        if course.faults < self.rollout.scenario.faults:
            controllers = Controllers(self, _noting(before, faults=course.faults + 1))
            controllers.restart()
            yield RESTART, self._told(state, RESTART, controllers.settled())

    def _notified_across(self, before: State, after: State) -> State:
        model = self.at(after)
        after = model.notified(before, after) if model.cohorts.nested else after
        return self._carried_reconciles(after)

    def _carried_reconciles(self, after: State) -> State:
        """Where an edit changes the trees or what their statuses count, no reconcile is owed."""
        old, new = self.cohorts, self.at(after).cohorts
        if old is new or not (old.nested or new.nested):
            return after
        # Its flavors are those of the old stage.
        queues = after.queues._replace(vacated=())
        recounted = after.pending & ((old.nested - new.nested) | (new.nested - old.nested))
        trees = new.trees_of(queues.reconcile_possible | recounted)
        if trees != queues.reconcile_possible:
            queues = queues._replace(reconcile_possible=trees, reconcile_owed=NOBODY)
        return after._replace(queues=queues)

    def _followed(self, before: State, step: Step, after: State) -> State:
        """The state after a move of the plain model, with what the controllers add to it."""
        course: Course = after.course or before.course
        holding, queues, w = before.holding, after.queues, step.workload
        if self.rollout.stops:
            unadmitted = (holding.reserved | holding.second_pass) & after.holding.evicting
            course = course._replace(unadmitted=course.unadmitted | unadmitted)
        if step.verb == "evicted" and w is not None and w in course.drained:
            # A replaced Pod is a new Workload, which the queue takes like any other.
            if w in after.pending and not step.stamps:
                inadmissible = queues.inadmissible | only(w)
                queues = queues._replace(queued=queues.queued - only(w), inadmissible=inadmissible)
            else:
                course = course._replace(drained=course.drained - only(w))
        controllers = Controllers(self, after._replace(queues=queues, course=course))
        if queues.requeue_due:
            unheard = self.layout.tree_of[w] if w is not None and w in self.barred else NOBODY
            controllers.request_for(queues.requeue_due - unheard)
        return controllers.settled()

    def _served(self, state: State) -> State:
        course: Course = state.course
        due = state.queues.requeue_due
        sleepers = (state.inadmissible & due) - course.drained
        returning = self.decisions.woken(state, sleepers) if sleepers else NOBODY
        # A hash belongs to its ClusterQueue, wherever its workload is now.
        given, layout = self.rollout.scenario.workloads, self.layout
        tops = {self.nodes.get(node) for node in course.requests}
        cleared = {each.name for q, each in enumerate(layout.queues) if tops & {*layout.path[q]}}
        no_fit = frozenset(each for each in course.no_fit if given[each[0]].queue not in cleared)
        after = state._replace(queues=queue.requeue(state.queues, due, returning))
        after = _noting(after, requests=frozenset(), no_fit=no_fit)
        return self._told(state, REQUEUE, Controllers(self, after).settled())

    def _told(self, before: State, step: Step, after: State) -> State:
        """The state once a policy with a memory or wake-ups of its own has seen the step."""
        model = self.at(after)
        if self.policy._is_standard("requests_wake_up", "wakes", "remember", "effective_priority"):
            return after
        # Statuses are all that is read of the earlier state, and its flavors may not fit here.
        kept = before.holding._replace(flavors=after.holding.flavors)
        quiet = after._replace(queues=after.queues._replace(requeue_due=NOBODY))
        told = model._reported(before._replace(holding=kept), step, quiet)
        controllers = Controllers(model, told)
        if not self.policy._is_standard("requests_wake_up", "effective_priority"):
            controllers.request_for(told.queues.requeue_due)
        return controllers.settled()

    # Cycles.

    def heads(self, state: State) -> tuple[WorkloadSet, ...]:
        course: Course = state.course
        if course.sticky or course.not_sticky:
            behind = union(map(self.layout.peers, course.sticky & state.queued))
            queues = state.queues._replace(
                queued=state.queued - behind, preemptors=state.queues.preemptors - course.not_sticky
            )
            state = state._replace(queues=queues)
        return self.decisions.heads(state)

    def _list_entries(self, state: State, heads: WorkloadSet) -> list[tuple[Entries, Outcome]]:
        cycles = every_outcome(lambda ties: Cycle(self.decisions, state, ties).schedule(heads))
        distinct = dict.fromkeys(tuple(sorted(entries)) for entries in cycles)
        return [(entries, self.decisions.outcome(state, entries)) for entries in distinct]

    def _cycles(self, state: State) -> Moves:
        moves = (
            (outcome.step, self._ended(state, heads, entries, outcome, faults))
            for heads in self.heads(state)
            for entries, outcome, faults in self._ways(state, heads)
        )
        return sorted(dict.fromkeys(moves), key=lambda move: len(move[0].failed))

    def _ways(self, state: State, heads: WorkloadSet) -> Iterator[tuple[Entries, Outcome, int]]:
        """Each way that a cycle may go, with its entries where they matter, and its faults."""
        course: Course = state.course
        left = self.rollout.scenario.faults - course.faults
        outcomes = self.decisions.outcomes(state, heads)
        may_fail = left and any(each.step.granted or each.step.preemptions for each in outcomes)
        if not (may_fail or course.sticky or course.not_sticky):
            yield from (((), outcome, 0) for outcome in outcomes)
            return
        for entries, outcome in self._entries(visible(state._replace(course=None)), heads):
            yield entries, outcome, 0
            for failed, faults in failures(outcome.step, left) if left else ():
                rest = left_of(entries, failed)
                yield (
                    rest,
                    failed_outcome(self.decisions, state, rest, outcome.step, failed),
                    faults,
                )

    def _ended(
        self, state: State, heads: WorkloadSet, entries: Entries, outcome: Outcome, faults: int
    ) -> State:
        course: Course = state.course
        after = self.after_cycle(state, heads, outcome)
        if faults or course.marked_in_vain:
            in_vain = course.marked_in_vain | thwarted(outcome.step)
            course = course._replace(
                faults=course.faults + faults, marked_in_vain=in_vain - outcome.preemptors
            )
        if outcome.equivalents and self.rollout.edits:
            hashes = {(w, w in self._reprioritised_by_edit) for w in outcome.inadmissible}
            course = course._replace(no_fit=course.no_fit | hashes)
        if course.sticky or course.not_sticky:
            waiting = (EntryStatus.PREEMPTS, EntryStatus.DEFERRED)
            marked = set_of(each.workload for each in entries if each.status in waiting)
            if not self.policy._mechanics.marks_strict_preemptors:
                marked &= self.best_effort
            replaced = union(map(self.layout.in_queue_of, marked))
            course = course._replace(
                sticky=course.sticky - replaced, not_sticky=course.not_sticky - replaced
            )
        return after._replace(course=course)

    def changes(self, before: State, move: Step, after: State) -> dict[str, str]:
        old, new = self.at(before), self.at(after)
        statuses, workloads = KueueModel.changes(new, before, move, after), self.layout.workloads
        for w in after.pending & (old.unqueued | new.unqueued):
            if w in before.pending & old.unqueued & new.unqueued:
                statuses.pop(workloads[w].name, None)
            else:
                statuses[workloads[w].name] = IN_NO_QUEUE if w in new.unqueued else after.status(w)
        for w in after.holding.evicting - before.holding.evicting if move.verb == "edit" else ():
            owner = "LocalQueue" if w in new.draining_locally else "ClusterQueue"
            statuses[workloads[w].name] = f"evicting {owner}Stopped"
        return statuses


def _noting(state: State, **fields: object) -> State:
    return state._replace(course=state.course._replace(**fields))
