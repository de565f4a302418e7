"""Checks on the pieces that a user has replaced: a faulty one would make every verdict wrong."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import evolve

from schedcheck.kueue._scheduler.views import Entry
from schedcheck.plugin import PolicyError, checked

if TYPE_CHECKING:
    from schedcheck.kueue._scheduler.policy import Policy

T = TypeVar("T")


def guarded(policy: "Policy") -> "Policy":
    """The policy with each function that is not standard checked at every call."""
    _require_hashable(policy, policy.memory)
    if policy._is_standard():
        return policy
    pieces: dict[str, Any] = {
        piece: checked(
            getattr(policy, piece), f"policy {policy.name}: {piece}", truth=piece != "remember"
        )
        for piece in policy._own
    }
    if remember := pieces.get("remember"):
        pieces["remember"] = lambda *args: _require_hashable(policy, remember(*args))
    return evolve(policy, **pieces)


def _require_hashable(policy: "Policy", memory: T) -> T:
    try:
        hash(memory)
    except TypeError:
        raise PolicyError(
            f"policy {policy.name}: its memory must be immutable, such as a tuple or a frozenset, "
            f"not {memory!r}"
        ) from None
    return memory


def require_strict_weak_order(
    policy: "Policy", piece: str, items: Sequence[T], less: Callable[[T, T], bool]
) -> list[T]:
    """Gives the items that nothing goes before, as it has compared them all."""
    indices = range(len(items))
    before = [(i, j) for i in indices for j in indices if less(items[i], items[j])]
    for (i, j), k in product(before, indices):
        if (i, i) in before:
            flaw = "{0} goes before itself"
        elif (j, i) in before:
            flaw = "{0} and {1} each go before the other"
        elif (i, k) not in before and (k, j) not in before:
            flaw = "{0} goes before {1}, yet {2} goes neither after {0} nor before {1}"
        else:
            continue
        raise PolicyError(
            f"policy {policy.name}: {piece} is not a strict weak order: "
            f"{flaw.format(*(_name(items[n]) for n in (i, j, k)))}. "
            "Comparing one tuple of keys with < always is."
        )
    later = {j for _, j in before}
    return [items[i] for i in indices if i not in later]


def _name(item: Any) -> str:
    return str((item.workload if isinstance(item, Entry) else item).name)
