import pytest

from benchmarks import track_record
from schedcheck.kueue._properties.built_in import PROPERTIES
from tests.releases import releases_page

RESULTS = track_record.kept()
FOUND = [fix for fix in track_record.FIXES if RESULTS.get(str(fix.number), {}).get("property")]


def test_every_fix_has_been_hunted():
    missing = [fix.number for fix in track_record.FIXES if str(fix.number) not in RESULTS]
    assert not missing, "run python -m benchmarks.track_record with these numbers"


@pytest.mark.parametrize("fix", FOUND, ids=lambda fix: str(fix.number))
def test_the_scenario_on_record_still_shows_the_bug(fix):
    result = RESULTS[str(fix.number)]
    code = track_record.shown(fix, PROPERTIES[result["property"]], result["scenarios"] - 1)
    assert code == result["code"], f"run python -m benchmarks.track_record {fix.number}"


def test_the_page_is_current():
    assert releases_page.PAGE.read_text() == releases_page.page(), f"run {releases_page.COMMAND}"
