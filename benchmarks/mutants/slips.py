"""Plausible slips in Kueue's scheduler, each as one edit to one function of the model."""

import copy
import inspect
import textwrap
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from attrs import evolve

from schedcheck.kueue._scheduler import flavor_assigner as assigner
from schedcheck.kueue._scheduler import outcome, pieces, queue
from schedcheck.kueue._scheduler.attempt import Attempt
from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.preemption import classical, fair
from schedcheck.kueue._scheduler.scheduler import Cycle


class Slip(NamedTuple):
    name: str
    function: object
    right: str
    wrong: str

    @cache  # noqa: B019
    def code(self):
        source = textwrap.dedent(inspect.getsource(self.function))
        if source.count(self.right) != 1:
            raise ValueError(f"{self.name}: {self.right!r} is not once in {self.function}")
        scope = dict(self.function.__globals__)
        exec(source.replace(self.right, self.wrong), scope)
        return scope[self.function.__name__].__code__

    @contextmanager
    def made(self):
        right, self.function.__code__ = self.function.__code__, self.code()
        self.function.__globals__["forgetting"] = forgetting
        try:
            yield
        finally:
            del self.function.__globals__["forgetting"]
            self.function.__code__ = right


def forgetting(layout, limit):
    """The layout as a scheduler sees it that forgets one kind of limit."""
    if limit not in vars(layout).setdefault("forgetful", {}):
        blind = layout.forgetful[limit] = copy.copy(layout)
        blind.nodes = [
            evolve(node, quotas=[evolve(quota, **{limit: None}) for quota in node.quotas])
            for node in layout.nodes
        ]
        blind._build_quotas()
    return layout.forgetful[limit]


