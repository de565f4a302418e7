"""The one question that z3 is asked: is there a point at which these atoms come out so?"""

from collections.abc import Mapping, Sequence
from typing import Any

import z3

from schedcheck._symbolic.effort import Unfinished
from schedcheck._symbolic.terms import Atom, Linear, Parameter, Point

# In z3's own resource units, which do not depend on the machine. A question takes about 1,000.
UNITS_PER_QUESTION = 20_000_000


class TooHard(Unfinished):
    """z3 gave a question up."""


class Solver:
    """Over the `free` parameters, by their place in a point of length `size`. `atoms` may grow."""

    def __init__(
        self,
        free: Mapping[int, Parameter],
        size: int,
        atoms: Sequence[Atom],
        units: int = UNITS_PER_QUESTION,
    ) -> None:
        self._atoms = atoms
        self._size, self._context = size, z3.Context()
        self._solver = z3.SimpleSolver(ctx=self._context)
        self._solver.set(rlimit=units, **{"arith.solver": 2, "relevancy": 0})
        # Otherwise z3 takes Ctrl-C for itself, and only gives up the one question.
        self._solver.set(ctrl_c=False)
        self._variables = {place: z3.Int(f"x{place}", self._context) for place in free}
        for place, parameter in free.items():
            self._solver.add(self._variables[place] >= parameter.lowest)
            if parameter.highest is not None:
                self._solver.add(self._variables[place] <= parameter.highest)
        self._literals: list[tuple[Any, Any]] = []
        self._places: dict[int, int] = {}

    def _add(self, atom: Atom) -> None:
        assert isinstance(atom.left, Linear)
        factors, place = atom.left.coefficients, len(self._literals)
        total = z3.Sum([factors[each] * self._variables[each] for each in sorted(atom.parameters)])
        name = z3.Bool(f"a{place}", self._context)
        self._solver.add(name == (total <= atom.right))
        self._literals.append((z3.Not(name), name))
        self._places |= {literal.get_id(): place for literal in self._literals[place]}

    def solve(self, mask: int, truths: int) -> Point | int:
        """A point at which the mask's atoms have these truths, or a mask of some that conflict."""
        for atom in self._atoms[len(self._literals) :]:
            self._add(atom)
        literals = [pair[truths >> n & 1] for n, pair in enumerate(self._literals) if mask >> n & 1]
        # Solver.check would spend longer on checking its arguments than z3 does on the answer.
        assumed = (z3.Ast * len(literals))(*(each.ast for each in literals))
        answer = z3.Z3_solver_check_assumptions(
            self._context.ref(), self._solver.solver, len(literals), assumed
        )
        if answer == z3.Z3_L_FALSE:
            return sum({1 << self._places[each.get_id()] for each in self._solver.unsat_core()})
        if answer != z3.Z3_L_TRUE:
            raise TooHard(f"z3 answered unknown ({self._solver.reason_unknown()})")
        model, point = self._solver.model(), [0] * self._size
        for place, variable in self._variables.items():
            point[place] = model.eval(variable, model_completion=True).as_long()
        return tuple(point)
