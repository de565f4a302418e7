"""Names, amounts and shares as reports spell them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from schedcheck.kueue._api.spec import Workload
from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.layout import Demand, Layout
from schedcheck.plugin import Amount, Sentence, format_quantity


def listed(words: Iterable[str]) -> str:
    *others, last = [*words] or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def share_text(share: Share) -> str:
    """In thousandths, as a ClusterQueue's status gives it."""
    return "unbounded" if share.unbounded else f"{float(share.value):.1f}".removesuffix(".0")


def requests_text(workload: Workload, name: Callable[[str], str] = str) -> str:
    def pod(requests: Iterable[tuple[str, Amount]]) -> str:
        return listed(f"{format_quantity(amount, name)} {name}" for name, amount in requests)

    several = len(workload.pod_sets) > 1
    return ", and ".join(
        f"{each.count} pods of " * (each.count != 1)
        + pod(each.requests)
        + f" for pod set {name(each.name)}" * several
        for each in workload.pod_sets
    )


def full_names(workloads: Sequence[Workload]) -> list[str]:
    """`namespace/name`, without the suffix by which the reader tells namesakes apart."""
    stems = [each.name.removesuffix(f".{each.namespace}") for each in workloads]
    counts = Counter(stems)
    return [
        f"{each.namespace}/{stem if counts[stem] > 1 else each.name}"
        for each, stem in zip(workloads, stems, strict=True)
    ]


class Words:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def name(self, w: int) -> str:
        """With its namespace, unless that is `default`."""
        workload = self.layout.workloads[w]
        return workload.name if workload.namespace == "default" else self._full_names[w]

    @cached_property
    def _full_names(self) -> list[str]:
        return full_names(self.layout.workloads)

    def names(self, workloads: Iterable[int]) -> str:
        return listed(map(self.name, workloads))

    def node(self, node: int) -> str:
        return self.layout.nodes[node].name

    def queue(self, w: int) -> str:
        return self.layout.workloads[w].queue

    def flavor_resource(self, fr: int) -> str:
        """The resource, with its flavor if there is a choice."""
        flavor, resource = self.layout.flavor_resources[fr]
        return (
            f"{resource} in {flavor}"
            if len(self.layout.flavor_resources_of[resource]) > 1
            else resource
        )

    def number(self, fr: int, amount: Amount) -> str:
        return format_quantity(amount, self.layout.flavor_resources[fr][1])

    def amount(self, fr: int, amount: Amount) -> str:
        resource = self.flavor_resource(fr)
        if self.layout.flavor_resources[fr][1] == "pods" and amount == 1:
            resource = resource.replace("pods", "pod", 1)
        return f"{self.number(fr, amount)} {resource}"

    def demand(self, demand: Demand) -> str:
        return listed(self.amount(fr, amount) for fr, amount in demand)


class MarkedWords(Words):
    """For text that is to become a `Sentence`."""

    def name(self, w: int) -> str:
        return Sentence.name(super().name(w))

    def node(self, node: int) -> str:
        return Sentence.name(super().node(node))

    def queue(self, w: int) -> str:
        return Sentence.name(super().queue(w))

    def flavor_resource(self, fr: int) -> str:
        resource, *flavor = super().flavor_resource(fr).split(" in ", 1)
        return " in ".join([resource, *map(Sentence.name, flavor)])
