import gzip
import json
import resource
from types import SimpleNamespace

import psutil
import pytest
import yaml
from attrs import evolve

from schedcheck._analyses.explain import explain
from schedcheck._reports.explanation import one_workload
from schedcheck._search.budget import Budget
from schedcheck.kueue import ClusterQueue, Quota, Scenario, Workload
from tests.data import ROOT
from tests.operator.configs import NEWEST, manifests, running, team

CASES = ROOT / "tests/cases"


def case(name):
    packed = CASES / f"{name}.gz"
    return gzip.decompress(packed.read_bytes()) if packed.exists() else (CASES / name).read_bytes()


def pending(name, queue, gpus, age=10, **more):
    return Workload(name, queue, {"gpu": gpus}, created=age, **more)


@pytest.fixture
def outlooks(run):
    def of(queues, workloads, *arguments):
        text = manifests(Scenario(queues, workloads))
        done = run("explain", "-", "--json", *arguments, stdin=text)
        assert done.exit_code == 0, done.output
        return {each["name"]: each for each in json.loads(done.stdout)["workloads"]}

    return of


@pytest.mark.parametrize(
    ("name", "status", "shown"),
    [
        ("dump-300-looping.yaml", 1, "preempts llm-scavenger/rayjob-sweep-victim"),
        ("dump-300-loop-after-a-finish.yaml", 0, "No preemption loop can run now"),
        ("dump-victim-is-younger.yaml", 0, "quota by preempting llm-scavenger/"),
        ("dump-too-large.yaml", 0, "Asks for 48 nvidia.com/gpu, and vision can reach 32."),
    ],
)
def test_real_dumps(run, name, status, shown):
    done = run("explain", "-", stdin=case(name))
    assert (done.exit_code, shown in done.stdout) == (status, True)
    assert len(done.stdout.splitlines()) < 50


def test_json_says_never_of_a_workload_that_is_too_large(run):
    done = run("explain", CASES / "dump-too-large.yaml", "--json")
    assert [each["outlook"] for each in json.loads(done.stdout)["workloads"]] == ["never"]


def test_json_has_the_loops_and_every_pending_workload(run):
    found = json.loads(run("explain", "-", "--json", stdin=case("dump-300-looping.yaml")).stdout)
    pair = ["llm-prod/jobset-finetune-preemptor-18f13", "llm-scavenger/rayjob-sweep-victim-4ef8a"]
    assert found["loops"] == [pair]
    assert sorted(e["name"] for e in found["workloads"] if e["outlook"] == "loops") == pair
    assert len(found["workloads"]) == 62


def test_a_wait_names_the_finish_the_quota_and_the_setting(outlooks):
    workloads = [running("small", "b", 1), running("large", "b", 3), pending("w", "a", 2)]
    found = outlooks([team("a", 2), team("b", 2)], workloads)["default/w"]
    assert (found["outlook"], found["overdue"]) == ("waits", False)
    assert found["reason"] == "needs 2 gpu, and the quota of cohort org leaves 0"
    assert found["letsIn"] == [
        "default/large finishes",
        "raise the nominalQuota of a by 2 gpu",
        "set reclaimWithinCohort: Any in a, so that it preempts default/large",
    ]
    raised = outlooks([team("a", 4), team("b", 2)], workloads)["default/w"]
    assert (raised["outlook"], raised["overdue"]) == ("proceeds", True)


def test_only_its_own_queue_can_make_room_below_a_borrowing_limit(outlooks):
    limited = ClusterQueue("a", Quota(2, "gpu", borrowing_limit=1), "org")
    workloads = [running("own", "a", 2), running("other", "b", 5), pending("w", "a", 2)]
    found = outlooks([limited, team("b", 9)], workloads)["default/w"]
    assert found["reason"] == "needs 2 gpu, and the borrowingLimit of a leaves 1"
    assert found["finishes"] == ["default/own"]


def test_a_strict_queue_waits_behind_a_head_that_never_fits(outlooks):
    queue = team("a", 2, queueing_strategy="StrictFIFO")
    found = outlooks([queue], [pending("head", "a", 3, age=0), pending("w", "a", 1)])
    assert [each["outlook"] for each in found.values()] == ["never", "waits"]
    assert found["default/w"]["reason"].startswith("is behind default/head")
    assert "set queueingStrategy: BestEffortFIFO in a" in found["default/w"]["letsIn"]


def test_a_stopped_queue_admits_nothing(outlooks):
    found = outlooks([team("a", 2, stop_policy="Hold")], [pending("w", "a", 1)])["default/w"]
    assert (found["outlook"], "stopPolicy: Hold" in found["reason"]) == ("never", True)


def test_waiting_for_a_victim_to_leave_is_not_overdue(outlooks):
    victim = running("victim", "a", 2)
    victim = evolve(victim, admission=evolve(victim.admission, status="evicting"))
    found = outlooks(
        [team("a", 2, within_cluster_queue="LowerPriority")],
        [victim, pending("w", "a", 2, priority=1)],
    )
    assert (found["default/w"]["outlook"], found["default/w"]["overdue"]) == ("proceeds", False)
    assert found["default/victim"]["finishes"] == ["default/w"]


def test_room_behind_a_head_that_waits_for_its_victim_is_not_overdue(outlooks):
    victim = running("victim", "a", 2)
    victim = evolve(victim, admission=evolve(victim.admission, status="evicting"))
    queue = team("a", 3, within_cluster_queue="LowerPriority", queueing_strategy="StrictFIFO")
    head, behind = pending("head", "a", 2, priority=2), pending("behind", "a", 1, priority=1)
    found = outlooks([queue, team("b", 0)], [victim, head, behind])["default/behind"]
    assert (found["outlook"], found["overdue"]) == ("proceeds", False)


