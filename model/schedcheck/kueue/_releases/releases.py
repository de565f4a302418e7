"""The modelled releases, each built from the set of its upstream changes."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache, partial
from types import MappingProxyType
from typing import TypeVar

from schedcheck.kueue._api.validate import GATES
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.change import Gate, PullRequest
from schedcheck.kueue._releases.tags import TAGS
from schedcheck.kueue._releases.unmodelled import TIME_MODELLED_FROM, first_unmodelled
from schedcheck.kueue._scheduler import admission_checks, fair_sharing, pieces
from schedcheck.kueue._scheduler.policy import FindVictims, Mechanics, Policy
from schedcheck.kueue._scheduler.preemption.classical import classical_preemptions
from schedcheck.kueue._scheduler.preemption.fair import fair_preemptions
from schedcheck.kueue._scheduler.preemption.fair_v010 import flat_fair_preemptions

T = TypeVar("T")

_ASSUMED_BEFORE = {
    # A request filled in from a limit makes Kueue retry a workload that it has just set aside.
    changes.REQUESTS_FROM_LIMITS: "containers state their requests, not only limits",
    changes.POD_LEVEL_RESOURCES: "pod-level resources are not used",
}


def changes_in(release: str) -> tuple[PullRequest, ...]:
    return tuple(change for change in changes.ALL if change.is_in(release))


@cache
def gates_of(release: str) -> Mapping[str, Gate]:
    """The release's feature gates that bear on scheduling or on how manifests are read."""
    return _gates(changes_in(release))


def _gates(has: Iterable[PullRequest]) -> dict[str, Gate]:
    gates: dict[str, Gate | None] = {**changes.GATES_BEFORE}
    for change in has:
        gates |= change.gates
    return {name: gate for name, gate in gates.items() if gate is not None}


def _latest(has: Collection[PullRequest], first: T, later: Mapping[PullRequest, T]) -> T:
    """What the last of these changes that the release has brought, or else `first`."""
    return next((later[change] for change in reversed(list(later)) if change in has), first)


@cache
def _mechanics(has: tuple[PullRequest, ...]) -> Mechanics:
    gates = {name: gate.default for name, gate in _gates(has).items() if name in GATES}
    bypass = changes.NO_THRESHOLD_BYPASS not in has
    flat: FindVictims = partial(flat_fair_preemptions, threshold_bypass=bypass)
    return Mechanics(
        gates=gates,
        unmodelled=partial(
            first_unmodelled, has=frozenset(has), topologies=gates["TopologyAwareScheduling"]
        ),
        assumptions=tuple(text for change, text in _ASSUMED_BEFORE.items() if change not in has),
        queues_by_uid=changes.QUEUE_ORDER_BY_UID in has,
        batches_requeues=changes.BATCHED_REQUEUES in has,
        hashes_on_requeue=changes.HASHING_ON_REQUEUE in has,
        marks_strict_preemptors=changes.PREEMPTORS_FIRST in has,
        flavor_fields_watched=frozenset(
            ["node_taints"] * (changes.TAINTS_REQUEUE in has)
            + ["node_labels", "tolerations"] * (changes.LABELS_REQUEUE in has)
        ),
        head_criteria=_latest(
            has, pieces.flat_head_criteria, {changes.TOURNAMENT: pieces.head_criteria}
        ),
        tournament=changes.TOURNAMENT in has,
        borrows_by_assignment=(
            changes.NON_BORROWERS_FIRST in has and changes.BORROWING_BY_LEVEL not in has
        ),
        pools_victims=changes.POOLED_VICTIMS in has,
        always_holds_back=changes.NO_HOLD_WHEN_RECLAIMABLE not in has,
        checked_without_flavors=_latest(
            has,
            admission_checks.any_on_no_flavor,
            {
                changes.CHECKS_LIST_FLAVORS: admission_checks.all_on_every_flavor,
                changes.ALL_CHECKS_WITHOUT_FLAVORS: admission_checks.any_at_all,
                changes.NO_CHECKS_WITHOUT_FLAVORS: admission_checks.never,
            },
        ),
        group_label_keys=changes.OWN_LABEL_KEYS not in has,
        skips_uncovered_zeros=changes.UNCOVERED_ZEROS in has,
        simulates_preemption=changes.SIMULATED_PREEMPTION in has,
        weighs_borrowing=changes.BORROWING_AFTER_PREEMPTION in has,
        swaps_preference=changes.PREFERENCE in has and changes.PREFERENCE_UNSWAPPED not in has,
        reports_every_shortage=changes.EVERY_SHORTAGE_REPORTED in has,
        classical_preemptions=classical_preemptions,
        fair_preemptions=fair_preemptions if changes.NESTED_FAIR_PREEMPTION in has else flat,
        may_lose=_latest(
            has,
            fair_sharing.has_rounded_share,
            {
                changes.SHARE_AT_LEAST_ONE: fair_sharing.borrows,
                changes.PRECISE_SHARES: fair_sharing.has_precise_share,
                changes.BORROWERS_WITHOUT_SHARE: fair_sharing.borrows,
            },
        ),
        equal_shares_by_victim=changes.EQUAL_SHARES_BY_VICTIM in has,
        credits_preemptor=changes.VICTIMS_LEAVE_OWN_QUEUE not in has,
        frees_zeros=changes.ZEROS_NEED_NO_VICTIMS not in has,
        frees_pods=changes.PODS_NOT_FREED not in has,
        topology_widens=changes.TOPOLOGY_PREEMPTS_FOR_ALL in has,
        crashes_alone=(
            changes.NESTED_FAIR_PREEMPTION in has and changes.NO_CRASH_WITHOUT_COHORT not in has
        ),
        evictions_conflict=changes.LOOSE_EVICTIONS not in has,
        retries_preemption=changes.RETRIED_PREEMPTION in has,
        follows_time=TIME_MODELLED_FROM in has,
        idle_zero_weight_first=changes.ZERO_WEIGHT_LOCAL_QUEUES_LAST not in has,
        truncates_usage=changes.PRECISE_USAGE not in has,
        settles_penalties=changes.PENALTIES_BY_WORKLOAD in has,
    )


