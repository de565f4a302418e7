import csv

import pytest

import schedcheck
from schedcheck._findings.examine import Examiner
from schedcheck.kueue import RELEASES
from schedcheck.kueue._properties.built_in import PROPERTIES
from tests.data import SCENARIOS

ROWS = list(csv.DictReader((SCENARIOS / "expected.tsv").read_text().splitlines(), delimiter="\t"))

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    "row", ROWS, ids=lambda row: "{scenario}-{release}-{property}".format_map(row)
)
def test_reported_bugs_get_the_expected_verdict(row):
    scenario = schedcheck.load(SCENARIOS / f"{row['scenario']}.yaml")
    found = Examiner(scenario, RELEASES[row["release"]]).examine(PROPERTIES[row["property"]])
    assert (found.gap, "violated" if found.witnesses else "holds") == (None, row["verdict"])


def test_shrinking_the_inversion_keeps_its_cause():
    scenario = schedcheck.load(SCENARIOS / "sticky-head-inversion.yaml")
    (found,) = schedcheck.check(scenario, "v0.14.1", "priority-inversion").counterexamples
    assert (len(scenario.workloads), len(found.scenario.workloads)) == (4, 3)
    assert (len(found.scenario.queues), len(found.events), found.minimal) == (1, 7, True)
    assert "sticky head" in found.cause
    assert found.occurs_under("v0.14.1")
    assert not found.occurs_under("v0.14.0")


def test_a_fixed_loop_does_not_occur_although_its_steps_can_be_taken_once():
    scenario = schedcheck.load(SCENARIOS / "blocked-head-reclaim-loop.yaml")
    (found,) = schedcheck.check(scenario, "v0.14.0", "preemption-loop").counterexamples
    assert (found.kind, found.loop_start, len(found.events)) == ("inescapable", 3, 6)
    assert not found.occurs_under("v0.14.1")
