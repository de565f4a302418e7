from functools import cache

import schedcheck
from schedcheck.kueue import ClusterQueue, Scenario, Workload
from tests.data import ROOT

STORED = ROOT / "tests" / "stored" / "v1"
LOOP = STORED / "loop.json"
INVERSION = STORED / "step.json"
RETRIES = STORED / "options.json"
DERIVED = STORED / "derived-policy.json"
OWN = STORED / "own-property.json"
COSCHEDULING = STORED / "coscheduling.json"

HOSTILE = (
    "<img/src=x/onerror=alert(1)>",
    "</script></title>\"'&amp;{{7*7}}",
    "../../[a](b)|`c`*d*_e_~~f~~$g$;%%\\",
    "$(id)www.example.org#1```",
)


@cache
def hostile(policy="v0.14.0", checked="preemption-loop"):
    """The blocked-head loop, with a hostile name for everything."""
    a, b, c, d = HOSTILE
    scenario = Scenario(
        [ClusterQueue(a, 1, d, reclaim_within_cohort="Any"), ClusterQueue(c, 0, d)],
        [Workload(a, c, 1), Workload(b, a, 2), Workload(c, a, 1)],
    )
    return schedcheck.check(scenario, policy, checked).counterexamples[0]
