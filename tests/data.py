from pathlib import Path

ROOT = Path(__file__).parent.parent
RECORDINGS = ROOT / "tests" / "recordings"
SCENARIOS = ROOT / "tests" / "scenarios"
