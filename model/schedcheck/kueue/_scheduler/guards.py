"""Checks on the pieces that a user has replaced: a faulty one would make every verdict wrong."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import permutations, product
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import evolve

from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.quota_views import FlavorFit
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
    return evolve(policy, **{piece: _guarded_piece(policy, piece) for piece in policy._own})


def _guarded_piece(policy: "Policy", piece: str) -> Any:
    label = f"policy {policy.name}: {piece}"
    results: dict[str, Callable[[Any], Any]] = {
        "remember": partial(_require_hashable, policy),
        "effective_priority": partial(_require_priority, label),
        "share": partial(_as_share, label),
    }
    function = checked(getattr(policy, piece), label, truth=piece not in results)
    if result := results.get(piece):
        return lambda *args: result(function(*args))
    return function


def _require_priority(label: str, priority: object) -> int:
    if not isinstance(priority, int) or isinstance(priority, bool):
        raise PolicyError(f"{label} must give a whole number, not {_kind(priority)}")
    return priority


def _as_share(label: str, result: Any) -> Share:
    share = result if isinstance(result, Share) else Share(False, result)
    if not isinstance(share.value, int | float | Fraction) or isinstance(share.value, bool):
        raise PolicyError(f"{label} must give a number or a Share, not {_kind(share.value)}")
    return share


def _kind(result: object) -> str:
    return "None; is a `return` missing?" if result is None else f"a {result.__class__.__name__}"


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
    if len(items) < 2:
        return list(items)
    indices = range(len(items))
    # No result depends on comparing an item with itself. Once is enough to notice a `<=`.
    pairs = (0, 0), *permutations(indices, 2)
    before = [(i, j) for i, j in pairs if less(items[i], items[j])]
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
    if isinstance(item, FlavorFit):
        return f"{item.flavor} ({item.mode}, borrowing level {item.borrowing_level})"
    return str((item.workload if isinstance(item, Entry) else item).name)
