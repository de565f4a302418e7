"""Naming a release and its gates, on the command line and in Python."""

import json
from pathlib import Path

import pytest

from schedcheck import InputError, PolicyError, check, load
from schedcheck.kueue import RELEASES
from tests.data import ROOT, SCENARIOS
from tests.manifests.samples import QUEUE, WORKLOAD, configuration, document

CASES = ROOT / "tests" / "cases"
PUT_BACK = SCENARIOS / "put-back-loop.yaml"
STORED = ROOT / "tests/stored/v1/loop.json"
LOOP = ("--property", "preemption-loop")
GATE = "PrioritizePreemptorWorkloads"


def manager(image):
    pod = {"spec": {"containers": [{"name": "manager", "image": image}]}}
    return document("apps/v1", "Deployment", "kueue-controller-manager", spec={"template": pod})


def plain(**content):
    return f"\n---\n{json.dumps(content)}\n"


def flux(version, **spec):
    chart = {"spec": {"chart": "kueue", "version": version}}
    return document("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec={"chart": chart} | spec)


def tagged(tag, **image):
    return {"controllerManager": {"manager": {"image": {"tag": tag} | image}}}


@pytest.fixture
def checked(run):
    def result(text, *args):
        Path("in.yaml").write_text(QUEUE + WORKLOAD + text)
        done = run("check", "in.yaml", *LOOP, *args, "--json")
        return done.stderr, done.stdout and json.loads(done.stdout)["results"][0]

    return result


@pytest.mark.parametrize(
    ("status", "file", "name", "release"),
    [
        (1, "6577-share-rounds-to-zero", "unreclaimed-quota", "v0.12.3"),
        (0, "6577-share-rounds-to-zero", "unreclaimed-quota", "v0.12.10"),
        (1, "12449-label-of-another-flavor", "idle-quota", "v0.17.1"),
        (0, "12449-label-of-another-flavor", "idle-quota", "v0.17"),
        (1, "selector-v014", "priority-inversion", "v0.14.1"),
        (0, "selector-v014", "priority-inversion", "0.15"),
    ],
)
def test_a_verdict_is_that_of_the_release(run, status, file, name, release):
    done = run("check", CASES / f"{file}.yaml", "--property", name, "--release", release)
    assert done.exit_code == status


@pytest.mark.parametrize(
    ("text", "release"),
    [
        (manager("registry.k8s.io/kueue/kueue:v0.17.1"), "v0.17.1"),
        (manager("mirror:5000/kueue:v0.16.2@sha256:abc"), "v0.16.2"),
        (manager("registry.k8s.io/kueue/kueue:release-0.16"), "v0.16.9"),
        (manager("kueue:v0.16.1") + flux("0.15.0"), "v0.16.1"),
        (flux("0.15.3"), "v0.15.3"),
        (flux("0.15.x"), "v0.15.8"),
        (flux("0.15.3", values=tagged("v0.15.4")), "v0.15.4"),
        (plain(**tagged("v0.18.0", repository="registry.k8s.io/kueue/kueue")), "v0.18.0"),
        (
            plain(
                apiVersion="v2", name="ml", dependencies=[{"name": "kueue", "version": "0.13.2"}]
            ),
            "v0.13.2",
        ),
        (
            plain(
                kind="Kustomization",
                resources=[
                    "https://github.com/kubernetes-sigs/kueue/releases/download/v0.14.2/manifests.yaml"
                ],
            ),
            "v0.14.2",
        ),
        (
            document(
                "argoproj.io/v1alpha1",
                "Application",
                spec={"source": {"chart": "kueue", "targetRevision": "0.12.4"}},
            ),
            "v0.12.4",
        ),
    ],
    ids=lambda value: value if value[0] == "v" else "",
)
def test_the_input_names_the_release(checked, text, release):
    warnings, result = checked(text)
    assert result["release"] == release
    assert result["assumptions"][0].startswith(f"Kueue {release} is installed, as ")
    assert "skipped" not in warnings


@pytest.mark.parametrize(
    "text",
    [
        manager("registry.k8s.io/kueue/kueueviz-backend:v0.12.1"),
        plain(**tagged("v0.12.1")),
        plain(kind="Widget", spec=3, resources={"a": 1}, images=[7], dependencies="kueue"),
    ],
)
def test_other_versions_are_not_kueues(checked, text):
    assert checked(text)[1]["release"] == "v0.19.2"


def test_the_option_wins_over_the_input_with_a_warning(checked):
    warnings, result = checked(manager("kueue:v0.20.1"), "--release", "v0.18")
    assert result["release"] == "v0.18.6"
    assert "names Kueue v0.20.1, but v0.18.6 is checked" in warnings


def test_an_image_that_names_no_release_gets_a_warning(checked):
    assert "names no release of Kueue; pass --release" in checked(manager("kueue:main"))[0]


def test_two_versions_are_an_error(checked):
    errors, result = checked(flux("0.15.3") + flux("0.16.0"))
    assert (result, "choose one with --release" in errors) == ("", True)


@pytest.mark.parametrize(
    ("tag", "nearest"), [("v0.20.1", "v0.19.2"), ("v0.17.9", "v0.17.8"), ("v1.0", "v0.19.2")]
)
def test_a_newer_tag_is_checked_only_on_an_assumption(checked, tag, nearest):
    for text, option in ((manager(f"kueue:{tag}"), ()), ("", ("--release", tag))):
        errors, result = checked(text, *option)
        assert (result, f"the nearest is {nearest}" in errors) == ("", True)
        result = checked(text, *option, "--assume")[1]
        assert result["release"] == nearest
        assert f"Kueue {tag}, which is not modelled, behaves as {nearest}" in result["assumptions"]


COMMANDS = [
    ("check", PUT_BACK, "--property", "reservation-order"),
    ("audit", "in.yaml"),
    ("explain", "in.yaml"),
    ("hunt", "--units", 1, "--states", 5, "--workers", 1, "--property", "quota-limits"),
    ("prove", "in.yaml", *LOOP),
    ("prove", "--shapes", 1, "--workers", 1, *LOOP),
    ("compare", "in.yaml", *LOOP),
    ("replay", STORED),
    ("conform", STORED),
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_every_command_chooses_alike(run, command):
    Path("in.yaml").write_text(QUEUE + WORKLOAD)
    newer = (*command, "--release", "v0.20")
    assert "the nearest is v0.19.2" in run(*newer).stderr
    assert "v0.20, which is not modelled, behaves as" in run(*newer, "--assume", "--json").stdout
    done = run(*command, "--release", "v0.17", "--gate", f"{GATE}=true")
    assert (done.exit_code, f"{GATE} is not modelled for Kueue v0.17.8" in done.stderr) == (2, True)


def test_an_audit_says_what_it_assumed_of_its_baseline(run):
    Path("in.yaml").write_text(QUEUE)
    done = run("audit", "in.yaml", "--baseline-release", "v0.17.9", "--assume", "--json")
    assert "in the baseline, Kueue v0.17.9, which is not modelled, behaves as" in done.stdout


def test_a_gate_wins_over_the_configuration(run, checked):
    assert run("check", PUT_BACK, *LOOP).exit_code == 1
    assert run("check", PUT_BACK, *LOOP, "--gate", f"{GATE}=true").exit_code == 0
    assert run("check", PUT_BACK, *LOOP, "--release", f"v0.19+{GATE}=true").exit_code == 0
    refused = configuration("featureGates: {LendingLimit: false}")
    assert checked(refused)[1] == ""
    assert checked(refused, "--gate", "LendingLimit=true")[1]["verdict"] == "holds"


@pytest.mark.parametrize(
    ("gates", "message"),
    [
        ([GATE], "write NAME=true or NAME=false"),
        (["PrioritizePreemptors=true"], f"did you mean {GATE}?"),
        ([f"{GATE}=true", f"{GATE}=false"], "both to true and to false"),
    ],
)
def test_bad_gates(checked, gates, message):
    assert message in checked("", *(word for gate in gates for word in ("--gate", gate)))[0]


def test_a_finding_of_a_hunt_keeps_its_gate(run):
    gate = "--gate", "PrioritySortingWithinCohort=false"
    done = run("hunt", *LOOP, *gate, "--units", 1, "--workers", 1, "--states", 300, "--json")
    path = json.loads(done.stdout)["results"][0]["counterexamples"][0]
    stored = json.loads(Path(path).read_text())
    assert stored["objects"][0]["featureGates"] == {"PrioritySortingWithinCohort": False}
    assert "policy" not in stored
    assert run("replay", path).exit_code == 0
    assert "--policy" not in Path(path).with_suffix(".md").read_text()


def test_gates_in_python():
    scenario, name = load(PUT_BACK), "preemption-loop"
    favouring = RELEASES["v0.19.2"].derive("favouring", gates={GATE: True})
    result = check(scenario.replace(gates={GATE: False}), favouring, name)
    assert (result.verdict, f"the feature gate {GATE} is on" in result.assumptions) == (
        "holds",
        True,
    )
    assert check(scenario, favouring.derive("again"), name).verdict == "holds"
    assert check(scenario, f"v0.19+{GATE}=true", name).verdict == "holds"
    assert check(load(PUT_BACK, gates={GATE: True}), "v0.19", name).verdict == "holds"
    with pytest.raises(PolicyError, match=r"is not modelled for Kueue v0\.17\.8"):
        RELEASES["v0.17.8"].derive("early", gates={GATE: True})
    with pytest.raises(InputError, match=r"the nearest is v0\.19\.2"):
        check(scenario, "v0.20.0", name)
