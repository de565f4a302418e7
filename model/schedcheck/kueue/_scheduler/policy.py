"""A scheduling policy as a value."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, ClassVar, TypedDict, Unpack

from attrs import evolve, field, frozen

from schedcheck.kueue._api.spec import ClusterQueue, Scenario
from schedcheck.kueue._scheduler import pieces as standard
from schedcheck.kueue._scheduler.attempt import Attempt, Victims
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.kueue._scheduler.pieces import STANDARD, WHOLE_SHARES, Criteria, sticky_first
from schedcheck.kueue._scheduler.quota_views import Candidate, FlavorFit, QuotaInfo
from schedcheck.kueue._scheduler.views import Change, Entry, WorkloadInfo
from schedcheck.plugin import PolicyError

FindVictims = Callable[[Attempt, Demand, Collection[int]], Victims]


@frozen(eq=False, kw_only=True)
class Mechanics:
    """The parts of a release that a proposal does not replace. Private."""

    gates: Mapping[str, bool]
    unmodelled: Callable[[Scenario], str | None]
    # What every verdict on this release must add to its assumptions.
    assumptions: tuple[str, ...]

    # The queues.
    # Equals in a queue go by UID, not by where they happen to sit in its heap.
    queues_by_uid: bool
    batches_requeues: bool
    # Equivalent workloads follow a head that becomes inadmissible, not one that can never fit.
    hashes_on_requeue: bool
    # A StrictFIFO queue notes its latest preemptor too, in place of an earlier sticky head.
    marks_strict_preemptors: bool
    # The fields of a ResourceFlavor whose change requeues the queues that use it.
    flavor_fields_watched: frozenset[str]

    # The cycle.
    head_criteria: Callable[[Entry], Criteria]
    # Heads' shares are compared cohort by cohort, and again after each head.
    tournament: bool
    # In the tournament a head borrows if its queue would, whichever cohort competes for it.
    borrows_by_assignment: bool
    # A head must fit once all the cycle's victims have gone, not only its own.
    pools_victims: bool
    # A head without victims holds its quota back even if its queue could reclaim it later.
    always_holds_back: bool
    checked_without_flavors: Callable[[ClusterQueue], bool]

    # The flavor assigner.
    # Selectors are matched on the label keys of the whole resource group, not of each flavor.
    group_label_keys: bool
    skips_uncovered_zeros: bool
    # Flavors are judged by a trial preemption.
    simulates_preemption: bool
    # Borrowing is judged after the trial preemption, and counts when flavors are compared.
    weighs_borrowing: bool
    # Each value of `flavorFungibility.preference` has the other's meaning.
    swaps_preference: bool
    # A status message goes on past the first resource that rules a flavor out.
    reports_every_shortage: bool

    # Preemption.
    classical_preemptions: FindVictims
    fair_preemptions: FindVictims
    # Whether fair sharing looks for victims below a node that is not above the preemptor.
    may_lose: Callable[[Usage, int], bool]
    # Of queues with equal shares, the one with the best candidate loses it. Otherwise any may.
    equal_shares_by_victim: bool
    # Where Kueue imagines victims gone, it takes their usage from the preemptor's queue.
    credits_preemptor: bool
    # The search for victims sees requests of zero.
    frees_zeros: bool
    # Victims must make room for the `pods` resource too, not only for what the pods request.
    frees_pods: bool
    # A pod set with a topology looks for victims in all its resources.
    topology_widens: bool
    # Fair sharing crashes if a queue without a cohort finds too few victims.
    crashes_alone: bool
    # An eviction fails if its victim has been written to since the snapshot.
    evictions_conflict: bool
    # A preemptor whose evictions all fail stays queued.
    retries_preemption: bool

    # Timers and admission fair sharing, which are modelled only if it `follows_time`.
    follows_time: bool
    # The usage of a LocalQueue of weight 0 is not a number while it has none, which sorts first.
    idle_zero_weight_first: bool
    # Usage is rounded down to thousandths, so that of a busy LocalQueue may be 0.
    truncates_usage: bool
    # An entry penalty never outlasts the admission or the end of its workload.
    settles_penalties: bool


class Pieces(TypedDict, total=False):
    effective_priority: Callable[[WorkloadInfo], int]
    share: Callable[[QuotaInfo], Any]
    flavor_order: Callable[[FlavorFit, FlavorFit], bool]
    tries_next_flavor: Callable[[FlavorFit], bool]
    queue_order: Callable[[WorkloadInfo, WorkloadInfo], bool]
    offers: Callable[[WorkloadInfo], bool]
    head_order: Callable[[Entry, Entry], bool]
    may_preempt: Callable[[WorkloadInfo, WorkloadInfo], bool]
    preempts_while_borrowing: Callable[[WorkloadInfo], bool]
    may_lose: Callable[[Candidate], bool]
    may_evict: Callable[[Candidate], bool]
    victim_order: Callable[[WorkloadInfo, WorkloadInfo, WorkloadInfo], bool]
    reserves_for: Callable[[WorkloadInfo, WorkloadInfo], bool]
    requests_wake_up: Callable[[str, str], bool]
    wakes: Callable[[WorkloadInfo], bool]
    timer: Callable[[WorkloadInfo], bool]
    memory: Hashable
    remember: Callable[[Any, Change], Hashable]


@frozen(eq=False, kw_only=True, repr=False)
class Policy:
    """A release of Kueue, or a proposal made from one with `derive`.

    Every piece is a pure function, and every order a strict weak order:

    - `effective_priority(workload)`: the priority that every rule and property uses.
    - `share(owner)`: the fair-sharing share of a ClusterQueue or cohort.
    - `flavor_order(a, b)`: is `a` a better way to get a flavor than `b`?
    - `tries_next_flavor(found)`: does the scan of the flavors go on past this one?
    - `queue_order(a, b)`: does `a` go before `b` in their ClusterQueue?
    - `offers(head)`: does its queue put this head forward in the cycle?
    - `head_order(a, b)`: is the entry `a` handled before `b` in the cycle?
    - `preempts_while_borrowing(workload)`: does one above nominal quota look for victims?
    - `may_preempt(preemptor, candidate)`: is this a candidate at all?
    - `may_lose(candidate)`: does this one of another queue borrow, so that it may lose quota?
    - `may_evict(candidate)`: is it taken, for this reason and with these shares?
    - `victim_order(a, b, preemptor)`: is `a` preempted before `b`?
    - `reserves_for(waiting, head)`: must `head` leave room for all that `waiting` asks?
    - `requests_wake_up(before, after)`: does this change of status wake the cohort tree?
    - `wakes(workload)`: does a wake-up return this inadmissible workload to its queue?
    - `timer(workload)`: is a timer armed for it? When that fires, its status changes to the same.
    - `remember(memory, change)`: the policy's own state, which starts as `memory`, after a change.
    """

    system: ClassVar[str] = "kueue"

    name: str
    release: str
    effective_priority: Callable[[WorkloadInfo], int] = standard.base_priority
    share: Callable[[QuotaInfo], Any] = standard.PRECISE_SHARE
    flavor_order: Callable[[FlavorFit, FlavorFit], bool] = standard.NEWEST_FLAVOR_ORDER
    tries_next_flavor: Callable[[FlavorFit], bool] = standard.tries_next_flavor
    queue_order: Callable[[WorkloadInfo, WorkloadInfo], bool]
    offers: Callable[[WorkloadInfo], bool]
    head_order: Callable[[Entry, Entry], bool]
    may_preempt: Callable[[WorkloadInfo, WorkloadInfo], bool]
    preempts_while_borrowing: Callable[[WorkloadInfo], bool] = standard.preempts_while_borrowing
    may_lose: Callable[[Candidate], bool] = standard.if_it_borrows
    may_evict: Callable[[Candidate], bool] = standard.if_justified
    victim_order: Callable[[WorkloadInfo, WorkloadInfo, WorkloadInfo], bool]
    reserves_for: Callable[[WorkloadInfo, WorkloadInfo], bool]
    requests_wake_up: Callable[[str, str], bool]
    wakes: Callable[[WorkloadInfo], bool]
    timer: Callable[[WorkloadInfo], bool] = standard.no_timer
    memory: Hashable = None
    remember: Callable[[Any, Change], Hashable]
    _mechanics: Mechanics = field()
    _derived_from: "Policy | None" = None
    # Feature gates that it sets, whatever a scenario says.
    _gates: tuple[tuple[str, bool], ...] = ()
    # The policy that it is but for some gates, if `_with_gates` made it.
    _ungated: "Policy | None" = None
    _own: frozenset[str] = field(init=False)

    @_own.default
    def _own_pieces(self) -> frozenset[str]:
        return frozenset(p for p, known in STANDARD.items() if getattr(self, p) not in known)

    def __repr__(self) -> str:
        return f"<Kueue policy {self.name}>"

    @property
    def _base(self) -> "Policy":
        """The release that it is, or comes from."""
        return self._derived_from or self

    @property
    def _is_sticky(self) -> bool:
        return self._base.queue_order is sticky_first

    def _has_whole_shares(self, scenario: Scenario) -> bool:
        """Whether shares are worked out in 64-bit whole numbers, and not in floating point."""
        return bool(scenario.fair_sharing) and (
            self.share in WHOLE_SHARES or self._base.share in WHOLE_SHARES
        )

    def _replaces(self, *pieces: str) -> bool:
        """Whether any of these is not the release's."""
        return any(getattr(self, each) != getattr(self._base, each) for each in pieces)

    def _is_standard(self, *pieces: str) -> bool:
        """Whether these pieces, or else all, are among `STANDARD`."""
        return self._own.isdisjoint(pieces) if pieces else not self._own

    def _gated(self, scenario: Scenario) -> Scenario:
        """The scenario with this policy's feature gates set."""
        return scenario.replace(gates=(*scenario.gates, *self._gates)) if self._gates else scenario

    def _checked_gates(self, gates: Mapping[str, bool]) -> tuple[tuple[str, bool], ...]:
        """Its own gates, with these set too."""
        for gate, on in gates.items():
            if gate not in self._mechanics.gates:
                raise PolicyError(
                    f"feature gate {gate} is not modelled for Kueue {self.release}, "
                    f"which has {', '.join(self._mechanics.gates)}"
                )
            if not isinstance(on, bool):
                raise PolicyError(f"feature gate {gate} must be True or False, not {on!r}")
        return tuple(sorted({**dict(self._gates), **gates}.items()))

    def _with_gates(self, gates: Mapping[str, bool]) -> "Policy":
        """The same policy with these gates set, which its name then shows."""
        plain, merged = self._ungated or self, self._checked_gates(gates)
        for gate, on in self._gates:
            if gates.get(gate, on) != on:
                raise PolicyError(f"{self.name} sets the feature gate {gate} the other way")
        added = (f"+{g}={str(on).lower()}" for g, on in merged if (g, on) not in plain._gates)
        name = plain.name + "".join(added)
        return evolve(self, name=name, gates=merged, ungated=plain, derived_from=self._base)

    def derive(
        self, name: str, *, gates: Mapping[str, bool] | None = None, **pieces: Unpack[Pieces]
    ) -> "Policy":
        """This policy under a new name, with some pieces replaced and some feature gates set.

        Its `gates` win over those of a scenario.
        """
        if not isinstance(gates, Mapping | None):
            raise PolicyError(f"policy {name}: gates must map names to True or False")
        for piece, value in pieces.items():
            if piece not in Pieces.__annotations__:
                known = ", ".join(Pieces.__annotations__)
                raise PolicyError(f"policy {name}: there is no piece {piece}; use one of {known}")
            if piece != "memory" and not callable(value):
                raise PolicyError(f"policy {name}: {piece} must be a function, not {value!r}")
        # Files and reports tell a proposal from a release by its name.
        if not isinstance(name, str) or re.fullmatch(r"(v?\d+\.\d+\.\d+)?", name.strip()):
            raise PolicyError(f"policy {name!r}: give it a name, and not that of a release")
        return evolve(
            self,
            name=name,
            derived_from=self._base,
            gates=self._checked_gates(gates or {}),
            ungated=None,
            **pieces,
        )

    def _with(self, name: str, **pieces: Any) -> "Policy":
        return evolve(self, name=name, derived_from=self._base, **pieces)
