"""Read-only views of a state, for a user's property.

Nodes are not shown: of equal empty nodes the search tries only one, so their names mean nothing.
"""

from functools import cached_property

from attrs import field, frozen

from schedcheck.coscheduling._api.spec import Pod, PodGroup
from schedcheck.coscheduling._model.model import STATUSES
from schedcheck.coscheduling._scheduler.state import ABSENT, BOUND, Setting, State
from schedcheck.plugin import Amount, NotApplicable


class Snapshot:
    """The cluster in one state."""

    def __init__(self, setting: Setting, state: State) -> None:
        self._setting, self._state = setting, state

    def __repr__(self) -> str:
        return f"<snapshot: {', '.join(f'{pod.name} {pod.status}' for pod in self.pods)}>"

    @cached_property
    def pods(self) -> tuple["PodInfo", ...]:
        """Those that have been created, and those that ran from the start."""
        places, setting = self._state.places, self._setting
        running = (
            PodInfo(self, pod, None) for pod in setting.scenario.pods if pod.node is not None
        )
        created = (PodInfo(self, p, n) for n, p in enumerate(setting.pods) if places[n] != ABSENT)
        return *running, *created

    @property
    def groups(self) -> tuple[PodGroup, ...]:
        return self._setting.scenario.groups

    def members(self, group: PodGroup | str) -> tuple["PodInfo", ...]:
        """Those of `pods` that belong to this PodGroup."""
        name = group if isinstance(group, str) else group.name
        if name not in (known := [each.name for each in self.groups]):
            raise NotApplicable(f"there is no PodGroup {name}, only {', '.join(known) or 'pods'}")
        return tuple(pod for pod in self.pods if pod._pod.group == name)


@frozen(repr=False)
class PodInfo:
    """One pod in one state."""

    snapshot: Snapshot
    _pod: Pod = field()
    # Among the pods to schedule.
    _number: int | None = field()

    def __repr__(self) -> str:
        return f"<pod {self.name}>"

    @property
    def name(self) -> str:
        return self._pod.name

    @property
    def priority(self) -> int:
        return self._pod.priority

    @property
    def group(self) -> PodGroup | None:
        return next((each for each in self.snapshot.groups if each.name == self._pod.group), None)

    @property
    def status(self) -> str:
        """`active`, `backoff`, `unschedulable`, `waiting` (at Permit) or `bound`."""
        places = self.snapshot._state.places
        return STATUSES[BOUND if self._number is None else places[self._number]]

    @property
    def could_bind(self) -> bool:
        """Whether it is not bound, and could be if no pod held a reservation."""
        snapshot, number = self.snapshot, self._number
        return number is not None and snapshot._setting.could_bind(snapshot._state, number)

    def request(self, resource: str = "cpu") -> Amount:
        scenario = self.snapshot._setting.scenario
        amounts = [*(n.allocatable for n in scenario.nodes), *(p.requests for p in scenario.pods)]
        known = sorted({"pods", *(name for each in amounts for name, _ in each)})
        if resource not in known:
            raise NotApplicable(f"there is no resource {resource!r}, only {', '.join(known)}")
        return (dict(self._pod.requests) | {"pods": 1}).get(resource, 0)


@frozen
class StepInfo:
    """One event, such as `try a` or `timeout g`, and the cluster on both sides of it.

    `tried` is the pod that was popped, as it was before. `seconds` is the time that passed.
    """

    event: str
    before: Snapshot
    after: Snapshot
    tried: PodInfo | None
    seconds: float
