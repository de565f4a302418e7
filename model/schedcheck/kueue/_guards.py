"""Checks on the pieces that a user has replaced: a faulty one would make every verdict wrong."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, TypeVar

from attrs import evolve

from schedcheck._errors import PolicyError
from schedcheck._user_code import checked
from schedcheck.kueue._policy import Pieces, Policy
from schedcheck.kueue._views import Entry

T = TypeVar("T")


def guarded(policy: Policy, base: Policy) -> Policy:
    """The policy with each replaced function checked at every call."""
    if policy is base:
        return policy
    _require_hashable(policy, policy.memory)
    pieces: dict[str, Any] = {
        piece: checked(function, f"policy {policy.name}: {piece}", truth=piece != "remember")
        for piece in Pieces.__annotations__
        if piece != "memory" and (function := getattr(policy, piece)) is not getattr(base, piece)
    }
    if remember := pieces.get("remember"):
        pieces["remember"] = lambda *args: _require_hashable(policy, remember(*args))
    return evolve(policy, **pieces)


def _require_hashable(policy: Policy, memory: T) -> T:
    try:
        hash(memory)
    except TypeError:
        raise PolicyError(
            f"policy {policy.name}: its memory must be immutable, such as a tuple or a frozenset, "
            f"not {memory!r}"
        ) from None
    return memory


def require_strict_weak_order(
    policy: Policy, piece: str, items: Sequence[T], less: Callable[[T, T], bool]
) -> None:
    indices = range(len(items))
    before = {(i, j) for i, j in product(indices, repeat=2) if less(items[i], items[j])}
    for i, j, k in product(indices, repeat=3):
        if (i, j) not in before:
            continue
        a, b, c = (_name(items[n]) for n in (i, j, k))
        if (i, i) in before:
            flaw = f"{a} goes before itself"
        elif (j, i) in before and i != j:
            flaw = f"{a} and {b} each go before the other"
        elif (i, k) not in before and (k, j) not in before:
            flaw = f"{a} goes before {b}, yet {c} goes neither after {a} nor before {b}"
        else:
            continue
        raise PolicyError(
            f"policy {policy.name}: {piece} is not a strict weak order: {flaw}. "
            "Comparing one tuple of keys with < always is."
        )


def _name(item: Any) -> str:
    return str((item.workload if isinstance(item, Entry) else item).name)
