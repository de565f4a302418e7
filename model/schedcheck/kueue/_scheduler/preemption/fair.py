"""Finding victims under fair sharing, in a tree of cohorts. Kueue: `fairPreemptions`."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from schedcheck.kueue._api.spec import FINAL_SHARE, INITIAL_SHARE
from schedcheck.kueue._scheduler.attempt import (
    FAIR_SHARING,
    IN_QUEUE,
    RECLAMATION,
    Attempt,
    Holder,
    Victims,
)
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.fair_sharing import NO_SHARE, Share, rounded_share
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.kueue._scheduler.notes import Shares, Weighed
from schedcheck.kueue._scheduler.pieces import DominantShare
from schedcheck.kueue._scheduler.preemption.rules import Rules
from schedcheck.plugin import Unmodelled

_LONG_LINE = 8
RULES = {FINAL_SHARE: "final-share", INITIAL_SHARE: "initial-share"}


def passes(strategy: str, shares: Shares) -> bool:
    if strategy == FINAL_SHARE:
        return shares.preemptor <= shares.victim_after
    return shares.preemptor < shares.victim_before


class Targets:
    """The victims so far, and the usage without them."""

    def __init__(self, attempt: Attempt, demand: Demand, short: Collection[int]) -> None:
        self.attempt, self.demand, self.short = attempt, demand, short
        self.rules = Rules(attempt, demand, short)
        self.victims: Victims = []
        self._start_from(attempt.usage)

    @cached_property
    def reclaims(self) -> bool:
        """Whether the preemptor stays within nominal quota, so that no shares are compared."""
        attempt = self.attempt
        return "FairSharingPreemptWithinNominal" in attempt.info.snapshot.gates and (
            not attempt.usage.plus(attempt.queue, self.demand).borrows(attempt.queue, self.short)
        )

    def candidates(self) -> list[Holder]:
        attempt = self.attempt
        found = attempt.candidates(self.short)
        if not self.rules.own_may_lose:
            return found
        return [h for h in found if self._policy_lets_lose(h, self._borrowed_at_start(h.queue))]

    def losers(self, queue: int, line: list[Holder]) -> list[Holder]:
        """Those of one queue's candidates that may still lose their quota."""
        if not self.rules.own_may_lose:
            return line if line and self.borrows(queue) else []
        return [holder for holder in line if self._policy_lets_lose(holder, self.borrows(queue))]

    def _policy_lets_lose(self, holder: Holder, borrows: bool) -> bool:
        reason = RECLAMATION if self.reclaims else FAIR_SHARING
        return self.rules.may_lose(holder, reason, self.usage, self.victims, borrows=borrows)

    def _borrowed_at_start(self, queue: int) -> bool:
        return queue == self.attempt.queue or self.attempt.usage.borrows(queue, self.short)

    def _start_from(self, usage: Usage) -> None:
        """What is worked out from a usage is kept until the next victim changes it."""
        self.usage = usage
        self._with_preemptor: Usage | None = None
        self._share: dict[int, Share] = {}
        self._shares: dict[tuple[int, int], Shares] = {}
        self._borrows: dict[int, bool] = {}

    def with_preemptor(self) -> Usage:
        if self._with_preemptor is None:
            self._with_preemptor = self.usage.plus(self.attempt.queue, self.demand)
        return self._with_preemptor

    def share(self, node: int) -> Share:
        if node not in self._share:
            self._share[node] = self.attempt.share(self.with_preemptor(), node)
        return self._share[node]

    def borrows(self, queue: int) -> bool:
        """Whether each node above the queue borrows, up to the preemptor's own."""
        if queue not in self._borrows:
            attempt, usage = self.attempt, self.with_preemptor()
            path, may_lose = attempt.layout.path, attempt.policy._mechanics.may_lose
            self._borrows[queue] = self._borrowed_at_start(queue) and all(
                node in path[attempt.queue] or may_lose(usage, node) for node in path[queue]
            )
        return self._borrows[queue]

    def shares(self, holder: Holder) -> Shares:
        # By identity, because symbolic amounts cannot be hashed.
        key = holder.queue, id(holder.demand)
        if key not in self._shares:
            attempt = self.attempt
            mine, theirs = attempt.layout.almost_lcas(attempt.queue, holder.queue)
            before = self.share(mine), self.share(theirs)
            left = self.with_preemptor().minus(holder.queue, holder.demand)
            after = attempt.share(left, theirs)
            self._shares[key] = Shares(mine, theirs, *before, after)
        return self._shares[key]

    def weigh(
        self,
        holder: Holder,
        reason: str,
        rule: str,
        shares: Shares | None = None,
        *,
        justified: bool = True,
    ) -> bool:
        """Takes the candidate as a victim if the policy agrees, and says whether it did."""
        rules, notes = self.rules, self.attempt.notes
        borrows = self.borrows(holder.queue)
        case = holder, reason, self.usage, self.victims
        taken = rules.may_evict(*case, borrows=borrows, justified=justified)
        if notes is not None:
            by_policy = taken and not (justified and (borrows or not rules.own_may_lose))
            notes.append(Weighed(holder.workload, rule if taken else None, shares, by_policy))
        if taken:
            self._start_from(self.usage.minus(holder.queue, holder.demand))
            self.victims.append((holder, reason))
        return taken

    def weigh_by(self, strategy: str, holder: Holder) -> bool:
        shares = self.shares(holder)
        justified = passes(strategy, shares)
        return self.weigh(holder, FAIR_SHARING, RULES[strategy], shares, justified=justified)

    @property
    def fits(self) -> bool:
        return self._fits(self.usage)

    def filled_back(self) -> Victims:
        return self.attempt.fill_back_workloads(self.victims, self.usage, self._fits)

    def _fits(self, usage: Usage) -> bool:
        return usage.fits(self.attempt.queue, self.demand)


