"""Finding victims under fair sharing, in a tree of cohorts. Kueue: `fairPreemptions`."""

from collections import defaultdict
from collections.abc import Collection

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
from schedcheck.plugin import Unmodelled

_LONG_LINE = 8
RULES = {FINAL_SHARE: "final-share", INITIAL_SHARE: "initial-share"}


def passes(strategy: str, shares: Shares) -> bool:
    if strategy == FINAL_SHARE:
        return shares.preemptor <= shares.victim_after
    return shares.preemptor < shares.victim_before


class Targets:
    """The victims so far, and the usage without them."""

    def __init__(self, attempt: Attempt, demand: Demand) -> None:
        self.attempt, self.demand = attempt, demand
        self.victims: Victims = []
        self._start_from(attempt.usage)

    def _start_from(self, usage: Usage) -> None:
        """What is worked out from a usage is kept until the next victim changes it."""
        self.usage = usage
        self._with_preemptor: Usage | None = None
        self._share: dict[int, Share] = {}
        self._shares: dict[tuple[int, int], Shares] = {}
        self._may_lose: dict[int, bool] = {}

    def with_preemptor(self) -> Usage:
        if self._with_preemptor is None:
            self._with_preemptor = self.usage.plus(self.attempt.queue, self.demand)
        return self._with_preemptor

    def share(self, node: int) -> Share:
        if node not in self._share:
            self._share[node] = self.attempt.policy._mechanics.share(self.with_preemptor(), node)
        return self._share[node]

    def may_lose(self, queue: int) -> bool:
        """Whether each node above the queue borrows, up to the preemptor's own."""
        if queue not in self._may_lose:
            layout, usage = self.attempt.layout, self.with_preemptor()
            mine, may_lose = (
                layout.path[self.attempt.queue],
                self.attempt.policy._mechanics.may_lose,
            )
            self._may_lose[queue] = all(n in mine or may_lose(usage, n) for n in layout.path[queue])
        return self._may_lose[queue]

    def shares(self, holder: Holder) -> Shares:
        # By identity, because symbolic amounts cannot be hashed.
        key = holder.queue, id(holder.demand)
        if key not in self._shares:
            attempt = self.attempt
            mine, theirs = attempt.layout.almost_lcas(attempt.queue, holder.queue)
            before = self.share(mine), self.share(theirs)
            left = self.with_preemptor().minus(holder.queue, holder.demand)
            after = attempt.policy._mechanics.share(left, theirs)
            self._shares[key] = Shares(mine, theirs, *before, after)
        return self._shares[key]

    def note(self, holder: Holder, rule: str | None, shares: Shares | None = None) -> None:
        if self.attempt.notes is not None:
            self.attempt.notes.append(Weighed(holder.workload, rule, shares))

    def take(self, holder: Holder, reason: str, rule: str, shares: Shares | None = None) -> bool:
        """Whether the preemptor fits once this victim has gone too."""
        self.note(holder, rule, shares)
        self._start_from(self.usage.minus(holder.queue, holder.demand))
        self.victims.append((holder, reason))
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
    candidates = attempt.candidates(short)
    if not candidates:
        return []
    targets = Targets(attempt, demand)
    fits, spared = _run_first_strategy(targets, candidates, short)
    if not fits and attempt.may_crash:
        raise Unmodelled(
            f"Kueue {attempt.policy.release} crashes when ClusterQueue {attempt.info.queue.name}, "
            "which has no cohort, finds too few victims under fair sharing"
        )
    if not fits and len(attempt.layout.scenario.fair_sharing) > 1:
        fits = _run_second_strategy(targets, spared)
    return targets.filled_back() if fits else []


def _run_first_strategy(
    targets: Targets, candidates: list[Holder], short: Collection[int]
) -> tuple[bool, list[Holder]]:
    """Whether the preemptor fits, and the candidates spared. Kueue: `runFirstFsStrategy`."""
    attempt, waiting = targets.attempt, by_queue(candidates)
    strategy = attempt.layout.scenario.fair_sharing[0]
    reclaims = "FairSharingPreemptWithinNominal" in attempt.info.snapshot.gates and (
        not targets.with_preemptor().borrows(attempt.queue, short)
    )
    fits, spared = False, []
    while not fits and (queue := _next_target(targets, waiting)) is not None:
        line = waiting[queue]
        if queue == attempt.queue:
            fits = targets.take(line.pop(0), IN_QUEUE, "own-queue")
        elif reclaims:
            fits = targets.take(line.pop(0), RECLAMATION, "nominal")
        else:
            if _spares_all(targets, strategy, line):
                spared += line
                line.clear()
            while line:
                shares = targets.shares(holder := line.pop(0))
                if passes(strategy, shares):
                    fits = targets.take(holder, FAIR_SHARING, RULES[strategy], shares)
                    break
                targets.note(holder, None, shares)
                spared.append(holder)
    return fits, spared


def _spares_all(targets: Targets, strategy: str, line: list[Holder]) -> bool:
    """A shortcut for a long line, in which many hold the same: it asks about one of each."""
    if len(line) < _LONG_LINE or targets.attempt.notes is not None:
        return False
    if passes(strategy, targets.shares(line[0])):
        return False
    distinct = {id(holder.demand): holder for holder in line}.values()
    return not any(passes(strategy, targets.shares(holder)) for holder in distinct)


def _run_second_strategy(targets: Targets, spared: list[Holder]) -> bool:
    """It looks only at each queue's best remaining candidate. Kueue: `runSecondFsStrategy`."""
    waiting = by_queue(spared)
    while (queue := _next_target(targets, waiting)) is not None:
        shares = targets.shares(holder := waiting.pop(queue)[0])
        if passes(INITIAL_SHARE, shares) and targets.take(
            holder, FAIR_SHARING, RULES[INITIAL_SHARE], shares
        ):
            return True
    return False


def _next_target(targets: Targets, waiting: dict[int, list[Holder]]) -> int | None:
    """Descend by highest share to a queue that has a candidate left and may lose one.

    Kueue: `nextTarget`.
    """
    attempt, layout = targets.attempt, targets.attempt.layout
    paths = [layout.path[q] for q, line in waiting.items() if line and targets.may_lose(q)]
    mechanics = attempt.policy._mechanics
    if mechanics.share is rounded_share:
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
            chosen = attempt.best_first(waiting[queue][0] for queue in richest)[0].queue
        else:
            chosen = attempt.ties.pick(richest)
        paths = [path for path in paths if path[-depth] == chosen]
    return paths[0][0] if paths else None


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
