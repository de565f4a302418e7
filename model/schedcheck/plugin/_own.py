"""What all forms of a user's own property share."""

from collections.abc import Callable, Collection
from typing import Any

from schedcheck._base.errors import PolicyError
from schedcheck._base.user_code import checked
from schedcheck._search.plan import Plan
from schedcheck.plugin._property import Property


def own_property(
    name: str,
    holds: Callable[[Any], bool],
    claim: str,
    plan: Callable[[Any, Callable[[Any], bool]], Plan],
    *,
    system: str,
    title: str,
    built_in: Collection[str],
) -> Property:
    """A property made of a user's function. `plan(model, test)` gets that function `checked`.

    It is refused for a model of another `system`. `claim` defaults to the function's docstring.
    """
    if not isinstance(name, str) or not name.strip() or name in built_in:
        raise PolicyError(f"property {name!r}: give it a name, and not that of a built-in one")
    if not callable(holds):
        raise PolicyError(f"property {name}: expected a function, not {holds!r}")

    def guarded_plan(model: Any) -> Plan:
        if model.policy.system != system:
            raise PolicyError(f"property {name} is about {title}, not {model.policy.system}")
        return plan(model, checked(holds, f"property {name}"))

    documented = holds.__doc__ if hasattr(holds, "__name__") else None
    claim = " ".join((claim or documented or f"The property {name} holds.").split())
    return Property(name, claim, guarded_plan)
