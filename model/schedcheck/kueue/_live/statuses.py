"""A Workload's status in the API: reading it, and writing it as a job's controllers do."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from schedcheck.kueue._manifests.write import Object

PENDING = "pending"


def visible(status: str) -> str:
    """The API does not show whether a workload is inadmissible, or awaits its second pass."""
    word, _, rest = status.partition(" ")
    shown = {"queued": PENDING, "inadmissible": PENDING, "second-pass": "reserved"}
    return f"{shown.get(word, word)} {rest}".rstrip()


def true_conditions(item: Object) -> dict[str, Object]:
    conditions = item.get("status", {}).get("conditions", [])
    return {each["type"]: each for each in conditions if each["status"] == "True"}


def status_of(workload: Object, names: Mapping[str, str], prefix: str) -> str:
    """`names` are the workloads' by UID. Flavors lose their `prefix`."""
    conditions = true_conditions(workload)
    if "Finished" in conditions:
        return "finished"
    if "QuotaReserved" not in conditions:
        return PENDING
    if evicted := conditions.get("Evicted"):
        if evicted["reason"] != "Preempted":
            return f"evicting {evicted['reason']}"
        preempted = conditions.get("Preempted", evicted)
        uid = re.search(r"\bUID: ([-\w]+)", preempted["message"])
        return f"evicting {preempted['reason']} {names.get(uid[1] if uid else '', 'unknown')}"
    flavors = ";".join(
        ",".join(
            f"{resource}={flavor.removeprefix(prefix)}"
            for resource, flavor in sorted(each.get("flavors", {}).items())
        )
        for each in workload["status"].get("admission", {}).get("podSetAssignments", [])
    )
    return f"{'admitted' if 'Admitted' in conditions else 'reserved'} {flavors}".rstrip()


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def with_conditions(item: Object, *changes: tuple[str, bool, str]) -> Object:
    """The object's conditions with some set, each given as its type, status and reason."""
    conditions = {each["type"]: each for each in item.get("status", {}).get("conditions", [])}
    for name, status, reason in changes:
        conditions[name] = {
            "type": name,
            "status": str(status),
            "reason": reason,
            "message": "Set by schedcheck confirm",
            "lastTransitionTime": _now(),
        }
    return {"conditions": list(conditions.values())}


def finished(workload: Object) -> Object:
    return with_conditions(workload, ("Finished", True, "Succeeded"))


def released(workload: Object) -> Object:
    """Once an evicted job's pods are gone. Kueue: `ReconcileGenericJob`."""
    conditions = true_conditions(workload)
    reason = conditions.get("Evicted", {}).get("reason", "Preempted")
    changes = [("QuotaReserved", False, "Pending"), ("Requeued", reason == "Preempted", reason)]
    changes += [("Admitted", False, "NoReservation")] * ("Admitted" in conditions)
    return with_conditions(workload, *changes) | {"admission": None}


def checks_answered(workload: Object, state: str) -> Object:
    answer = {"state": state, "lastTransitionTime": _now()}
    checks = workload.get("status", {}).get("admissionChecks", [])
    return {"admissionChecks": [each | answer for each in checks]}