# ruff: noqa: E501
# fmt: off
SLIPS = [Slip(*each) for each in [
    # Queues
    ("no requeue after an eviction", pieces.on_released_quota,
     "after not in HOLDS_QUOTA", "after in ('finished', 'deleted')"),
    ("no requeue after a finish", pieces.on_released_quota,
     "after not in HOLDS_QUOTA", "after in ('queued', 'inadmissible', 'deleted')"),
    ("a requeue returns only one workload", queue.requeue,
     "    return queues._replace(", "    returning = set_of(list(returning)[:1])\n    return queues._replace("),
    ("a requeue keeps the hashes that did not fit", queue.requeue,
     "queues.no_fit_hash - trees", "queues.no_fit_hash"),
    ("lower priority heads the queue", pieces.priority_then_age,
     "a.priority > b.priority", "a.priority < b.priority"),
    ("newer heads the queue", pieces.priority_then_age,
     "a.timestamp < b.timestamp", "a.timestamp > b.timestamp"),
    ("the sticky head is not kept", pieces.sticky_first,
     "a.preemptor != b.preemptor", "False"),
    ("the sticky head goes last", pieces.sticky_first,
     "return a.preemptor", "return b.preemptor"),
    ("a StrictFIFO head becomes inadmissible", outcome._is_inadmissible,
     '== "BestEffortFIFO"', '!= ""'),
    ("a BestEffortFIFO head keeps its place", outcome._is_inadmissible,
     '== "BestEffortFIFO"', '== ""'),
    ("a skipped head becomes inadmissible", outcome._is_inadmissible,
     "is EntryStatus.BLOCKED", "in (EntryStatus.BLOCKED, EntryStatus.OVERTAKEN)"),
    ("a head with flavors left to try becomes inadmissible", outcome._is_inadmissible,
     "not entry.assignment.next_flavors", "True"),
    ("the scheduling hash ignores priority", Cluster.equivalents,
     "(mine.priority, mine.pod_sets)", "(workloads[v].priority, mine.pod_sets)"),
    ("the scheduling hash ignores requests", Cluster.equivalents,
     "(mine.priority, mine.pod_sets)", "(mine.priority, workloads[v].pod_sets)"),
    # The cycle
    ("borrowers go first among heads", pieces.head_criteria,
     '("borrowing", entry.borrowing_level)', '("borrowing", -entry.borrowing_level)'),
    ("the higher share goes first among heads", pieces.head_criteria,
     '("share", entry.share)', '("share", -entry.share.value)'),
    ("lower priority goes first among heads", pieces._last_resort,
     "-head.priority", "head.priority"),
    ("a head's room is not checked again", Cycle._process_entry,
     "not usage.fits(self.layout.queue_of[w], demand)", "False"),
    ("an admission is not counted in its cycle", Cycle._add_usage,
     "self.usage.plus(self.layout.queue_of[w], demand)", "self.usage"),
    ("two heads may count on one victim", Cycle._process_entry,
     "any(victim in self.preempted for victim, _ in assignment.targets)", "False"),
    ("every blocked head holds quota back", Cycle._reserve_capacity,
     '.reclaim_within_cohort == "Any"', '.reclaim_within_cohort == ""'),
    ("a head that can never fit holds quota back", Cycle._process_entry,
     "assignment.mode == Mode.NO_CANDIDATES", "assignment.mode <= Mode.NO_CANDIDATES"),
    # Quota
    ("borrowingLimit is ignored", Cluster.usage,
     "Usage(self.layout)", "Usage(forgetting(self.layout, 'borrowing_limit'))"),
    ("lendingLimit is ignored", Cluster.usage,
     "Usage(self.layout)", "Usage(forgetting(self.layout, 'lending_limit'))"),
    ("evicting workloads count as gone", Cluster.usage,
     "in holding.held:", "in holding.held - holding.evicting:"),
    ("workloads that wait for checks use no quota", Cluster.usage,
     "in holding.held:", "in holding.held - holding.reserved:"),
    # Flavors
    ("an exact fit does not fit", assigner._fits_resource_quota,
     "usage.has_room(queue, fr, amount)", "usage.has_room(queue, fr, amount + 1)"),
    ("the last flavor is never tried", assigner._find_flavor,
     "range(start, len(ask.options))", "range(start, max(len(ask.options) - 1, 1))"),
    ("the scan ends at a flavor without room", assigner._find_flavor,
     "modes.values()):\n            continue", "modes.values()):\n            break"),
    ("the scan ends at a flavor without victims", pieces.tries_next_flavor,
     'found.mode == "no-candidates"\n        or (found.mode != "fit"', "(found.mode in ('preempt', 'reclaim')"),
    ("the worst flavor is kept", assigner._find_flavor,
     "flavor_order(worst, best.worst)", "flavor_order(best.worst, worst)"),
    ("a flavor is as good as its best resource", assigner._worst,
     "flavor_order(worst, each)", "flavor_order(each, worst)"),
    ("earlier pod sets are not counted", assigner._find_flavor,
     "earlier.get(fr, 0) + amount", "amount"),
    ("a request of exactly the nominal quota may not preempt", assigner.out_of_reach,
     "idle.exceeds(queue, fr, amount)", "idle.exceeds(queue, fr, amount + 1)"),
    ("fair sharing does not preempt while borrowing", pieces.preempts_while_borrowing,
     'queue.reclaim_within_cohort != "Never"', "False"),
    # Victims
    ("equal priorities may be preempted", pieces.may_preempt,
     "preemptor.priority > candidate.priority", "preemptor.priority >= candidate.priority"),
    ("higher priorities are preempted", pieces.may_preempt,
     "preemptor.priority > candidate.priority", "preemptor.priority < candidate.priority"),
    ("Any is read as LowerPriority", pieces.may_preempt, 'setting == "Any" or ', ""),
    ("Never is read as LowerPriority", pieces.may_preempt, 'setting != "Never" and ', ""),
    ("the two preemption settings are swapped", pieces.may_preempt, "if own else", "if not own else"),
    ("evicting workloads are not taken first", pieces.victim_key,
     'victim.status != "evicting"', "True"),
    ("the highest priority is taken first", pieces.victim_key,
     "victim.priority", "-victim.priority"),
    ("evicting workloads are no candidates", Attempt.candidates,
     "and layout.active[holder.queue]", "and holder.info.status != 'evicting'"),
    ("victims are not filled back", Attempt.fill_back_workloads,
     "if fits(with_holder):", "if False:"),
    ("filling back forgets those already put back", Attempt.fill_back_workloads,
     "usage = with_holder", "pass"),
    ("borrowing is not checked again after each victim", classical.classical_preemptions,
     "_overdrawn(attempt, left, holder, short)", "True"),
    ("only the victim's queue must borrow, not its cohorts", classical._overdrawn,
     "for node in theirs if", "for node in theirs[:1] if"),
    ("a borrower may reclaim", classical.classical_preemptions,
     "ground.allows_borrowing or not borrowing", "True"),
    ("a cohort's nominal quota gives no right to reclaim", classical._ground,
     "if node in theirs:", "if node != attempt.queue:"),
    ("borrowWithinCohort ignores priorities", classical.below_threshold,
     "priority < attempt.info.priority", "True"),
    ("the final share must be strictly lower", fair.passes,
     "<= shares.victim_after", "< shares.victim_after"),
    ("the initial share may be equal", fair.passes,
     "< shares.victim_before", "<= shares.victim_before"),
    ("the preemptor's share leaves out its request", fair.Targets.with_preemptor,
     "self.usage.plus(self.attempt.queue, self.demand)", "self.usage"),
    ("the second strategy is never run", fair.fair_preemptions,
     "len(attempt.layout.scenario.fair_sharing) > 1", "False"),
    ("a queue that no longer borrows keeps losing workloads", fair.Targets.borrows,
     "node in path[attempt.queue] or may_lose(usage, node)", "True"),
]]
# fmt: on
