"""Random sets of workloads that contend for the same quota."""

from fractions import Fraction
from random import Random

from attrs import evolve

from schedcheck.kueue._api.spec import PodSet, Workload
from schedcheck.kueue._scenarios.survey.menu import Menu, Offer
from schedcheck.kueue._scenarios.survey.tiers import Request
from schedcheck.plugin import Amount

MOST_DRAWN = 4
_GRAIN = 24


def _size(random: Random, offer: Offer) -> Amount:
    """Decisions turn on nominal quotas, so half the sizes are at, near or below one."""
    nominal = random.choice(offer.nominals or (offer.reach,))
    part = Fraction(random.randint(1, _GRAIN), _GRAIN)
    near = nominal + random.choice((-1, 0, 0, 1)) * offer.rounded(Fraction(nominal, _GRAIN))
    return offer.rounded(
        random.choice((near, nominal * part, offer.reach * part, offer.reach * part))
    )


def _pod_sets(random: Random, menu: Menu, offer: Offer, rich: bool) -> tuple[PodSet, ...]:
    size = _size(random, offer)
    first = offer.pod_set(size)
    if not rich or offer.resource == "pods" or random.random() < 0.3:
        return (first,)
    others = [
        each
        for offers in menu.offers.values()
        for each in offers
        if (each.queue, each.template) == (offer.queue, offer.template)
        and each.resource not in (offer.resource, "pods")
    ]
    if others and random.random() < 0.6:
        other = random.choice(others)
        both = {offer.resource: size, other.resource: _size(random, other)}
        return (evolve(first, requests=both),)
    return evolve(first, name="leader"), evolve(offer.pod_set(_size(random, offer)), name="workers")


def requests(random: Random, menu: Menu, count: int) -> list[Request]:
    """Workloads in a few queues that can reach the same flavor."""
    resource = random.choice(menu.resources if random.random() < 0.8 else list(menu.offers))
    lead = random.choice(menu.offers[resource])
    rivals = [each for each in menu.offers[resource] if set(each.flavors) & set(lead.flavors)]
    names = list(dict.fromkeys(each.queue for each in rivals if each.queue != lead.queue))
    queues = [lead.queue, *random.sample(names, min(len(names), random.choice((1, 1, 2))))]
    levels = menu.levels(3)
    levels = random.sample(levels, min(len(levels), random.randint(1, 3)))
    alike, rich = random.random() < 0.7, random.random() < 0.25
    drawn = []
    for queue in random.choices(queues, k=count):
        offers = [each for each in rivals if each.queue == queue]
        same = [each for each in offers if alike and each.flavors == lead.flavors]
        pod_sets = _pod_sets(random, menu, random.choice(same or offers), rich)
        drawn.append((queue, random.choice(levels), pod_sets))
    return drawn


def neighbours(random: Random, pool: list[Workload], count: int) -> list[Workload]:
    """Some of the pool. Those of a few queues meet most, and large ones contend most."""
    lead = random.sample(pool, min(len(pool), random.randint(1, 3)))
    queues, by_size = {each.queue for each in lead}, random.random() < 0.5
    resource = random.choice([r for w in lead for p in w.pod_sets for r, _ in p.requests] or [""])

    def remoteness(workload: Workload) -> float:
        size = sum(dict(each.requests).get(resource, 0) * each.count for each in workload.pod_sets)
        return (
            -size * random.random() if by_size else random.random() + (workload.queue not in queues)
        )

    return sorted(pool, key=remoteness)[:count]
