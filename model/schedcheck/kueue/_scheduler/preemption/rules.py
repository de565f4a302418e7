"""Where a search for victims lets the policy overrule the release, on borrowing and on shares."""

from collections.abc import Collection, Iterable

from schedcheck.kueue._scheduler.attempt import Attempt, Holder
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.kueue._scheduler.quota_views import Candidate


class Rules:
    """Each question comes with the release's answer, and with the usage without the `victims`."""

    def __init__(self, attempt: Attempt, demand: Demand, short: Collection[int]) -> None:
        self.attempt, self.demand, self.short = attempt, demand, short
        self.own_may_lose = not attempt.policy._is_standard("may_lose")
        self.own_may_evict = not attempt.policy._is_standard("may_evict")

    def may_lose(
        self,
        holder: Holder,
        reason: str,
        usage: Usage,
        victims: Iterable[tuple[Holder, object]],
        *,
        borrows: bool,
    ) -> bool:
        if not self.own_may_lose or holder.queue == self.attempt.queue:
            return borrows
        return self.attempt.policy.may_lose(self._view(holder, reason, usage, victims, borrows))

    def may_evict(
        self,
        holder: Holder,
        reason: str,
        usage: Usage,
        victims: Iterable[tuple[Holder, object]],
        *,
        borrows: bool,
        justified: bool,
    ) -> bool:
        if not self.own_may_evict:
            return justified
        view = self._view(holder, reason, usage, victims, borrows, justified)
        return self.attempt.policy.may_evict(view)

    def _view(
        self,
        holder: Holder,
        reason: str,
        usage: Usage,
        victims: Iterable[tuple[Holder, object]],
        borrows: bool,
        justified: bool | None = None,
    ) -> Candidate:
        attempt = self.attempt
        return Candidate(
            workload=holder.info,
            preemptor=attempt.info,
            reason=reason,
            victims=tuple(victim.info for victim, _ in victims),
            borrows=borrows and holder.queue != attempt.queue,
            justified=justified,
            usage=usage.plus(attempt.queue, self.demand),
            held=holder.demand,
            wanted=self.demand,
            short=self.short,
        )
