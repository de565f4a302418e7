"""Calls on tracked numbers, remembered as trees of the questions that they asked."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from schedcheck._base.errors import Unmodelled
from schedcheck._symbolic.terms import Atom, Point
from schedcheck._symbolic.tracked import Arithmetic, Escape


class Leaf:
    """One result of a decision, however many paths lead to it. It may be to raise `Unmodelled`."""

    __slots__ = ("unmodelled", "value")

    def __init__(self, value: Any, unmodelled: str | None = None) -> None:
        self.value, self.unmodelled = value, unmodelled


class Branch(dict[Any, "Branch | Leaf"]):
    """What follows each answer met so far: True or False for an atom, a leaf for a decision."""

    __slots__ = ("question",)
    question: "Atom | Decision"


class Decision:
    """One call of a pure function. Its tree grows a path each time it is really run."""

    __slots__ = ("args", "function", "leaves", "root")

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        self.function, self.args = function, args
        self.root: Branch | Leaf | None = None
        self.leaves: dict[Any, Leaf] = {}


class Tracker:
    """Runs decisions at one `point` at a time, and records what each run depends on."""

    def __init__(self, size: int, enumerated: Collection[int]) -> None:
        self.arithmetic = Arithmetic(size, enumerated, self._ask)
        self.point: Point = ()
        # How many decisions were really run, and how many questions those runs asked.
        self.runs = self.asked = 0
        self._answers: dict[Any, Any] = {}
        self._path: dict[Any, Any] | None = None

    def go_to(self, point: Point, answers: Iterable[tuple[Any, Any]] = ()) -> None:
        """`answers` are some that are known to be right there."""
        if point != self.point:
            self.point, self._answers = point, {}
        self._answers.update(answers)

    def memo(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Like `functools.cache`. A caller comes to depend on the result, not on how it arose."""
        decisions: dict[Sequence[Any], Decision] = {}

        def call(*args: Any) -> Any:
            if (decision := decisions.get(args)) is None:
                decision = decisions[args] = Decision(function, *args)
            if type(leaf := decision.root) is not Leaf:
                leaf = self._ask(decision)
            if leaf.unmodelled:
                raise Unmodelled(leaf.unmodelled)
            return leaf.value

        return call

    def _ask(self, question: Atom | Decision) -> Any:
        if self._path is None:
            raise self.arithmetic.refused(Escape("a free number was kept and compared later"))
        if (answer := self._answers.get(question)) is None:
            answer = self._answer(question)
        # A decision that asks nothing is a constant.
        if type(question) is Atom or question.root is not answer:  # type: ignore[union-attr]
            self._path[question] = answer
        return answer

    def leaf(self, decision: Decision) -> Leaf:
        """The decision's result at this point."""
        leaf: Leaf = self._answer(decision)
        return leaf

    def _answer(self, question: Atom | Decision) -> Any:
        answers = self._answers
        if isinstance(question, Atom):
            truth = answers[question] = question.holds(self.point)
            return truth
        node = question.root
        while type(node) is Branch:
            answer = answers.get(node.question)
            node = node.get(self._answer(node.question) if answer is None else answer)
        leaf = answers[question] = node or self.run(question)
        return leaf

    def run(self, decision: Decision) -> Leaf:
        """Calls the function at this point, and adds the path that it took to its tree."""
        outer, path = self._path, {}  # type: ignore[var-annotated]
        self._path = path
        value = unmodelled = None
        try:
            value = decision.function(*decision.args)
        except Unmodelled as gap:
            unmodelled = str(gap)
        finally:
            self._path = outer
            if self.arithmetic.escape:
                raise self.arithmetic.escape
        self.runs, self.asked = self.runs + 1, self.asked + len(path)
        leaf = decision.leaves.setdefault((value, unmodelled), Leaf(value, unmodelled))
        top: dict[Any, Any] = {None: decision.root}
        place, key = top, None
        for question, answer in path.items():
            if (node := place.get(key)) is None:
                node = place[key] = Branch()
                node.question = question
            elif type(node) is Leaf or node.question is not question:
                break
            place, key = node, answer
        else:
            if place.get(key) is None:
                place[key] = leaf
                decision.root = top[None]
                return leaf
        raise self.arithmetic.refused(Escape("a function remembers an earlier comparison"))