@cache
def with_changes(release: str, pulls: frozenset[int] = frozenset()) -> Policy:
    """A release, or what it would be with these later pull requests too."""
    return policy_with((c for c in changes.ALL if c.is_in(release) or c.number in pulls), release)


def policy_with(upstream: Iterable[PullRequest], release: str) -> Policy:
    """The policy that these changes make, under the name of a release."""
    has = tuple(change for change in upstream if not change.reads_manifests)
    mechanics = _mechanics(has)
    return Policy(
        name=release,
        release=release,
        share=pieces.DominantShare(
            _latest(
                has,
                fair_sharing.flat_share,
                {
                    changes.ZERO_WEIGHT_WITHIN_QUOTA: fair_sharing.rounded_share,
                    changes.SHARE_AT_LEAST_ONE: fair_sharing.positive_rounded_share,
                    changes.PRECISE_SHARES: fair_sharing.precise_share,
                },
            )
        ),
        flavor_order=pieces.FlavorOrder(
            weighs_borrowing=mechanics.weighs_borrowing,
            prefers_near_lenders=changes.NEAREST_LENDER in has,
            swaps_preference=mechanics.swaps_preference,
            no_candidates_last=changes.NO_CANDIDATES_LAST in has,
        ),
        queue_order=_latest(
            has, pieces.priority_then_age, {changes.STICKY_HEAD: pieces.sticky_first}
        ),
        offers=pieces.everyone,
        head_order=_latest(has, pieces.flat_head_order, {changes.TOURNAMENT: pieces.head_order}),
        may_preempt=pieces.may_preempt,
        victim_order=pieces.victim_order,
        reserves_for=pieces.for_nobody,
        requests_wake_up=_latest(
            has,
            pieces.on_released_quota,
            {changes.DELETION_WAKES: pieces.on_released_quota_or_deletion},
        ),
        wakes=pieces.everyone,
        remember=pieces.remember_nothing,
        mechanics=mechanics,
    )


RELEASES: Mapping[str, Policy] = MappingProxyType({tag: with_changes(tag) for tag in TAGS})
