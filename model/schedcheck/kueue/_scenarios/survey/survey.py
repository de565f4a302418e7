"""A Kueue configuration or dump as many small scenarios."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import count, islice
from random import Random

from attrs import evolve

from schedcheck.kueue._api.edits import effective, local_queue_name, upsets
from schedcheck.kueue._api.spec import Scenario, Workload
from schedcheck.kueue._scenarios.placing import namespaces, placements
from schedcheck.kueue._scenarios.survey import sample, tiers
from schedcheck.kueue._scenarios.survey.left_out import left_out
from schedcheck.kueue._scenarios.survey.menu import Menu
from schedcheck.kueue._scenarios.survey.tiers import Family, Request
from schedcheck.kueue._scenarios.survey.trees import alike, folded, trees
from schedcheck.kueue._scenarios.timed import all_placed
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Probe, Tier

# The graph of this many workloads takes seconds, and each further one multiplies it.
SMALL = 6
FEW_EDITS = 4
# In a crowded sample every holder stays, and only a few of them may finish.
MOST_FINISHING, MOST_CROWDED, STATES_WHEN_CROWDED = 2, 400, 500


class KueueSurvey:
    """A user's function may read names and across trees, so for one the scenario stays whole."""

    def __init__(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> None:
        self._scenario, self._policy = scenario, policy
        # A cycle that waits for pods holds up every cohort tree.
        self._reduced = (
            reduced and policy._is_standard() and not scenario.wait_for_pods_ready.block_admission
        )
        self.generates = all(each.admission for each in scenario.workloads)
        self.is_live = any(each.exists for each in scenario.workloads)
        self.sampling = "selections of the workloads given"
        if self.generates:
            self.sampling = f"random sets of up to {sample.MOST_DRAWN} workloads"
            self.sampling += ", beside some or all of those that hold quota" * self.is_live
        self.sampling += "".join(f", with {each}" for each in upsets(scenario))
        self._trees = trees(scenario) if self._reduced else [scenario]
        self._tree_of = {queue.name: n for n, t in enumerate(self._trees) for queue in t.queues}
        self._folded = cache(lambda n, queues: folded(self._trees[n], queues))

    @cached_property
    def _menus(self) -> list[Menu]:
        menus = (
            Menu(tree, self._policy, reduced=self._reduced, copies=copies)
            for tree, *copies in alike(self._trees)
        )
        return [menu for menu in menus if menu.offers or menu.tree.workloads]

    def is_small(self, scenario: Scenario) -> bool:
        return len(scenario.workloads) <= SMALL and len(scenario.then) <= FEW_EDITS

    def parts(self) -> Sequence[Scenario]:
        busy = [tree for tree in self._trees if tree.workloads]
        if (len(busy) == 1 and not self._scenario.then) or self.is_small(self._scenario):
            return [self._scenario]
        return sorted(busy, key=lambda tree: len(tree.workloads))

    def worth(self, part: Scenario) -> float:
        """Beyond a dozen workloads, only many identical ones leave a graph that ends."""
        count = len(part.workloads)
        return 0.8 if count <= 2 * SMALL else 0.2 if count <= 4 * SMALL else 0

    def assumptions(self) -> tuple[str, ...]:
        split = len(self._trees if self.generates else self.parts()) > 1
        split |= not self.is_small(self._scenario) and self.parts() != [self._scenario]
        return ("cohort trees, which share no quota, do not affect each other",) * split

    def _names(self) -> Iterator[str]:
        taken = {each.name for each in self._scenario.workloads}
        return (name for n in count(1) if (name := f"job-{n}") not in taken)

    def _probes(self, given: Iterable[Workload], drawn: Iterable[Request] = ()) -> Iterator[Probe]:
        """One for each choice of LocalQueues for the `drawn`."""
        given = list(given)
        fresh = [
            Workload(name, queue, pod_sets, priority=priority)
            for (queue, priority, pod_sets), name in zip(drawn, self._names(), strict=False)
        ]
        queues = [each.queue for each in (*given, *fresh)]
        configuration = self._scenario
        if self._reduced:
            configuration = self._folded(self._tree_of[queues[0]], frozenset(queues))
        used = frozenset(map(local_queue_name, given))
        for names in namespaces(configuration, queues[len(given) :], used):
            chosen = (evolve(w, namespace=name) for w, name in zip(fresh, names, strict=True))
            scenario = effective(evolve(configuration, workloads=(*given, *chosen)))
            yield from map(Probe, self._placed(scenario, len(given)))

    def _placed(self, scenario: Scenario, split: int) -> Iterator[Scenario]:
        """Under admission fair sharing, the workloads from `split` on in each LocalQueue."""
        queues = {each.name: each for each in scenario.queues}
        given, fresh = scenario.workloads[:split], scenario.workloads[split:]
        if not any(queues[each.queue].local_queues for each in fresh):
            yield scenario
            return
        used = frozenset(each.local_queue for each in all_placed(scenario).workloads[:split])
        wanted = [each.queue for each in fresh]
        for names in placements(queues, wanted, used, reduced=self._reduced):
            chosen = (evolve(w, local_queue=name) for w, name in zip(fresh, names, strict=True))
            yield all_placed(evolve(scenario, workloads=(*given, *chosen)))

    def tiers(self) -> Iterator[Tier]:
        if not self.generates or not all(map(self.is_small, self._trees)):
            return
        families = tiers.ADDITIONS if self.is_live else tiers.FAMILIES
        seen: set[tuple[Request, ...]] = set()

        def fresh(family: Family) -> Iterator[Probe]:
            for menu in self._menus:
                if not menu.offers and family is families[0]:
                    yield from self._probes(menu.tree.workloads)
                for drawn in tiers.members(menu, family):
                    if drawn not in seen:
                        seen.add(drawn)
                        yield from self._probes(menu.tree.workloads, drawn)

        holders = len(self._scenario.workloads)
        names = list(islice(self._names(), max(each.count for each in families)))
        for done, family in enumerate(families, start=1):
            scope = tiers.scope(self._menus, families[:done], holders, names)
            scope += "".join(f"; with {each}" for each in upsets(self._scenario))
            yield Tier(scope, fresh(family), tiers.details(self._menus, families[:done]))

    def sample(self, random: Random) -> Probe | None:
        """A workload that is left out was never submitted, or ended before the rest ran."""
        if self.generates:
            if not (menus := [menu for menu in self._menus if menu.offers]):
                return None
            menu = random.choice(menus)
            tree = menu.tree
        else:
            tree = random.choice([each for each in self._trees if each.workloads])
        holders = [each for each in tree.workloads if each.admission]
        crowded = MOST_FINISHING < len(holders) <= MOST_CROWDED and random.random() < 0.5
        wanted = random.choice((1, 2, 2, 3) if crowded else (3, 3, 3, sample.MOST_DRAWN))
        some = sample.neighbours(random, holders, random.randint(0, MOST_FINISHING))
        wanted -= 0 if crowded else len(some)
        kept = {each.name for each in (holders if crowded else some)}
        drawn = sample.requests(random, menu, wanted) if self.generates else []
        pending = [each for each in tree.workloads if not each.admission]
        kept.update(each.name for each in sample.neighbours(random, pending, wanted))
        if not (kept or drawn):
            return None
        probes = list(self._probes((each for each in tree.workloads if each.name in kept), drawn))
        probe = random.choice(probes) if len(probes) > 1 else probes[0]
        if not crowded:
            return probe
        lasting = [each.name for each in holders if each not in some]
        barred = (f"{verb} {name}" for name in lasting for verb in ("finish", "delete"))
        return evolve(probe, barred=frozenset(barred), states=STATES_WHEN_CROWDED)

    def restored(self, scenario: Scenario) -> Scenario:
        tree = self._trees[self._tree_of[scenario.workloads[0].queue]]
        return effective(evolve(tree, workloads=scenario.workloads))

    def qualified(
        self, scenario: Scenario, replays: Callable[[Scenario], bool | None]
    ) -> tuple[Scenario, tuple[str, ...]]:
        trees = {self._tree_of[each.queue] for each in scenario.workloads}
        neighbours = [each for n in sorted(trees) for each in self._trees[n].workloads]
        assumed = tuple(left_out(neighbours, scenario, replays, MOST_CROWDED))
        return evolve(scenario, assumptions=(*scenario.assumptions, *assumed)), assumed

    def thinner(self, scenario: Scenario) -> Iterator[Scenario]:
        workloads = scenario.workloads
        width = len(workloads)
        while width := width // 2:
            for start in range(0, len(workloads), width):
                rest = workloads[:start] + workloads[start + width :]
                yield effective(evolve(scenario, workloads=rest))
