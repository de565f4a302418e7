"""One step of a trace, in words."""

from collections.abc import Iterable

from attrs import frozen

from schedcheck.coscheduling._model.model import Model, Step
from schedcheck.coscheduling._scheduler.policy import OUTSIDE_EVENTS, Gang
from schedcheck.coscheduling._scheduler.queue import Fact
from schedcheck.coscheduling._scheduler.state import ABSENT, BACKOFF, State
from schedcheck.plugin import Sentence

_EVENTS = {
    "pod-deleted": "a pod is deleted elsewhere in the cluster",
    "group-changed": "a PodGroup is created or updated",
}


def joined(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def seconds(time: int) -> str:
    """Milliseconds, as a reader wants them."""
    return f"{time / 1000:,.3f}".rstrip("0").rstrip(".") + " s"


@frozen
class Teller:
    model: Model
    before: State
    step: Step
    after: State

    def sentence(self) -> str:
        facts = self.model.facts(self.before, self.step, self.after)
        # What timers and events did during an attempt is told after its outcome.
        split = facts.index(("decided",)) if self.step.tried is not None else 0
        meanwhile = [text for fact in facts[:split] if (text := self._fact(fact))]
        texts = [self._opening(), *map(self._fact, facts[split:])]
        if meanwhile:
            texts.append(f"During the attempt: {' '.join(meanwhile)}")
        return " ".join(filter(None, texts))

    def _names(self, pods: Iterable[int]) -> str:
        return joined(Sentence.name(self.model.setting.pods[pod].name) for pod in pods)

    def _group(self, group: int) -> str:
        return Sentence.name(self.model.scenario.groups[group].name)

    def _node(self, node: int) -> str:
        return Sentence.name(self.model.scenario.nodes[node].name)

    def _do(self, pods: list[int], singular: str, plural: str) -> str:
        return f"{self._names(pods)} {singular if len(pods) == 1 else plural}"

    def _opening(self) -> str:
        before, step = self.before, self.step
        if step.tried is not None:
            return self._pop(step.tried)
        if step.once:
            places = zip(before.places, self.after.places, strict=True)
            new = [pod for pod, (old, now) in enumerate(places) if old == ABSENT != now]
            order = ", in that order" if len(new) > 1 else ""
            return (
                f"{self._do(new, 'is created and enters', 'are created and enter')} activeQ{order}."
            )
        if step.event in OUTSIDE_EVENTS:
            return f"An event arrives: {_EVENTS[step.event]}."
        if step.timer:
            return ""
        if spinning := self.model.spinning(before):
            return f"{seconds(step.elapsed)} pass in repeated attempts at {self._names(spinning)}."
        return f"{seconds(step.elapsed)} pass."

    def _pop(self, pod: int) -> str:
        heap, name = self.before.active_q, self._names([pod])
        if not heap:
            return f"activeQ is empty, so the scheduler takes {name} from backoffQ early."
        less = self.model.setting.order.less(self.before.ranks)
        if passed := [other for other in heap[1:] if less(other, pod)]:
            array = ", ".join(self._names([each]) for each in heap)
            return (
                f"The scheduler pops {name}, the root of the heap [{array}], "
                f"although {self._do(passed, 'sorts', 'sort')} before it."
            )
        return f"The scheduler pops {name}" + (
            f" ahead of {self._names(sorted(heap[1:]))}." if heap[1:] else "."
        )

    def _fact(self, fact: Fact) -> str:
        match fact:
            case "backed-off", pods if pods:
                return f"{self._do(pods, 'returns', 'return')} from backoffQ to activeQ."
            case "woken", event, ready, held, late:
                return self._woken(event, ready, held, late)
            case "timeout", group, pods:
                wait = seconds(self.model.setting.waits[group])
                return (
                    f"After {wait} at Permit, {self._group(group)} is still short of "
                    f"its quorum, so {self._do(pods, 'loses its', 'lose their')} room."
                )
            case "refused-denied", group:
                return f"PreFilter refuses it: {self._group(group)} failed recently."
            case "refused-few", group, Gang(min_member=wanted, existing=existing):
                name = self._group(group)
                return f"PreFilter refuses it: {name} needs {wanted} pods, and has only {existing}."
            case "refused-resources", group:
                name = self._group(group)
                return f"PreFilter refuses it: there is no room for the minResources of {name}."
            case "no-room", _, waiting:
                held = f" while {self._do(waiting, 'waits', 'wait')} at Permit" if waiting else ""
                return f"No node has room for it{held}."
            case "bound", _, node, siblings:
                quorum = f", and releases {self._names(siblings)} from Permit" if siblings else ""
                return f"It is bound to {self._node(node)}{quorum}."
            case "waits", _, node, Gang(min_member=wanted, assigned=assigned):
                return (
                    f"It reserves room on {self._node(node)} and waits at Permit, where its group "
                    f"has {assigned} of the {wanted} pods that it needs."
                )
            case "activated", pods if pods:
                return f"That activates {self._names(pods)}."
            case "rejected", group, waiting:
                away = f" and turns away {self._names(waiting)}" if waiting else ""
                return f"PostFilter rejects {self._group(group)}{away}.{self._mark(group)}"
            case "late", pods:
                return f"The room is announced as free before {self._do(pods, 'is', 'are')} back."
            case "denied", group, time:
                return f"PreFilter will refuse {self._group(group)} for {time} s."
            case "requeued", pod, place if place == BACKOFF:
                return f"{self._names([pod])} goes to backoffQ."
            case "requeued", pod, _:
                return f"{self._names([pod])} goes to the unschedulable pool."
        return ""

    def _mark(self, group: int) -> str:
        setting = self.model.setting
        marked = "group-failed" in setting.order.clocks[setting.members[group][0]]
        return " The whole group's sort time becomes now." if marked else ""

    def _woken(self, event: str, ready: list[int], held: list[int], late: list[int]) -> str:
        moves = [(ready, "activeQ"), (held, "backoffQ")]
        moved = [f"{self._names(pods)} to {queue}" for pods, queue in moves if pods]
        subject = {"flush": "The flush", "pod-bound": "The binding"}.get(event, "The event")
        if event in OUTSIDE_EVENTS and self.step.event != event:
            subject = "The freed room" if event == "pod-deleted" else "The new PodGroup"
        if moved:
            return f"{subject} moves {' and '.join(moved)}."
        if late and self.step.event == event:
            return f"{self._do(late, 'misses', 'miss')} it while waiting at Permit."
        return ""
