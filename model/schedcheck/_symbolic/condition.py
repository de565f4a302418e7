"""A short condition on the parameters under which a given run happens and is a violation."""

from collections.abc import Callable, Sequence
from typing import Any

from schedcheck._search.goals import Witness, find, ungraded
from schedcheck._search.graph import graph_of
from schedcheck._search.plan import Plan
from schedcheck._search.system import Monitored
from schedcheck._symbolic.batch import Batch, Bits
from schedcheck._symbolic.decisions import Decision
from schedcheck._symbolic.regions import Space
from schedcheck._symbolic.sweep import MOST_POINTS, Build
from schedcheck._symbolic.terms import Linear, Literal, Parameter, Point, parameters_of, spelled


def condition(space: Space, build: Build, witness: Witness[Any, Any], point: Point) -> list[str]:
    """Comparisons that are true at `point`, and together make the witness one of `build`'s plan.

    None of them can be left out. The space must be new, and the witness in the model's own states.
    """
    memo = space.tracker.memo

    def prepare() -> Decision | None:
        plans = build(space.numbers, memo)
        return None if plans is None else Decision(_shows(plans[0], witness, memo))

    built, misses = Decision(prepare), []
    # Without z3, each way in which the atoms come out needs a point of its own.
    for batch in space.batches(lambda: MOST_POINTS, finest=space.enumerates):
        for leaf, bits in batch.split(built, batch.everything).items():
            if leaf.value:
                misses.append((batch, bits ^ batch.where(leaf.value, bits)))

    def may_miss(literals: Sequence[Literal]) -> bool:
        """A region that misses may reach into the literals, although its own point does not."""
        of_rows = [each for each in literals if space.is_of_rows(each[0])]
        missing = (batch.columns(_within(batch, bits, of_rows)) for batch, bits in misses)
        return not space.enumerates and space.meets(literals, set().union(*missing))

    kept = [(atom, atom.holds(point)) for atom in space.atoms]
    for literal in sorted(kept, key=_complexity, reverse=True):
        rest = [each for each in kept if each != literal]
        if not (any(_within(batch, bits, rest) for batch, bits in misses) or may_miss(rest)):
            kept = rest
    return _sentences(kept, space.parameters)


def _shows(plan: Plan, witness: Witness[Any, Any], memo: Any) -> Callable[[], bool]:
    system, trace = plan.system, witness.trace
    model = system.system if isinstance(system, Monitored) else system
    possible = memo(lambda before, move, after: (move, after) in model.moves(before))
    # Whether a loop can be left depends on other runs than this one.
    goals, graded = ungraded(plan.goals)

    def shows() -> bool:
        if not all(possible(*step) for step in trace.steps()):
            return False
        run = system.lift(trace) if isinstance(system, Monitored) else trace
        faults = {each.fault for each in find(graph_of(system, run), goals)}
        return bool(faults & {witness.fault, *graded})

    return shows


def _within(batch: Batch, bits: Bits, literals: Sequence[Literal]) -> Bits:
    for atom, truth in literals:
        true = bits & batch.truth(atom)
        if not (bits := true if truth else bits ^ true):
            break
    return bits


def _complexity(literal: Literal) -> tuple[bool, int, bool]:
    atom, _ = literal
    return not isinstance(atom.left, Linear), len(atom.parameters), atom.right not in (0, -1)


def _sentences(literals: Sequence[Literal], parameters: Sequence[Parameter]) -> list[str]:
    def order(form: Linear) -> tuple[bool, int, list[int]]:
        read = sorted(parameters_of(form))
        return parameters[read[0]].ordinal, -len(read), read

    names = [each.name for each in parameters]
    bounds: dict[Linear, dict[bool, int]] = {}
    others = []
    for atom, truth in literals:
        if isinstance(atom.left, Linear) and isinstance(atom.right, int):
            bounds.setdefault(atom.left, {})[truth] = atom.right + (not truth)
        else:
            relation = "<=" if truth else ">"
            others.append(f"{spelled(atom.left, names)} {relation} {spelled(atom.right, names)}")
    sentences = []
    for form in sorted(bounds, key=order):
        highest, lowest = bounds[form].get(True), bounds[form].get(False)
        relations = [("=", highest)] if highest == lowest else [(">=", lowest), ("<=", highest)]
        for relation, bound in relations:
            if bound is None:
                continue
            if (relation, bound) in ((">=", 1), ("<=", -1)):
                relation, bound = relation[0], 0
            left = Linear(tuple(max(each, 0) for each in form.coefficients))
            right = Linear(tuple(max(-each, 0) for each in form.coefficients), bound)
            sentences.append(f"{spelled(left, names)} {relation} {spelled(right, names)}")
    return sentences + others
