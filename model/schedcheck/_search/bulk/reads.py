"""Applying any pure function to many states, by calling it once for all that look alike to it.

The function is given states that note which of their fields and properties it reads. Its answer
holds for every row that agrees on those. What it reads next may depend on what it has read, so the
answers are the leaves of a decision tree, which all rows descend together.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from schedcheck._search.bulk.frames import Selection
from schedcheck._search.bulk.index import ABSENT, Numbers, RowIndex, first_places, grown
from schedcheck._search.bulk.packing import Packing
from schedcheck._search.bulk.tables import Column, Table, Values

# What a node asks, if not the question of some number.
_LEAF = -2
# A function that reads whole states shares nothing, so its tree is forgotten now and then.
MOST_NODES = 2**20

_WHOLE_TUPLE = (
    *("__getitem__", "__iter__", "__contains__", "__hash__", "__repr__", "count", "index"),
    *("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__add__", "__mul__", "__rmul__"),
)

_Run = tuple[tuple[int, ...], int]
"""The questions that one call asked, and the number of its answer."""


class _Noted:
    """A state that notes what is read of it."""

    _read_whole: Callable[[], Any]


def _properties(kind: type) -> list[str]:
    return [name for name, member in vars(kind).items() if isinstance(member, property)]


def _noting(
    kind: Any, parts: Sequence[str], questions: dict[str, int], read: dict[int, None]
) -> Any:
    """Makes states that put in `read` the question of each field or property that is read."""
    everything = dict.fromkeys(questions[part] for part in parts)

    def read_whole(self: Any) -> Any:
        read.update(everything)
        return self._plain

    def whole(value: Any) -> Any:
        return value._read_whole() if isinstance(value, _Noted) else value

    def attribute(name: str, question: int) -> property:
        def get(self: Any) -> Any:
            read[question] = None
            return getattr(self._plain, name)

        return property(get)

    def method(name: str) -> Callable[..., Any]:
        def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
            # A tuple's own methods would read another such state unnoticed, as in `a == b`.
            return getattr(whole(self), name)(*map(whole, arguments), **keywords)

        return call

    members: dict[str, Any] = {name: attribute(name, each) for name, each in questions.items()}
    members |= {name: method(name) for name in (*_WHOLE_TUPLE, "_replace")}
    members |= {"__radd__": lambda self, other: other + tuple(self), "_read_whole": read_whole}
    noting = type(kind.__name__, (_Noted, kind), members)

    def make(state: Any) -> Any:
        noted: Any = tuple.__new__(noting, state)
        noted._plain = state
        return noted

    return make


class Reader:
    """`function(given, *states)` for each row. `given` is a tuple that it always reads."""

    def __init__(
        self,
        packing: Packing,
        function: Callable[..., Hashable],
        states: int,
        into: Values | None = None,
    ) -> None:
        self._packing, self._function, self._values = packing, function, into or Values()
        kind = type(packing.initial)
        names = [*packing.parts, *_properties(kind)]
        self._questions = [(place, name) for place in range(states) for name in names]
        self._read: dict[int, None] = {}
        self._noted = [
            _noting(
                kind,
                packing.parts,
                {name: self._questions.index((place, name)) for name in names},
                self._read,
            )
            for place in range(states)
        ]
        self._given = Table(lambda *values: values)
        self._of_properties: dict[str, _Property] = {}
        # The fields and properties that any call has read.
        self.ever_read: set[str] = set()
        self._forget()

    def _forget(self) -> None:
        # A node is a row of its parent's number and the answer that leads to it.
        self._nodes = RowIndex(2)
        self._roots: Numbers = np.empty(0, np.int32)
        self._asks: Numbers = np.empty(0, np.int32)
        self._answers: Numbers = np.empty(0, np.int32)
        self._asked: dict[int, tuple[int, ...]] = {ABSENT: ()}

    def __call__(self, given: Sequence[Column], *states: Selection) -> Column:
        if self._nodes.size > MOST_NODES:
            self._forget()
        rows: Numbers = np.arange(len(states[0]))
        fixed = self._given(*given) if given else Values().column([()]).at(rows * 0)
        results = np.empty(len(rows), np.int32)
        parents: Numbers = np.full(len(rows), ABSENT, np.int32)
        nodes = self._first_nodes(fixed)
        runs: dict[int, _Run] = {}
        while len(rows):
            self._asks = grown(self._asks, self._nodes.size, ABSENT)
            self._answers = grown(self._answers, self._nodes.size, ABSENT)
            asks = self._asks.take(nodes)
            if len(new := np.flatnonzero(asks == ABSENT)):
                new = new[first_places(nodes[new])]
                self._run(
                    [row for row in rows[new].tolist() if row not in runs], fixed, states, runs
                )
                self._grow(nodes[new], parents[new], [runs[row] for row in rows[new].tolist()])
                asks = self._asks.take(nodes)
            results[rows] = self._answers.take(nodes)
            if not len(going := np.flatnonzero(asks != _LEAF)):
                break
            rows, parents = rows.take(going), nodes.take(going)
            answers = self._answer(asks.take(going), rows, states)
            nodes = self._nodes.numbers([parents - ABSENT, answers])
        return Column(results, self._values)

    def _first_nodes(self, fixed: Column) -> Numbers:
        """Most rows get no further, so these are looked up without the index."""
        self._roots = grown(self._roots, len(fixed.values.listed), ABSENT)
        if len(new := fixed.numbers[self._roots.take(fixed.numbers) == ABSENT]):
            self._roots[new] = self._nodes.numbers([np.zeros_like(new), new])
        return self._roots.take(fixed.numbers)

    def _run(
        self, rows: list[int], fixed: Column, states: Sequence[Selection], runs: dict[int, _Run]
    ) -> None:
        chosen, read, number = np.array(rows, np.intp), self._read, self._values.number
        noted = (
            map(make, self._packing.states(frame.at(chosen)))
            for make, frame in zip(self._noted, states, strict=True)
        )
        read.clear()
        answers = map(self._function, fixed.at(chosen).listed(), *noted)
        for row, answer in zip(rows, map(number, answers), strict=True):
            runs[row] = tuple(read), answer
            read.clear()

    def _grow(self, nodes: Numbers, parents: Numbers, runs: Sequence[_Run]) -> None:
        """Each new node asks the first thing that its row's run read and no ancestor has asked."""
        asks = []
        for node, parent, (read, _) in zip(nodes.tolist(), parents.tolist(), runs, strict=True):
            asked = self._asked[parent]
            for question in read:
                if question not in asked:
                    self._asked[node] = (*asked, question)
                    break
            else:
                question = _LEAF
            asks.append(question)
        self._asks[nodes], self._answers[nodes] = asks, [answer for _, answer in runs]

    def _answer(self, asks: Numbers, rows: Numbers, states: Sequence[Selection]) -> Numbers:
        answers = np.empty(len(rows), np.int32)
        for question in np.flatnonzero(np.bincount(asks)).tolist():
            (place, name), asking = self._questions[question], np.flatnonzero(asks == question)
            asked = states[place].at(rows.take(asking))
            self.ever_read.add(name)
            if name in self._packing.parts:
                answers[asking] = asked[name].numbers
            else:
                if name not in self._of_properties:
                    self._of_properties[name] = _Property(self._packing, name)
                answers[asking] = self._of_properties[name](asked)
        return answers


class _Property:
    """The numbers of a property's values. Most read one part only, and are looked up by it."""

    def __init__(self, packing: Packing, name: str) -> None:
        get = getattr(type(packing.initial), name).fget
        self._reader, self._packing = Reader(packing, lambda _, state: get(state), 1), packing
        self._by_part: Numbers = np.empty(0, np.int32)

    def __call__(self, states: Selection) -> Numbers:
        if (part := self._only_part()) is None:
            return self._reader((), states).numbers
        keys = states[part].numbers
        self._by_part = grown(self._by_part, len(self._packing.values[part].listed), ABSENT)
        answers = self._by_part.take(keys)
        if len(new := np.flatnonzero(answers == ABSENT)):
            answers[new] = self._reader((), states.at(new)).numbers
            # If these read more, the table is never looked at again.
            self._by_part[keys[new]] = answers[new]
        return answers

    def _only_part(self) -> str | None:
        read = self._reader.ever_read
        return next((part for part in self._packing.parts if read == {part}), None)
