"""`--then` and `--faults` on the command line, and the files of their findings."""

import json
from pathlib import Path

import pytest
from attrs import evolve

import schedcheck
from schedcheck._findings.recording import Recording
from schedcheck._k8s.documents import dump_documents
from schedcheck.kueue import (
    AdmissionCheck,
    ClusterQueue,
    Cohort,
    Edit,
    LocalQueue,
    Scenario,
    WaitForPodsReady,
    Workload,
)
from schedcheck.kueue._api.edits import updated
from schedcheck.kueue._plugin import SCHEDULER
from tests.audit.inputs import written
from tests.changes.scenarios import NEWEST, borrower_leaves, drawn, one_of_two_drained, two_flavors
from tests.data import ROOT

CASES = ROOT / "tests/cases"
UNTAINTED = (CASES / "13688-tainted.yaml", "--then", CASES / "13688-taint-removed.yaml")
IDLE = ("--property", "idle-quota", "--workers", 1)


def ends(scenario):
    sides = (updated(scenario, edits) for edits in ((), scenario.then))
    return [written(name, side) for name, side in zip(("old.yaml", "new.yaml"), sides, strict=True)]


@pytest.mark.parametrize(
    ("release", "status"), [("v0.18.4", 1), ("v0.18.5", 0), ("v0.19.0", 1), ("v0.19.1", 0)]
)
def test_removing_a_taint_wakes_nobody_until_the_fix(run, release, status):
    done = run("check", *UNTAINTED, *IDLE, "--release", release)
    assert done.exit_code == status
    assert ("no-requeue-after-flavor-edit" in done.stdout) == bool(status)
    assert "(update ResourceFlavor/main)" in done.stdout
    assert "can never be admitted" not in done.stderr


def test_a_sticky_head_stays_after_a_failed_write(run):
    path = CASES / "14863-sticky-after-failed-eviction.yaml"
    done = run("check", path, "--faults", 1, "--property", "priority-inversion")
    assert done.exit_code == 1
    assert "sticky-after-failed-write" in done.stdout
    assert "But the write that admits mid fails" in done.stdout
    assert "API calls succeed" not in done.stdout


@pytest.mark.parametrize(
    "command",
    [
        ("check", *UNTAINTED),
        ("check", UNTAINTED[0], "--faults", 1),
        ("hunt", "--changes", "--units", 1, "--workers", 1),
        ("hunt", "--faults", 1, "--units", 1, "--workers", 1),
    ],
)
def test_older_releases_are_refused_by_name(run, command):
    done = run(*command, "--release", "v0.17.8")
    assert done.exit_code == 2
    assert "needs v0.18.0 or later" in done.stderr


def test_coscheduling_has_neither(run):
    done = run("hunt", "--system", "coscheduling", "--faults", 1, "--units", 1, "--workers", 1)
    assert (done.exit_code, "not modelled" in done.stderr) == (2, True)


@pytest.mark.parametrize("kind", ["then", "faults"])
def test_a_finding_is_stored_replayed_and_exported(run, kind):
    old, new = ends(borrower_leaves())
    given = (old, "--then", new)
    if kind == "faults":
        given = (written("old.yaml", two_flavors()), "--faults", 2)
    assert run("check", *given, *IDLE).exit_code == 1
    (path,) = Path("counterexamples").glob("idle-quota-*.json")
    # Earlier releases refuse an option that they do not know, so they cannot misread the file.
    assert json.loads(path.read_text())["options"].keys() >= {kind}
    assert schedcheck.load_counterexample(path).id == path.stem
    assert run("replay", path).exit_code == 0
    assert run("conform", path).exit_code == 0
    page = path.with_suffix(".md").read_text().splitlines()
    (_, *again) = next(each for each in page if each.startswith("schedcheck check")).split()
    again = [path.with_name(each) if each.startswith(path.stem) else each for each in again]
    assert (f"--{kind}" in again, run(*again, "--workers", 1).exit_code) == (True, 1)
    for form in ("html", "markdown", "issue", "itf", "svg", "pytest"):
        assert run("export", path, "--format", form).exit_code == 0
    refused = run("export", path, "--format", "kubectl")
    assert (refused.exit_code, "does not support" in refused.stderr) == (2, True)


def test_prove_refuses_faults(run):
    done = run("prove", UNTAINTED[0], "--set", "faults=1")
    assert (done.exit_code, "prove does not support" in done.stderr) == (2, True)


@pytest.mark.parametrize("seed", range(60, 120, 2))
def test_edits_are_read_back_as_they_were_written(seed):
    scenario, policy = drawn(seed)
    data = {"release": policy.release, "steps": [], "options": SCHEDULER.options(scenario)}
    data = json.loads(json.dumps(data | {"objects": SCHEDULER.write(scenario, policy)}))
    again = Recording.from_json(data, "file").scenario()
    assert list(map(str, again.then)) == list(map(str, scenario.then))
    assert SCHEDULER.options(again)["then"] == data["options"]["then"]
    assert SCHEDULER.write(again, policy) == data["objects"]


def edits_between(old, new):
    for name, objects in (("old.yaml", old), ("new.yaml", new)):
        Path(name).write_text(dump_documents(objects))
    return list(map(str, schedcheck.load("old.yaml", then="new.yaml").then))


