from pathlib import Path

ROOT = Path(__file__).parent.parent
RECORDINGS = ROOT / "tests" / "recordings"
COSCHEDULING_RECORDINGS = sorted(RECORDINGS.glob("coscheduling-*.gz"))
KUEUE_RECORDINGS = sorted(set(RECORDINGS.glob("*.gz")) - set(COSCHEDULING_RECORDINGS))
SCENARIOS = ROOT / "tests" / "scenarios"
