"""Files as they come, and the limits on them."""

import json
import sys
from fractions import Fraction

import pytest
import yaml

import schedcheck
from schedcheck import InputError
from schedcheck._k8s import documents as _documents
from schedcheck._k8s.documents import parse_documents
from schedcheck.kueue import ClusterQueue, Scenario
from tests.manifests.samples import JOB, QUEUE, WORKLOAD, read

CLEAN = Scenario([ClusterQueue("team", 4, "org")])
OBJECTS = list(yaml.safe_load_all(QUEUE))
LIVE = {"uid": "u", "resourceVersion": "7", "managedFields": [{"fieldsV1": {"f:spec": {}}}]}
DUMPED = [
    each | {"metadata": each["metadata"] | LIVE, "status": {"pendingWorkloads": 0}}
    for each in OBJECTS
]
FORMS = {
    "CRLF": QUEUE.replace("\n", "\r\n").encode(),
    "byte-order mark": QUEUE.encode("utf-8-sig"),
    "UTF-16 from PowerShell": QUEUE.encode("utf-16"),
    "empty documents": f"---\n# nothing\n---\n{QUEUE}---\nnull\n---\n".encode(),
    "null spec": QUEUE.replace("{name: default}\n", "{name: default}\nspec:\n").encode(),
    "anchors": QUEUE.replace("[cpu]", "[&r cpu]").replace("name: cpu", "<<: {name: *r}").encode(),
    "v1beta1": QUEUE.replace("v1beta2", "v1beta1").replace("cohortName", "cohort").encode(),
    "JSON in a row": "\n".join(map(json.dumps, OBJECTS)).encode(),
    "JSON List": json.dumps({"apiVersion": "v1", "kind": "List", "items": DUMPED}).encode(),
    "YAML List": yaml.dump({"apiVersion": "v1", "kind": "List", "items": DUMPED}).encode(),
    "unrelated kind": f"{QUEUE}---\n{{apiVersion: v1, kind: Service, spec: 3}}".encode(),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scenario(form, tmp_path):
    (tmp_path / "queues.yaml").write_bytes(FORMS[form])
    (tmp_path / "kustomization.yaml").write_text("resources: [queues.yaml]\n")
    (tmp_path / "README.md").write_text("# Queues")
    assert schedcheck.load(tmp_path) == CLEAN


@pytest.mark.parametrize(
    ("spelling", "amount"),
    [
        *[(four, 4) for four in ("4", "'4'", "4.0", "4000m", "+4", "0.004k", "4e0", "'40E-1'")],
        (".5", Fraction(1, 2)),
        ("500000u", Fraction(1, 2)),
        ("1.5Ki", 1536),
        ("0.001E", 10**15),
        ("1e3", 1000),
        ("100n", Fraction(1, 1000)),
    ],
)
def test_every_spelling_of_a_quantity(spelling, amount):
    scenario = read(QUEUE.replace("Quota: 4", f"Quota: {spelling}")).scenario
    assert scenario.queues[0].quotas[0].nominal == amount


def test_the_later_of_two_dumps_of_one_object_counts():
    older = json.dumps(DUMPED[0]).replace('"7"', '"6"').replace('Quota": 4', 'Quota": 9')
    reading = read("\n".join([*map(json.dumps, DUMPED), older]))
    assert reading.scenario == CLEAN
    assert reading.warnings == (
        "in.yaml:4: ClusterQueue team: skipped, because in.yaml:1 is a later dump of it",
    )


def bomb():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, 12)]
    return "\n".join(["l0: &l0 x", *levels])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (bomb(), "aliases expand to more than 1,000,000 values"),
        ("a: &a [*a]", "does not follow a complete anchor"),
        ("[" * 100_000, "nested more than 100 deep"),
        ('{"a":' * 200 + "1" + "}" * 200, "nested more than 100 deep"),
        ("a: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
        (QUEUE.replace("---\n", ""), "appears twice; is a --- line missing?"),
        (QUEUE.replace("  name: team", "\tname: team"), "there is a tab here"),
        (f"```yaml\n{QUEUE}```", "remove the Markdown fence"),
        (QUEUE.replace("name: team", "name: {{ .name }}", 1), "{{ .name }} is a placeholder"),
        (QUEUE.replace("Quota: 4", "Quota: ${cpus}"), "${cpus} is a placeholder"),
        ("just words", "expected a Kubernetes object"),
    ],
    ids=range(11),
)
def test_text_that_cannot_be_read_names_the_file_and_the_cause(text, cause):
    with pytest.raises(InputError, match=r"^in\.yaml:\d+: ") as error:
        read(text)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"#" * 101, "larger than"), (b"", "empty"), (b"a: \xe9\n", "not UTF-8")]
)
def test_a_file_that_is_too_large_empty_or_not_text(data, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(_documents, "MAX_FILE_BYTES", 100)
    (tmp_path / "a.yaml").write_bytes(data)
    with pytest.raises(InputError, match=rf"a\.yaml(:1)?: {cause}"):
        schedcheck.load(tmp_path / "a.yaml")


def test_ten_times_the_input_takes_about_ten_times_the_calls():
    def calls(copies):
        text = "---\n".join(
            (QUEUE + WORKLOAD)
            .replace("team", f"team{n}")
            .replace("default", f"f{n}")
            .replace(": ns", f": ns{n}")
            for n in range(copies)
        )
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            assert len(read(text).scenario.workloads) == copies
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(100) < 11 * calls(10)


@pytest.mark.parametrize("merge", ["<<: {a: 2}", "<<: [{b: 1}, {a: 2}]", "<<: {<<: {a: 2}}"])
def test_a_merge_key_that_tools_read_differently_is_refused(merge):
    assert parse_documents(f"{merge}\na: 1", "in")[0].content["a"] == 1
    with pytest.raises(InputError, match=r"in:2: << also sets 'a'.*put << first"):
        parse_documents(f"a: 1\n{merge}", "in")


def test_of_two_merges_the_later_key_and_the_earlier_item_count_as_for_kubectl():
    (found,) = parse_documents("c: 0\n<<: {a: 1}\n<<: [{a: 2, b: 2}, {b: 3}]", "in")
    assert found.content == {"a": 2, "b": 2, "c": 0}


def test_skipped_templates_are_named(run, tmp_path):
    folder = tmp_path / "manifests"
    folder.mkdir()
    for name in ("queue.yaml", "more.yaml.j2", "README.md"):
        (folder / name).write_text(QUEUE + JOB)
    done = run("check", str(folder), "--property", "quota-limits")
    assert done.exit_code == 0
    assert "more.yaml.j2: skipped, because it looks like a template" in done.stderr
    assert "README" not in done.stderr