def test_a_backoff_is_not_overdue(run):
    objects = list(yaml.safe_load_all(manifests(Scenario([team("a", 2)], [pending("w", "a", 1)]))))
    (workload,) = (each for each in objects if each["kind"] == "Workload")
    requeued = {"type": "Requeued", "status": "False", "reason": "PodsReadyTimeout"}
    workload["status"] = {"conditions": [requeued]}
    done = run("explain", "-", "--json", stdin=yaml.safe_dump_all(objects))
    (found,) = json.loads(done.stdout)["workloads"]
    assert (found["outlook"], found["overdue"]) == ("proceeds", False)
    assert found["reason"].startswith("is backing off")


def test_a_bare_pod_that_gets_quota_and_may_be_preempted_proceeds(outlooks):
    queues = [team("a", 0), team("b", 2, reclaim_within_cohort="Any")]
    pod, big = pending("pod", "a", 1, after_eviction="gone"), pending("big", "b", 3, priority=1)
    found = outlooks(queues, [pod, big, pending("owner", "b", 2)])["default/pod"]
    assert found["outlook"] == "proceeds"
    assert found["reason"].endswith("but is gone for good if default/owner preempts it")


def test_one_workload_by_name(run):
    workloads = [
        evolve(running("job.speech", "a", 2), namespace="speech"),
        pending("job.vision", "a", 1, namespace="vision"),
    ]
    text = manifests(Scenario([team("a", 2)], workloads))
    waiting = run("explain", "-", "vision/job", stdin=text).stdout
    assert waiting.startswith("vision/job (queue a): waits\n")
    assert "speech/job finishes" in waiting
    assert "Holds quota." in run("explain", "-", "speech/job", stdin=text).stdout
    for name, message in (("job", "may be speech/job or"), ("vison/job", "mean vision/job?")):
        done = run("explain", "-", name, stdin=text)
        assert (done.exit_code, message in done.output) == (2, True)


def _many_victims():
    holders = [running(f"r{n}", "a", 1, n) for n in range(30)]
    queue = team("a", 30, within_cluster_queue="LowerPriority")
    return Scenario([queue], [*holders, pending("w", "a", 30, age=40, priority=1)])


def test_a_spent_budget_is_undecided_but_still_gives_outlooks():
    found = explain(_many_victims(), NEWEST, Budget(states=300))
    assert (found.exit_status, found.gap) == (3, "the budget of 300 states ran out")
    assert (found.outlooks[-1].outlook, found.outlooks[-1].certain) == ("proceeds", False)
    title = one_workload(found, found.outlooks[-1]).splitlines()[0]
    assert title == "default/w (queue a): proceeds, in the orders that were followed"


def test_a_tree_that_was_not_covered_leaves_the_outlooks_of_another_certain():
    crowded = _many_victims()
    scenario = crowded.replace(
        queues=[*crowded.queues, ClusterQueue("alone", Quota(1, "gpu"))],
        workloads=[*crowded.workloads, pending("apart", "alone", 1)],
    )
    found = explain(scenario, NEWEST, Budget(states=300))
    assert [each.name for each in found.outlooks if each.certain] == ["default/apart"]


def test_no_time_at_all_decides_nothing(run):
    done = run("explain", "-", "--budget", "1e-9", "--json", stdin=manifests(_many_victims()))
    assert done.exit_code == 3
    assert [each["outlook"] for each in json.loads(done.stdout)["workloads"]] == ["undecided"]


def test_a_scheduler_without_the_capability_is_refused(run):
    path = ROOT / "tests/coscheduling/scaled-group.yaml"
    done = run("explain", path, "--system", "coscheduling")
    assert (done.exit_code, "does not support explain" in done.output) == (2, True)


def test_a_workload_that_reaches_no_queue_is_never_admitted(run):
    text = manifests(Scenario([team("a", 2)], [pending("w", "a", 1), Workload("later", "a")]))
    done = run("explain", "-", "w", stdin=text.replace("queueName: la", "queueName: lb", 1))
    assert done.stdout.startswith("default/w (queue lb): never\n  Is not queued: there is no Local")
    assert "creationTimestamp exist, which leaves out later" in done.stdout


def test_a_dump_without_its_local_queues_is_undecided(run):
    objects = json.loads(case("dump-older-pending.json"))["items"]
    assert run("explain", "-", stdin=yaml.safe_dump_all(objects)).exit_code == 1
    partial = yaml.safe_dump_all(each for each in objects if each["kind"] != "LocalQueue")
    done = run("explain", "-", "--json", stdin=partial)
    found = json.loads(done.stdout)
    assert (done.exit_code, "no LocalQueues" in found["gap"]) == (3, True)
    assert {each["certain"] for each in found["workloads"]} == {False}


def test_a_configuration_alone_is_pointed_to_audit(run):
    done = run("explain", "-", stdin=manifests(Scenario([team("a", 2)], [])))
    assert (done.exit_code, "use audit" in done.stdout) == (0, True)


@pytest.mark.parametrize(("options", "status"), [((), 0), (("--memory", "4096"), 3)])
def test_what_reading_took_does_not_spend_the_default_memory(run, monkeypatch, options, status):
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=5 * 2**30))
    monkeypatch.setattr(resource, "getrusage", lambda _: SimpleNamespace(ru_maxrss=5 * 2**20))
    text = manifests(Scenario([team("a", 2)], [pending("w", "a", 1)]))
    assert run("explain", "-", *options, stdin=text).exit_code == status
