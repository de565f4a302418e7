"""A counterexample as real Jobs, with the commands that reproduce it on a test cluster."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from attrs import evolve
from jinja2 import Environment, PackageLoader, StrictUndefined

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._export.pacing import OWN, due
from schedcheck.kueue._manifests.owners import PRIORITY_LABEL, QUEUE_LABEL
from schedcheck.kueue._manifests.write import Object, write
from schedcheck.kueue._model.timed import uses_time
from schedcheck.plugin import InputError, Run, one_line
from schedcheck.plugin.k8s import dump_documents

PART, JOB = "schedcheck/part", "schedcheck/job"
# No controller answers to this name, so the checks wait for the commands.
CONTROLLER = "schedcheck/by-hand"
_WORD = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
# A name goes into a label, and a LocalQueue's is one longer than its ClusterQueue's.
_NAME = re.compile(rf"(?=.{{1,62}}$){_WORD}(\.{_WORD})*")


class Instruction(NamedTuple):
    sentence: str
    commands: tuple[str, ...]
    caution: str


def _inexpressible(scenario: Scenario) -> Iterator[str]:
    for flavor in scenario.flavors:
        if flavor.topology:
            yield f"ResourceFlavor {flavor.name} has a topology, which needs particular nodes"
    for each in scenario.workloads:
        if len(each.pod_sets) > 1:
            yield f"{each.name} has several pod sets, and a Job has one"
        if each.pod_sets[0].topology:
            yield f"{each.name} has a topology request, which needs particular nodes"
        if not each.pod_sets[0].count:
            yield f"{each.name} has no pods"
        if each.after_eviction != "requeued":
            yield f"{each.name} is {each.after_eviction} once evicted, and a Job is requeued"
        if each.admission:
            yield f"{each.name} holds quota at the start, and a new Job does not"
        elif each.eviction:
            yield f"{each.name} queues by the time of an earlier eviction, and a new Job does not"


def _priority_class(priority: int) -> str:
    return f"priority-{'minus-' * (priority < 0)}{abs(priority)}"


def _job(workload: Object) -> Object:
    name, spec = workload["metadata"]["name"], workload["spec"]
    (pod_set,) = spec["podSets"]
    pod = pod_set["template"]["spec"]
    pod["containers"][0] |= {"image": "busybox:1.36", "command": ["sleep", "86400"]}
    labels = {
        PART: "job",
        JOB: name,
        QUEUE_LABEL: spec["queueName"],
        PRIORITY_LABEL: _priority_class(spec["priority"]),
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": workload["metadata"] | {"labels": labels},
        "spec": {
            "suspend": True,
            "parallelism": pod_set["count"],
            "completions": pod_set["count"],
            "template": {"spec": pod | {"terminationGracePeriodSeconds": 0}},
        },
    }


def _objects(scenario: Scenario, release: str) -> list[Object]:
    """Kueue's Configuration, and then the objects to apply."""
    classes = {_priority_class(each.priority): each.priority for each in scenario.workloads}
    fresh = [evolve(each, created=None, namespace="default") for each in scenario.workloads]
    scenario = evolve(scenario, workloads=fresh, priority_classes=classes)
    configuration, *objects = write(scenario, release)
    names = [("Cohort", each.cohort) for each in scenario.queues if each.cohort]
    names += [("Cohort", each.parent) for each in scenario.cohorts if each.parent]
    names += [(o["kind"], o["metadata"]["name"]) for o in objects if o["kind"] != "LocalQueue"]
    for kind, name in names:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"cannot export for kubectl: {kind} {name!r} needs a name of at most 62 "
                "lower-case letters, digits, - and ."
            )
    for each in objects:
        each["metadata"]["labels"] = {PART: "setup"}
        if each["kind"] == "AdmissionCheck":
            each["spec"]["controllerName"] = CONTROLLER
    return [configuration, *(_job(o) if o["kind"] == "Workload" else o for o in objects)]


def _patch(target: str, kind: str, patch: Any) -> str:
    return f"kubectl patch {target} --type {kind} -p {shlex.quote(json.dumps(patch))}"


def _activation(check: str) -> str:
    active = {"type": "Active", "status": "True", "reason": "Active", "message": "By hand"}
    conditions = [active | {"lastTransitionTime": "2025-01-01T00:00:00Z"}]
    target = f"admissioncheck {check} --subresource status"
    return _patch(target, "merge", {"status": {"conditions": conditions}})