def objects(queues, workloads=(), **more):
    return SCHEDULER.write(Scenario(queues, workloads, **more), NEWEST)


A, B = ClusterQueue("a", 1, "org"), ClusterQueue("b", 1, "org")
JOBS = [Workload("one", "a"), Workload("two", "a")]


@pytest.mark.usefixtures("run")
def test_what_the_new_files_leave_out():
    old = objects([A, B], JOBS, cohorts=[Cohort("org", 1)])
    flavor = next(each for each in old if each["kind"] == "ResourceFlavor")
    assert edits_between(old, objects([A])) == ["delete ClusterQueue/b", "delete Cohort/org"]
    assert edits_between(objects([A], JOBS), objects([A], JOBS[:1])) == ["delete Workload/two"]
    labelled = flavor | {"spec": {"nodeLabels": {"pool": "a"}}}
    assert edits_between(old, [labelled]) == ["update ResourceFlavor/default"]


@pytest.mark.usefixtures("run")
def test_a_workload_waits_for_its_new_queue():
    new = objects([A, B], [*JOBS, Workload("three", "b")])
    expected = ["create ClusterQueue/b", "create LocalQueue/default/b"]
    assert edits_between(objects([A], JOBS), new) == expected


@pytest.mark.usefixtures("run")
def test_a_class_gives_its_new_value_to_its_workloads():
    old, new = (objects([A], JOBS, priority_classes={"batch": value}) for value in (0, 5))
    reference = {"group": "kueue.x-k8s.io", "kind": "WorkloadPriorityClass", "name": "batch"}
    old[-1]["spec"]["priorityClassRef"] = reference
    assert edits_between(old, new[:-2]) == ["update Workload/two"]
    assert schedcheck.load("old.yaml", then="new.yaml").then == (
        Edit.update("Workload", "two", priority=5),
    )


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (Scenario([evolve(A, admission_checks=[AdmissionCheck()])], JOBS), "admission checks of"),
        (Scenario([A], [Workload("one", "a", 2)]), "the pod sets of workload"),
    ],
)
def test_a_change_that_is_not_modelled_is_named(run, new, message):
    done = run("check", written("old.yaml", Scenario([A], JOBS)), "--then", written("n.yaml", new))
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_files_that_change_nothing_get_a_warning(run):
    path = written("old.yaml", Scenario([A], JOBS))
    done = run("check", path, "--then", path, *IDLE)
    assert (done.exit_code, "changes nothing" in done.stderr) == (0, True)


def test_too_many_changes_in_one_tree_are_refused(run):
    queues = [ClusterQueue(f"q{n}", 1, "org") for n in range(11)]
    edits = [Edit.update("ClusterQueue", each.name, quotas=2) for each in queues]
    old, new = ends(Scenario(queues, [Workload("job", "q0")], then=edits))
    done = run("check", old, "--then", new, *IDLE)
    assert (done.exit_code, "11 objects change" in done.stderr) == (2, True)


def test_changes_in_other_trees_do_not_count(run):
    queues = [ClusterQueue(f"q{n}", 1) for n in range(11)]
    edits = [Edit.update("ClusterQueue", each.name, quotas=2) for each in queues]
    old, new = ends(Scenario(queues, [Workload("job", "q0")], then=edits))
    assert run("check", old, "--then", new, *IDLE).exit_code == 0


def test_workloads_are_made_up_for_queues_alone(run):
    old, new = ends(borrower_leaves(workloads=()))
    done = run("check", old, "--then", new, *IDLE, "--budget", 8)
    assert (done.exit_code, "no-requeue-after-tree-edit" in done.stdout) == (1, True)


def test_workloads_are_made_up_for_edited_local_queues_and_for_the_others(run):
    old, new = one_of_two_drained()
    done = run("check", old, "--then", new, *IDLE, "--budget", 8)
    assert (done.exit_code, "no-requeue-from-stopped-local-queue" in done.stdout) == (1, True)


@pytest.mark.usefixtures("run")
def test_a_change_of_one_local_queue_of_a_namespace_is_refused_without_workloads_too():
    old = objects([A])
    other = old[-1] | {"metadata": {"name": "other", "namespace": "default"}}
    drained = other | {"spec": other["spec"] | {"stopPolicy": "HoldAndDrain"}}
    with pytest.raises(schedcheck.InputError, match="only some of the LocalQueues"):
        edits_between([*old, other], [*old, drained])


@pytest.mark.parametrize("option", ["--then", "--faults"])
@pytest.mark.parametrize(
    ("what", "timed"),
    [
        (
            "blockAdmission",
            Scenario([A], JOBS, wait_for_pods_ready=WaitForPodsReady(block_admission=True)),
        ),
        ("admission fair sharing", Scenario([evolve(A, local_queues=[LocalQueue("l")])], JOBS)),
    ],
)
def test_what_depends_on_time_is_refused_or_assumed_away(run, option, what, timed):
    old, new = ends(evolve(timed, then=[Edit.update("ClusterQueue", "a", quotas=2)]))
    command = ("check", old, option, new if option == "--then" else 1, *IDLE)
    refusal = f"{what} together with {option} is not modelled"
    done = run(*command)
    assert (done.exit_code, refusal in done.stderr) == (2, True)
    done = run(*command, "--assume")
    assert (done.exit_code, f"{refusal}; " in done.stdout) == (0, True)
