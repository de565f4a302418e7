"""Searching a model for every value of its parameters."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import Any

from attrs import define, field

from schedcheck._base.collector import without_collector
from schedcheck._base.errors import PolicyError, Unmodelled
from schedcheck._search.budget import Budget
from schedcheck._search.cycles import strongly_connected
from schedcheck._search.goals import Fault, find
from schedcheck._search.graph import explore
from schedcheck._search.plan import Plan
from schedcheck._search.system import Monitored
from schedcheck._symbolic.batch import Batch, Bits
from schedcheck._symbolic.cycles import Component
from schedcheck._symbolic.decisions import Decision
from schedcheck._symbolic.effort import Unfinished
from schedcheck._symbolic.goals import Hit, Watch
from schedcheck._symbolic.graph import GuardedGraph, Reach, places
from schedcheck._symbolic.regions import Space
from schedcheck._symbolic.terms import Point, weight
from schedcheck._symbolic.tracked import Escape

Suspects = dict[tuple[Fault, Hashable], Point]
Memo = Callable[[Callable[..., Any]], Any]
Build = Callable[[Sequence[Any], Memo], Sequence[Plan] | None]
"""Each property's plan for these numbers, plain or tracked, or None if they are not valid."""

# A batch keeps about this many bits over all states: 256 MiB.
BITS_PER_BATCH = 2**31
MOST_POINTS = 2**18
# After so many steps, looking for further ways to violate a violated property is not worth it.
CHEAP_STEPS = 20_000
AUDITED_POINTS, AUDITED_STATES = 3, 100


@define
class Findings:
    """For one property: the plainest point found for each way in which it is violated."""

    suspects: Suspects = field(factory=dict)
    # Every point, a batch at a time, if the sweep is to `keep` them.
    points: dict[tuple[Fault, Hashable], list[Iterator[Point]]] = field(factory=dict)
    exercised: bool = False
    gap: str | None = None
    states: int = 0
    dropped: bool = False


class _World:
    """The model as it is built for some of the points: building it may compare numbers too."""

    def __init__(self, plans: Sequence[Plan], space: Space) -> None:
        systems = {id(plan.system): plan.system for plan in plans}
        graphs = {key: GuardedGraph(system, space.tracker) for key, system in systems.items()}
        self.watches: dict[GuardedGraph, dict[int, Watch]] = {each: {} for each in graphs.values()}
        for number, plan in enumerate(plans):
            graph = graphs[id(plan.system)]
            self.watches[graph][number] = Watch(graph, plan.goals, plan.relevant)

    def close(self) -> None:
        for graph in self.watches:
            graph.close()
        self.watches.clear()


