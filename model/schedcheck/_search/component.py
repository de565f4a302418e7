"""Strongly connected sets of nodes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol


class Component(Protocol):
    """Its nodes in ascending order, each with the edges that stay inside it."""

    def __iter__(self) -> Iterator[int]: ...

    def __getitem__(self, node: int) -> Sequence[int]: ...

    def moves(self) -> Iterable[Any]:
        """The different moves of those edges, in the order in which they first occur."""


class SmallComponent(dict[int, list[int]]):
    def __init__(self, edges: Mapping[int, list[int]], moves: Sequence[Any]) -> None:
        super().__init__(edges)
        self._moves = moves

    def moves(self) -> Iterable[Any]:
        return dict.fromkeys(self._moves[edge] for edges in self.values() for edge in edges)
