"""Making Kueue's cycles long on request, so that a step can land between two of them."""

import time
from collections.abc import Callable, Iterable
from math import ceil
from queue import Empty, SimpleQueue

from schedcheck.kueue._api.spec import ClusterQueue, Scenario, Workload
from schedcheck.kueue._manifests.write import Object
from schedcheck.plugin import Cluster, InputError

FEW, USUAL, MOST = 8, 24, 600
_REQUEST = 10**6


class Decoys:
    """A cohort of StrictFIFO queues whose heads never fit, and say how much quota there is.

    When that quota changes, the next cycle rewrites the status of each head, one request after
    another. By then it has its snapshot, so whatever arrives meanwhile is for the cycle after it.
    """

    def __init__(self, place: Callable[..., Iterable[Object]], prefix: str, count: int) -> None:
        self._place, self._prefix, self._count, self._quota = place, prefix, count, 0
        self._messages: set[str] = set()
        self._written = SimpleQueue[tuple[str, str]]()

    def objects(self, start: int = 0, stop: int | None = None) -> list[Object]:
        queues = [
            ClusterQueue(f"q{n}", 0 if n else self._quota, "all", queueing_strategy="StrictFIFO")
            for n in range(start, stop or self._count)
        ]
        scenario = Scenario(queues, [Workload(each.name, each.name, _REQUEST) for each in queues])
        return list(self._place(scenario, prefix=self._prefix))

    def seen(self, workload: Object) -> None:
        """May be called from another thread."""
        name = workload["metadata"]["name"]
        for each in workload.get("status", {}).get("conditions", []):
            if name.startswith(self._prefix) and "insufficient quota" in each["message"]:
                self._written.put((name, each["message"]))

    def set_up(self, cluster: Cluster, seconds: float, patience: float) -> None:
        """Adds queues until a cycle that rewrites them all lasts `seconds`."""
        created = 0
        while created < self._count:
            for each in self.objects(created):
                if not (created and each["kind"] == "ResourceFlavor"):
                    cluster.create(each)
            self._await_writes(self._count - created, patience)
            created = self._count
            if seconds:
                self.occupy(cluster, patience)
                start = time.monotonic()
                self._await_writes(created - 1, patience)
                if (took := time.monotonic() - start) < seconds:
                    self._count = min(MOST, ceil(1.25 * created * seconds / max(took, 0.01)))

    def occupy(self, cluster: Cluster, patience: float) -> None:
        """Returns when the next long cycle has begun."""
        self._quota += 1
        queue = next(each for each in self.objects(0, 1) if each["kind"] == "ClusterQueue")
        cluster.patch(queue, {"spec": queue["spec"]})
        earlier = set(self._messages)
        while self._next_write(patience)[1] in earlier:
            pass

    def _await_writes(self, count: int, patience: float) -> None:
        names: set[str] = set()
        while len(names) < count:
            names.add(self._next_write(patience)[0])

    def _next_write(self, patience: float) -> tuple[str, str]:
        try:
            name, message = self._written.get(timeout=patience)
        except Empty:
            raise InputError(
                f"a workload that does not fit got no status in {patience:g} s. Is Kueue running?"
            ) from None
        self._messages.add(message)
        return name, message
