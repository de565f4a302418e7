"""Who takes part in the loops of a dump."""

from collections.abc import Iterator

import networkx as nx

from schedcheck.kueue._explain.words import Words
from schedcheck.kueue._scheduler.attempt import IN_QUEUE, WHILE_BORROWING
from schedcheck.kueue._scheduler.state import Preemption
from schedcheck.plugin import Runs


def loops_of(runs: Runs) -> Iterator[tuple[set[int], list[Preemption]]]:
    """Each set of workloads that preemptions in loops connect, with those preemptions."""
    acts = sorted({each for loop in runs.loops for move in loop for each in move.preemptions})
    graph: nx.Graph[int] = nx.Graph([(each.by, each.victim) for each in acts])
    for members in nx.connected_components(graph):
        yield members, [each for each in acts if each.by in members]


def preemption_text(words: Words, preemption: Preemption) -> str:
    """Who preempts whom, with Kueue's reason and the setting that allows it."""
    victim, reason, by = preemption
    queue = words.layout.settings(by)
    setting = {
        IN_QUEUE: f"withinClusterQueue: {queue.within_cluster_queue}",
        WHILE_BORROWING: f"borrowWithinCohort: {queue.borrow_within_cohort}",
    }.get(reason, f"reclaimWithinCohort: {queue.reclaim_within_cohort}")
    return f"{words.name(by)} preempts {words.name(victim)} ({reason}; {queue.name} has {setting})"
