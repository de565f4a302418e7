"""Sets of workloads, stored as bits because a search keeps millions of them."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

# A hit runs no Python code, which makes these operations nearly as fast as those of `int`.
_cached: Callable[[Any], Any] = lru_cache(2**14)


def _members(bits: int) -> tuple[int, ...]:
    digits = f"{bits:b}"[::-1]
    found, at = [], digits.find("1")
    while at >= 0:
        found.append(at)
        at = digits.find("1", at + 1)
    return tuple(found)


_listed: Callable[[int], tuple[int, ...]] = _cached(_members)
# The members of larger sets would fill the memory if they were cached.
_LARGE = 1 << 256


class WorkloadSet(int):
    """An immutable set of workload numbers, with `|`, `&`, `-`, `in`, `len` and iteration."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __or__(self, other: "WorkloadSet") -> "WorkloadSet": ...  # type: ignore[override]
        def __and__(self, other: "WorkloadSet") -> "WorkloadSet": ...  # type: ignore[override]
        def __sub__(self, other: "WorkloadSet") -> "WorkloadSet": ...  # type: ignore[override]
        def __contains__(self, workload: int) -> bool: ...

    else:
        __or__ = _cached(lambda a, b: WorkloadSet(int(a) | int(b)))
        __and__ = _cached(lambda a, b: WorkloadSet(int(a) & int(b)))
        __sub__ = _cached(lambda a, b: WorkloadSet(int(a) & ~b))
        __contains__ = _cached(lambda a, workload: bool(a >> workload & 1))

    def __iter__(self) -> Iterator[int]:
        return iter(_listed(self) if self < _LARGE else _members(self))

    def __len__(self) -> int:
        return self.bit_count()

    def __repr__(self) -> str:
        return f"{{{', '.join(map(str, self))}}}"

    def shifted(self, by: int) -> "WorkloadSet":
        return WorkloadSet(self << by)


NOBODY = WorkloadSet()

only: Callable[[int], WorkloadSet] = _cached(lambda workload: WorkloadSet(1 << workload))


def set_of(workloads: Iterable[int]) -> WorkloadSet:
    bits = 0
    for workload in workloads:
        bits |= 1 << workload
    return WorkloadSet(bits)


def union(sets: Iterable[WorkloadSet]) -> WorkloadSet:
    bits = 0
    for each in sets:
        bits |= int(each)
    return WorkloadSet(bits)
