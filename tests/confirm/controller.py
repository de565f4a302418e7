"""The model, standing in for Kueue on an API server. It knows only what the server holds."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from schedcheck._analyses.confirm.errors import RequestFailed
from schedcheck._k8s.documents import parse_documents
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.plugin import Kind

GROUP = "kueue.x-k8s.io"
KINDS = ("ResourceFlavor", "AdmissionCheck", "Cohort", "ClusterQueue", "LocalQueue", "Workload")
REQUEUE_SECONDS = 0.5
# What one request takes a real Kueue.
WRITE_SECONDS = 0.03


def like(kind, name="", **rest):
    namespace = {"namespace": "default"} if kind in ("LocalQueue", "Workload") else {}
    metadata = {"name": name, **namespace}
    return {"apiVersion": f"{GROUP}/v1beta2", "kind": kind, "metadata": metadata, **rest}


def definition(kind):
    version = {
        "name": "v1beta2",
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "schema": {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        },
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{kind.lower()}s.{GROUP}",
            "annotations": {"api-approved.kubernetes.io": "unapproved, for tests only"},
        },
        "spec": {
            "group": GROUP,
            "scope": "Namespaced" if "namespace" in like(kind)["metadata"] else "Cluster",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [version],
        },
    }


def _condition(name, status=True, reason="Done", message=""):
    return {"type": name, "status": str(status), "reason": reason, "message": message}


def _is_decoy(item):
    return item["metadata"]["name"].startswith("decoy")


class Controller:
    """A workload may come at any time, so the model is made anew, and told the events so far."""

    def __init__(self, cluster, policy, configuration):
        self.cluster, self.policy, self.configuration = cluster, policy, configuration
        self.arrivals = SimpleQueue()
        self.decoys, self.quotas, self.messages = {}, {}, {}
        self._forget()

    def _forget(self):
        self.workloads, self.statuses, self.events = {}, {}, []
        self.model = self.state = self.requeue_at = None

    def turn(self):
        with suppress(Empty):
            self._take(*self.arrivals.get(timeout=0.02))
            while True:
                self._take(*self.arrivals.get_nowait())
        if self.requeue_at and time.monotonic() > self.requeue_at:
            self.requeue_at = None
            self._apply("requeue")
        self._apply("cycle")
        self._rewrite_decoys()

    def _take(self, item, deleted, when):
        name = item["metadata"]["name"]
        if item["kind"] == "ClusterQueue":
            self._take_queue(item, deleted)
        elif _is_decoy(item):
            self.decoys[name] = item
            if deleted:
                del self.decoys[name]
        elif event := f"delete {name}" if deleted else self._event_of(item):
            self._apply(event)
            if self._move("requeue") and not self.requeue_at:
                self.requeue_at = when + REQUEUE_SECONDS

    def _take_queue(self, queue, deleted):
        if deleted:
            return self._forget()
        if "status" not in queue:
            self.cluster.patch(
                queue, {"status": {"conditions": [_condition("Active")]}}, status=True
            )
        if _is_decoy(queue) and queue["metadata"]["name"].endswith("-q0"):
            self.quotas[queue["metadata"]["name"][:-2]] = json.dumps(queue["spec"])
        return None

    def _event_of(self, item):
        name = item["metadata"]["name"]
        if name not in self.workloads:
            if not item["spec"].get("queueName"):
                return None
            self.workloads[name] = item
            self._rebuild()
            return f"submit {name}"
        # The update may be older than this controller's own last write.
        status, word = self.cluster.get(item).get("status", {}), self.statuses[name].split()[0]
        true = {each["type"] for each in status.get("conditions", []) if each["status"] == "True"}
        checks = {each["state"] for each in status.get("admissionChecks", [])}
        verbs = {
            "finish": "Finished" in true,
            "evicted": word == "evicting" and "admission" not in status,
            "check-ready": word == "reserved" and checks == {"Ready"},
            "check-retry": word == "reserved" and checks == {"Retry"},
        }
        return next((f"{verb} {name}" for verb, happened in verbs.items() if happened), None)

    def _rebuild(self):
        queues = [each for kind in KINDS[:-1] for each in self.cluster.objects(Kind(GROUP, kind))]
        objects = [
            like(each["kind"], each["metadata"]["name"], spec=each["spec"])
            for each in (*queues, *self.workloads.values())
            if not _is_decoy(each)
        ]
        documents = parse_documents(json.dumps([self.configuration, *objects]), "the server")
        scenario = SCHEDULER.read_for(documents, {}, self.policy.release, {}).scenario
        self.model = SCHEDULER.replaying(scenario, self.policy)
        self.state = self.model.initial
        for event in self.events:
            _, self.state = self._move(event)

    def _move(self, event):
        moves = self.model.moves(self.state) if self.model else ()
        return next((each for each in moves if each[0].event == event), None)

    def _apply(self, event):
        move, after = self._move(event) or (None, self.state)
        if after == self.state:
            return
        changes = self.model.changes(self.state, move, after)
        self.state = after
        self.events.append(event)
        self.statuses |= changes
        for name, status in changes.items():
            if status.split()[0] in ("admitted", "reserved", "evicting"):
                self._write(name, *status.split())

    def _write(self, name, word, detail, by=None):
        status = {"conditions": [_condition("QuotaReserved")]}
        if by:
            message = f"To make room (UID: {self.workloads[by]['metadata']['uid']})"
            status["conditions"] += [
                _condition("Evicted", reason="Preempted"),
                _condition("Preempted", reason=detail, message=message),
            ]
        elif word == "evicting":
            status["conditions"].append(_condition("Evicted", reason=detail))
        else:
            pod_sets = [dict(f.split("=") for f in each.split(",")) for each in detail.split(";")]
            status["admission"] = {"podSetAssignments": [{"flavors": each} for each in pod_sets]}
            status["conditions"].append(_condition("Admitted", word == "admitted"))
            status["admissionChecks"] = [{"state": "Pending"}] if word == "reserved" else None
        self.cluster.patch(self.workloads[name], {"status": status}, status=True)

    def _rewrite_decoys(self):
        for name, decoy in self.decoys.items():
            message = f"insufficient quota: {self.quotas.get(name.rpartition('q')[0])}"
            if self.messages.get(name) != message:
                self.messages[name] = message
                conditions = [_condition("QuotaReserved", False, "Pending", message)]
                self.cluster.patch(decoy, {"status": {"conditions": conditions}}, status=True)
                time.sleep(WRITE_SECONDS)


@contextmanager
def controlling(cluster, policy, configuration):
    controller, done, failures = Controller(cluster, policy, configuration), threading.Event(), []

    def changed(item, deleted):
        controller.arrivals.put((item, deleted, time.monotonic()))

    def work():
        while not done.is_set():
            try:
                controller.turn()
            except Exception as error:
                # An object may be deleted just before it is written.
                if not (isinstance(error, RequestFailed) and error.status == 404):
                    return failures.append(error)
        return None

    with (
        cluster.watching(like("ClusterQueue"), "", changed, failures.append),
        cluster.watching(like("Workload"), "", changed, failures.append),
    ):
        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield controller
        finally:
            done.set()
            thread.join()
    for each in failures:
        raise each