class Sweep:
    """After `run`, the `findings` cover every point of the space, unless `stop` says why not.

    Those that are `dropped` have suspects, and cover only a part. With `keep`, none is dropped
    and all violating points are kept. That is for built-in policies, so nothing is compared with
    plain numbers.
    """

    def __init__(self, space: Space, build: Build, properties: int, *, keep: bool = False) -> None:
        self.space, self._build, self._keep = space, build, keep
        self.findings = [Findings() for _ in range(properties)]
        self.stop: Unfinished | Escape | None = None
        self._decision = Decision(self._new_world)
        self._graphs: list[GuardedGraph] = []
        self._components: dict[GuardedGraph, tuple[int, list[list[int]]]] = {}

    def _new_world(self) -> _World | None:
        if (plans := self._build(self.space.numbers, self.space.tracker.memo)) is None:
            return None
        world = _World(plans, self.space)
        self._graphs += world.watches
        return world

    def _capacity(self) -> int:
        states = max((len(graph.states) for graph in self._graphs), default=1)
        return min(BITS_PER_BATCH // states, MOST_POINTS)

    def _by_ties(self) -> bool:
        """A system `differs_by_ties` if which ordinals are equal decides the states it reaches."""
        systems = (graph.system for graph in self._graphs)
        inner = (each.system if isinstance(each, Monitored) else each for each in systems)
        return any(getattr(each, "differs_by_ties", False) for each in inner)

    # Nearly all that is allocated lives to the end; collecting took a quarter of the time.
    @without_collector()
    def run(self, on_drop: Callable[[int, Suspects], object] = lambda *_: None) -> None:
        """`on_drop` is told of each property that is dropped while others go on."""
        try:
            for batch in self.space.batches(self._capacity, by_ties=self._by_ties):
                for leaf, bits in batch.split(self._decision, batch.everything).items():
                    for graph, watches in leaf.value.watches.items() if leaf.value else ():
                        if left := {
                            n: w for n, w in watches.items() if not self.findings[n].dropped
                        }:
                            self._search(graph, left, batch, bits)
                dropped = self._drop_violated()
                if all(each.dropped for each in self.findings):
                    return
                for number in dropped:
                    on_drop(number, self.findings[number].suspects)
            if not self._keep:
                self._audit()
        except (Unfinished, Escape) as stop:
            self.stop = stop
        except PolicyError as error:
            self._fail_plainly(self.space.tracker.point)
            self.stop = Escape(f"what works on plain numbers failed on free ones ({error})")
        finally:
            # Freeing the graphs here spares the collector from walking them.
            for world in self._decision.leaves.values():
                if world.value:
                    world.value.close()
            self._decision, self._graphs, self._components = Decision(self._new_world), [], {}
            self.space.tracker.go_to(())

    def _drop_violated(self) -> list[int]:
        if self._keep or self.space.effort.steps <= CHEAP_STEPS:
            return []
        numbers = [n for n, each in enumerate(self.findings) if each.suspects and not each.dropped]
        for number in numbers:
            self.findings[number].dropped = True
        return numbers

    def _fail_plainly(self, point: Point) -> None:
        """Raises the error that a user's code makes on these plain numbers, if it makes one."""
        try:
            for plan in self._build(point, cache) or ():
                find(explore(plan.system, self.space.effort.budget), plan.goals)
        except PolicyError as error:
            pairs = zip(self.space.parameters, point, strict=True)
            numbers = ", ".join(f"{each.name} = {value}" for each, value in pairs)
            raise PolicyError(f"with {numbers or 'the pinned numbers'}: {error}") from error

    def _search(
        self, graph: GuardedGraph, watches: dict[int, Watch], batch: Batch, bits: Bits
    ) -> None:
        reach = Reach(graph, batch, bits, self.space.effort)
        hits: dict[tuple[int, Fault, Hashable], Bits] = {}
        try:
            for number, (fault, detail, points) in self._hits(reach, watches):
                hits[number, fault, detail] = hits.get((number, fault, detail), 0) | points
        finally:
            for (number, fault, detail), points in hits.items():
                self._suspect(self.findings[number], (fault, detail), batch.first(points))
                if self._keep:
                    kept = self.findings[number].points.setdefault((fault, detail), [])
                    kept.append(batch.points(points))
            for number, watch in watches.items():
                findings = self.findings[number]
                findings.states = max(findings.states, len(graph.states))
                findings.exercised |= watch.exercised
                findings.gap = findings.gap or reach.gap or watch.gap
        if reach.stop:
            raise reach.stop

    def _hits(self, reach: Reach, watches: dict[int, Watch]) -> Iterator[tuple[int, Hit]]:
        graph, batch = reach.graph, reach.batch
        for number, watch in watches.items():
            yield from ((number, hit) for hit in watch.hits(reach))
        cyclic = any(watch.cycles for watch in watches.values())
        for nodes in self._cyclic_parts(graph) if cyclic else ():
            inside = set(nodes)
            moves = {move: None for n in nodes for to, move in graph.edges[n] if to in inside}
            if keen := [n for n, watch in watches.items() if watch.may_cycle(batch, moves)]:
                component = Component(reach, nodes)
                for n in keen:
                    yield from ((n, hit) for hit in watches[n].cycle_hits(batch, component))

    def _suspect(self, findings: Findings, key: tuple[Fault, Hashable], point: Point) -> None:
        points = point, findings.suspects.get(key, point)
        findings.suspects[key] = min(points, key=lambda each: weight(self.space.parameters, each))

    def _cyclic_parts(self, graph: GuardedGraph) -> list[list[int]]:
        size, parts = self._components.get(graph, (0, []))
        if size < len(graph.discoveries):
            parts = strongly_connected(
                {
                    node: [target for target, move in edges if not move.once]
                    for node, edges in enumerate(graph.edges)
                }
            )
            self._components[graph] = len(graph.discoveries), parts
        return parts

    def _audit(self) -> None:
        """Compares a few points with plain numbers, for what tracking cannot see, like `type`."""
        tracker = self.space.tracker
        used = list(dict.fromkeys(each[2] for graph in self._graphs for each in graph.discoveries))
        for point in used[:: -(len(used) // AUDITED_POINTS + 1)]:
            tracker.go_to(point)
            plans = self._build(point, cache) or ()
            for graph, watches in tracker.leaf(self._decision).value.watches.items():
                plain = explore(plans[next(iter(watches))].system, Budget(AUDITED_STATES))
                for state in plain.states[: plain.expanded]:
                    if (node := graph.index.get(state)) is None:
                        continue
                    mask = tracker.leaf(graph.enabled[node]).value
                    try:
                        moves = {(graph.index.get(to), m) for m, to in plain.system.moves(state)}
                    except Unmodelled:
                        moves = set()
                    if moves != {graph.edges[node][place] for place in places(mask or 0)}:
                        raise Escape("the policy tells tracked numbers from plain ones")
                for number in watches:
                    if not self.findings[number].suspects:
                        for witness in find(plain, plans[number].goals):
                            self._suspect(self.findings[number], (witness.fault, None), point)
