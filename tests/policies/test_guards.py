"""Faulty pieces get a clear error, and innocent ones get none."""

import itertools
import logging
import random
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import pytest

import schedcheck
from schedcheck import InputError
from schedcheck.kueue import RELEASES, ClusterQueue, Scenario, Workload, eventually, invariant

BASE = RELEASES["v0.19.2"]
PREEMPTING = {"within_cluster_queue": "LowerPriority", "reclaim_within_cohort": "Any"}
ONE_QUEUE = Scenario(
    [ClusterQueue("q", 3, **PREEMPTING)],
    [*(Workload(name, "q") for name in "abc"), Workload("d", "q", 3, priority=1)],
)
THREE_QUEUES = Scenario(
    [ClusterQueue(name, 1, "pool") for name in "abc"], [Workload(name, name) for name in "abc"]
)


def check(scenario=THREE_QUEUES, checked="quota-limits", **pieces):
    return schedcheck.check(scenario, BASE.derive("mine", **pieces), checked)


@pytest.mark.parametrize("piece", ["queue_order", "head_order", "victim_order"])
@pytest.mark.parametrize(
    ("less", "flaw"),
    [
        (lambda a, b: a <= b, "goes before itself"),
        (lambda a, b: a != b, "each go before the other"),
        (lambda a, b: a + b in ("ab", "bc", "ca"), "goes neither after"),
        (lambda a, b: a + b == "ac", "a goes before c, yet b goes neither after a nor before c"),
    ],
)
def test_an_order_must_be_a_strict_weak_order(piece, less, flaw):
    def order(a, b, *preemptor):
        return less(*(getattr(each, "workload", each).name for each in (a, b)))

    with pytest.raises(InputError, match=f"mine: {piece} is not a strict weak order: .*{flaw}"):
        check(THREE_QUEUES if piece == "head_order" else ONE_QUEUE, **{piece: order})


SEEN, CALLS, TICKETS, COIN = set(), 0, itertools.count(), random.Random(0)


def _note(head):
    SEEN.add(object())


def through_a_helper(head):
    return all(_note(each) is None for each in [head])


def counting(head):
    global CALLS
    CALLS += 1
    return True


def closure():
    calls = 0

    def offers(head):
        nonlocal calls
        calls += 1
        return True

    return offers


def with_a_default(head, seen=[]):  # noqa: B006
    seen.append(head.name)
    return True


@dataclass
class Tracker:
    seen: list = field(default_factory=list)

    def __call__(self, head):
        self.seen.append(head.name)
        return True


@pytest.mark.parametrize(
    ("offers", "flaw"),
    [
        (through_a_helper, r"outside itself \(SEEN\)"),
        (counting, r"outside itself \(CALLS\)"),
        (closure(), r"outside itself \(calls\)"),
        (with_a_default, "a default argument"),
        (Tracker(), "outside itself"),
        (Tracker().__call__, "outside itself"),
        (partial(with_a_default, seen=[]), "outside itself"),
        (lambda head: next(TICKETS) >= 0, "TICKETS"),
        (lambda head: COIN.random() < 0.5, "it gave (True|False) and then"),
    ],
)
def test_an_impure_piece_is_named(offers, flaw):
    with pytest.raises(InputError, match=f"policy mine: offers is not pure: .*{flaw}"):
        check(offers=offers)


WEIGHTS, BONUS, LOG = {"a": 1}, defaultdict(int, a=1), logging.getLogger(__name__)


@cache
def _weight(workload):
    return WEIGHTS.get(workload.name, 0)


class Settings:
    @cached_property
    def floor(self):
        return 0

    def offers(self, head):
        return head.priority >= self.floor


def chatty(head):
    LOG.debug("offering %s", head)
    names = []
    names.extend(w.name for w in head.snapshot.workloads)
    return head.name in names and head in head.snapshot.workloads


@pytest.mark.parametrize(
    "offers",
    [
        chatty,
        Settings().offers,
        lambda head: _weight(head) >= 0,
        lambda head: BONUS[head.name] >= 0,
        partial(lambda floor, head: head.priority >= floor, 0),
        bool,
    ],
)
def test_innocent_code_raises_no_alarm(offers):
    assert check(checked="starvation", offers=offers).verdict == "holds"


def assigns(head):
    head.priority = 9


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ({"offers": lambda head: head.size}, r"raised AttributeError.*\(test_guards.py, line \d+"),
        ({"offers": assigns}, "offers raised AttributeError"),
        ({"offers": lambda a, b: True}, "offers raised TypeError"),
        ({"offers": lambda head: head.snapshot.usage("z")}, "no ClusterQueue z, only a, b, c"),
        ({"offers": lambda head: None}, "offers must give True or False, not None; is a `return`"),
        ({"offers": lambda head: (w for w in head.peers)}, "not a generator; is all"),
        ({"offers": lambda head: head.priority}, "not a number"),
        ({"offers": lambda head: sys.exit(0)}, r"offers raised SystemExit: 0 \(test_guards.py"),
        ({"offers": lambda head: head.request("cpus") < 9}, r"'cpus', only cpu \(test_guards.py"),
        ({"offers": lambda head: head.snapshot.nominal("a", "gpu") < 9}, "no resource 'gpu'"),
        ({"offers": True}, "offers must be a function"),
        ({"order": bool}, "there is no piece order; use one of effective_priority"),
        ({"memory": []}, "must be immutable"),
        ({"remember": lambda memory, change: {change.workload}}, "must be immutable"),
    ],
)
def test_a_mistake_names_the_piece(pieces, message):
    with pytest.raises(InputError, match=message):
        check(**pieces)


@pytest.mark.parametrize("name", ["", "v0.19.2", "0.14.0", None])
def test_a_policy_cannot_pass_for_a_release(name):
    with pytest.raises(InputError, match="give it a name"):
        BASE.derive(name)


@pytest.mark.parametrize("form", [invariant, eventually])
def test_own_properties_are_guarded_too(form):
    with pytest.raises(InputError, match="property mine is not pure"):
        check(checked=form("mine", counting))
    with pytest.raises(InputError, match="not that of a built-in one"):
        form("starvation", bool)