def by_queue(holders: list[Holder]) -> dict[int, list[Holder]]:
    queues: dict[int, list[Holder]] = defaultdict(list)
    for holder in holders:
        queues[holder.queue].append(holder)
    return dict(queues)


def fair_preemptions(attempt: Attempt, demand: Demand, short: Collection[int]) -> Victims:
    targets = Targets(attempt, demand, short)
    if not (candidates := targets.candidates()):
        return []
    fits, spared = _run_first_strategy(targets, candidates)
    if not fits and attempt.may_crash:
        raise Unmodelled(
            f"Kueue {attempt.policy.release} crashes when ClusterQueue {attempt.info.queue.name}, "
            "which has no cohort, finds too few victims under fair sharing"
        )
    if not fits and len(attempt.layout.scenario.fair_sharing) > 1:
        fits = _run_second_strategy(targets, spared)
    return targets.filled_back() if fits else []


def _run_first_strategy(targets: Targets, candidates: list[Holder]) -> tuple[bool, list[Holder]]:
    """Whether the preemptor fits, and the candidates spared. Kueue: `runFirstFsStrategy`."""
    attempt, waiting = targets.attempt, by_queue(candidates)
    strategy = attempt.layout.scenario.fair_sharing[0]
    spared: list[Holder] = []
    while (queue := _next_target(targets, waiting)) is not None:
        line, taken = waiting[queue], False
        if queue == attempt.queue:
            taken = targets.weigh(line.pop(0), IN_QUEUE, "own-queue")
        elif targets.reclaims:
            taken = targets.weigh(line.pop(0), RECLAMATION, "nominal")
        else:
            while line and not (taken := targets.weigh_by(strategy, holder := line.pop(0))):
                spared.append(holder)
        if taken and targets.fits:
            return True, spared
    return False, spared


def _run_second_strategy(targets: Targets, spared: list[Holder]) -> bool:
    """It looks only at each queue's best remaining candidate. Kueue: `runSecondFsStrategy`."""
    waiting = by_queue(spared)
    while (queue := _next_target(targets, waiting)) is not None:
        if targets.weigh_by(INITIAL_SHARE, waiting.pop(queue)[0]) and targets.fits:
            return True
    return False


def _next_target(targets: Targets, waiting: dict[int, list[Holder]]) -> int | None:
    """Descend by highest share to a queue that has a candidate left and may lose one.

    Those of its candidates that may not lose their quota are dropped from `waiting`.

    Kueue: `nextTarget`.
    """
    attempt, layout = targets.attempt, targets.attempt.layout
    lines = {queue: targets.losers(queue, line) for queue, line in waiting.items()}
    paths = [layout.path[queue] for queue, line in lines.items() if line]
    mechanics = attempt.policy._mechanics
    if attempt.policy._base.share == DominantShare(rounded_share):
        _refuse_negative_shares(targets, {node for path in paths for node in path})
    depth = 1
    while len(paths) > 1:
        depth += 1
        shares = {path[-depth]: targets.share(path[-depth]) for path in paths}
        highest = max(shares.values())
        richest = [node for node, share in shares.items() if share == highest]
        # Among equals a cohort goes first, and between cohorts Go's map order decides.
        if cohorts := [node for node in richest if node >= len(layout.queues)]:
            chosen = attempt.ties.pick(cohorts)
        elif mechanics.equal_shares_by_victim:
            chosen = attempt.best_first(lines[queue][0] for queue in richest)[0].queue
        else:
            chosen = attempt.ties.pick(richest)
        paths = [path for path in paths if path[-depth] == chosen]
    if not paths:
        return None
    queue = paths[0][0]
    waiting[queue] = lines[queue]
    return queue


def _refuse_negative_shares(targets: Targets, nodes: Collection[int]) -> None:
    """Kueue takes such a share for "no queue found", and may crash or overlook candidates."""
    attempt = targets.attempt
    for node in sorted(nodes):
        if targets.share(node) < NO_SHARE:
            raise Unmodelled(
                f"Kueue {attempt.policy.release} may crash when it looks for victims in "
                f"{attempt.layout.nodes[node].name}, which would be above a quota "
                "of which nothing can be borrowed"
            )
