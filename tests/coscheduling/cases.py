"""Scenarios, and ways to run them, that the tests share."""

from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck._search.system import Trace
from schedcheck.coscheduling import Node, Pod, PodGroup, Scenario, Timers
from schedcheck.coscheduling._plugin import SCHEDULER
from schedcheck.plugin._registry import policy_named

SAMPLE_TIMERS = Timers(permit_wait=10, denied=3)


def crowd(count, **settings):
    """Old pods that fit nowhere, and a newer one that fits."""
    pods = [*(Pod(f"old-{n}", 2) for n in range(count)), Pod("new", 1)]
    return Scenario([Node("n", 1)], pods, **({"arrivals": "together"} | settings))


def gang(size, room, *others, quorum=None, min_resources=(), **settings):
    pods = [*(Pod(name, 1, "g") for name in "abcdefghijkl"[:size]), *others]
    groups = [PodGroup("g", quorum or size, min_resources=min_resources)]
    return Scenario([Node("n", room)], pods, groups, **({"timers": SAMPLE_TIMERS} | settings))


def examine(scenario, policy, name="starvation", states=30_000):
    examiner = Examiner(scenario, policy_named(SCHEDULER, policy))
    return examiner.examine(SCHEDULER.properties[name], Budget(states=states))


def findings(scenario, policy, name="starvation"):
    found = examine(scenario, policy, name)
    assert found.gap is None
    return set(found.witnesses)


class Run:
    """Events, given with commas between. At a tie it takes the first outcome."""

    def __init__(self, scenario, policy, events=""):
        self.model = SCHEDULER.replaying(scenario, policy_named(SCHEDULER, policy))
        self.states, self.moves = [self.model.initial], []
        self.do(events)

    def do(self, events):
        for event in filter(None, events.split(", ")):
            moves = [pair for pair in self.model.moves(self.states[-1]) if pair[0].event == event]
            assert moves, f"{event} is not among {self.enabled}"
            self.moves.append(moves[0][0])
            self.states.append(moves[0][1])
        return self.model.statuses(self.states[-1])

    @property
    def enabled(self):
        return {move.event for move, _ in self.model.moves(self.states[-1])}

    @property
    def story(self):
        return SCHEDULER.tell(self.model, Trace(tuple(self.states), tuple(self.moves)))