def _commands(verb: str, name: str, *, again: bool) -> Iterator[str]:
    job = f"-n default job {name}"
    if verb == "delete" or (verb == "submit" and again):
        yield f"kubectl delete {job}"
    if verb == "submit":
        yield f'kubectl create -f "$FILE" -l {JOB}={name}'
    elif verb == "finish":
        # A Job past its deadline ends, whether or not a node had room for its pods.
        yield _patch(job, "merge", {"spec": {"activeDeadlineSeconds": 1}})
    elif verb in ("check-ready", "check-retry"):
        uid = f"$(kubectl get {job} -o jsonpath='{{.metadata.uid}}')"
        state = verb.removeprefix("check-").title()
        yield f"W=$(kubectl get -n default workloads -o name -l kueue.x-k8s.io/job-uid={uid})"
        change = {"op": "replace", "path": "/status/admissionChecks/0/state", "value": state}
        yield _patch('-n default "$W" --subresource status', "json", [change])


def _queued_at_start(scenario: Scenario) -> Iterator[str]:
    """Commands that create the dump's pending workloads, oldest first, while the queues hold."""
    queued = sorted(
        (each.created, each.name) for each in scenario.workloads if each.created is not None
    )
    if not queued:
        return
    queues = " ".join(each.name for each in scenario.queues if each.stop_policy == "None")

    def stop(policy: str) -> list[str]:
        patch = _patch(f"clusterqueue {queues}", "merge", {"spec": {"stopPolicy": policy}})
        return [patch] if queues else []

    yield from stop("Hold")
    for _, name in queued:
        yield from _commands("submit", name, again=False)
    yield from stop("None")


def _instructions(run: Run) -> Iterator[Instruction]:
    submitted = {each.name for each in run.model.scenario.workloads if each.exists}
    for (before, step, _), scene in zip(run.trace.steps(), run.story.scenes[1:], strict=True):
        enabled = run.model.moves(before)
        rivals = {each.event for each, _ in due(enabled, before)} - {step.event}
        cautions = []
        if rivals:
            who = "Kueue may do this" if step.verb in OWN else "this must land"
            cautions.append(f"{who} before {' and '.join(map(repr, sorted(rivals)))}")
        if sum(each.event == step.event for each, _ in enabled) > 1:
            cautions.append("Kueue breaks a tie here by map order, and may go the other way")
        name = step.event.partition(" ")[2]
        commands = tuple(_commands(step.verb, name, again=name in submitted))
        submitted.add(name)
        yield Instruction(scene.sentence, commands, "; ".join(cautions))


def kubectl(runs: Sequence[Run]) -> str:
    """Of the stored run and any others, the one that needs the least luck."""
    stored = runs[0]
    scenario, policy = stored.model.scenario, stored.model.policy
    reasons = list(_inexpressible(scenario))
    reasons += [
        f"ClusterQueue {queue.name} has several admission checks, which would not pass together"
        for queue in scenario.queues
        if len(queue.admission_checks) > 1
    ]
    if use := uses_time(scenario, policy):
        reasons.append(f"{use} depends on how much time passes, which no command sets")
    if reasons:
        raise InputError(f"cannot export for kubectl: {'; '.join(reasons)}")
    configuration, *objects = _objects(scenario, policy.release)
    told = [(run, list(_instructions(run))) for run in runs]
    run, steps = min(told, key=lambda pair: sum(bool(each.caution) for each in pair[1]))
    checks = [each["metadata"]["name"] for each in objects if each["kind"] == "AdmissionCheck"]
    # Values stand only in comments, which a line break would end.
    templates = Environment(
        loader=PackageLoader(__package__),
        finalize=one_line,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    comments = templates.get_template("kubectl.yaml.jinja").render(
        id=stored.id,
        subject=stored.subject,
        derived=policy.name != policy.release,
        story=run.story,
        reordered=run is not stored,
        configuration=dump_documents([configuration]).splitlines(),
        setup=[f'kubectl apply -f "$FILE" -l {PART}=setup', *map(_activation, checks)],
        queued=list(_queued_at_start(scenario)),
        steps=steps,
    )
    return f"{comments}---\n{dump_documents(objects)}"
