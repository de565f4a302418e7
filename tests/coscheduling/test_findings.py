"""The properties, the reductions, the estimate, and what the stories say."""

from itertools import product
from random import Random

import pytest
from attrs import evolve

from properties import coscheduling_proposals as proposals
from schedcheck import check, load_counterexample
from schedcheck._reports.store import save
from schedcheck._search.budget import Budget
from schedcheck._search.cycles import fair_components
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck._search.system import Trace
from schedcheck.coscheduling import RELEASES, Node, Pod, PodGroup, Scenario, Timers, eventually
from schedcheck.coscheduling._explain import causes
from schedcheck.coscheduling._explain.estimate import pods_to_starve
from schedcheck.coscheduling._plugin import SCHEDULER
from schedcheck.plugin import Finding
from schedcheck.plugin._property import cause_coded
from tests.coscheduling.cases import Run, crowd, examine, findings, gang

BUSY = {"attempt": 15, "events": "steady", "arrivals": "together"}
QUIET = {"events": "none", "arrivals": "together"}
TRIED, BOUND = causes.NEVER_TRIED, causes.NEVER_BOUND
HALF_FITS = gang(3, 1, Pod("new"), **QUIET)
MISFIT = evolve(gang(2, 1, quorum=1, **QUIET), pods=[Pod("a", 2, "g"), Pod("b", 1, "g")])
INTERRUPTED = Scenario(
    [Node("n", 2)],
    [Pod("a", 1, "g"), Pod("b", 1, "g"), Pod("x", 3, priority=1), Pod("y", 3, priority=1)],
    [PodGroup("g", 2)],
    timers=Timers(permit_wait=20, initial_backoff=20, max_backoff=20),
    **BUSY,
)


@pytest.mark.parametrize(
    ("scenario", "release", "expected"),
    [
        (crowd(2, **BUSY), "v0.34.7", {(TRIED, causes.PLAIN_AHEAD.code)}),
        (crowd(1, **BUSY), "v0.34.7", set()),
        (crowd(2), "v0.34.7", set()),
        (crowd(4, **BUSY), "default", set()),
        (gang(3, 3, events="none"), "v0.19.8", {(BOUND, causes.IN_TURN.code)}),
        (gang(3, 3, events="none", timers=Timers()), "v0.19.8", set()),
        (gang(3, 3, **QUIET), "v0.19.8", set()),
        (gang(2, 2, **BUSY), "v0.34.7", {(BOUND, causes.TOO_LARGE.code)}),
        (INTERRUPTED, "v0.33.5", {(BOUND, causes.TOO_SLOW.code)}),
        (HALF_FITS, "v0.22.6", set()),
        (evolve(HALF_FITS, timers=Timers(group_backoff=5)), "v0.33.5", set()),
        (MISFIT, "v0.22.6", {(BOUND, causes.MISFIT.code)}),
    ],
)
def test_starvation(scenario, release, expected):
    assert findings(scenario, release) == expected


@pytest.mark.parametrize("release", ["v0.30.12", "v0.33.5", "v0.34.7"])
def test_a_group_that_only_partly_fits_is_a_race_and_so_undecided(release):
    """The real scheduler loses the race within a few attempts, and binds the newer pod."""
    result = check(HALF_FITS, release, "starvation")
    assert (result.verdict, result.counterexamples) == ("undecided", ())
    assert "new waits while the pods of a group that only partly fits" in str(result)
    assert check(HALF_FITS, release, "queue-order").verdict != "undecided"


def test_that_race_leaves_a_property_of_ones_own_undecided_too():
    runs = eventually("runs", lambda pod: not pod.could_bind)
    assert check(HALF_FITS, "v0.33.5", runs).verdict == "undecided"


def test_the_reported_run_of_a_group_scaled_from_two_to_three_is_a_loop():
    run = Run(gang(3, 3, events="none"), "v0.19.8", "create a, create b, try a, try b, wait 30s")
    run.do("create c, try c, wait 10s, timeout g, wait 50s, flush")
    start = run.states[-1]
    run.do("try a, try b, wait 10s, timeout g, wait 20s, flush")
    run.do("try c, wait 10s, timeout g, wait 50s, flush")
    assert run.states[-1] == start


def test_waiting_behind_higher_priority_is_by_design():
    scenario = crowd(2, **BUSY)
    pods = [evolve(pod, priority=int(pod.name != "new")) for pod in scenario.pods]
    assert findings(evolve(scenario, pods=pods), "v0.34.7") == set()


def test_a_group_that_can_never_fit_does_not_starve():
    assert examine(gang(2, 1, **QUIET), "v0.34.7").vacuous == "no pod could ever be bound"


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("v0.33.5", set()),
        ("default", set()),
        ("v0.34.7", {(causes.WRONG_POP, causes.STALE_KEY.code)}),
        (proposals.last_attempt, {(causes.WRONG_POP, causes.STALE_KEY.code)}),
        (proposals.last_attempt_repaired, set()),
    ],
)
def test_queue_order(policy, expected):
    assert findings(gang(2, 0, Pod("new"), **BUSY), policy, "queue-order") == expected


@pytest.mark.parametrize(
    ("less", "flaw"),
    [
        (lambda a, b: a.name <= b.name, "old-0 sorts before itself"),
        (lambda a, b: a.name != b.name, "old-0 and old-1 each sort before the other"),
        (lambda a, b: a.name[-1] + b.name[-1] == "0w", "old-0 sorts before new, yet old-1"),
    ],
)
def test_comparators_that_are_no_strict_weak_order(less, flaw):
    policy = RELEASES["v0.34.7"].derive("flawed", less=less)
    found = examine(crowd(2, **BUSY), policy, "queue-order")
    witness = found.witnesses[causes.NOT_AN_ORDER, causes.BAD_COMPARATOR.code]
    finding = Finding(
        "queue-order", witness.fault.kind, causes.BAD_COMPARATOR, witness.fault.subjects
    )
    assert flaw in SCHEDULER.tell(found.model, witness.trace, finding).headline


@pytest.mark.parametrize("policy", [*RELEASES.values(), proposals.last_attempt_repaired])
def test_reductions_change_no_verdict(policy):
    compared = 0
    for seed in range(20):
        scenario, kinds = SCHEDULER.draw(Random(seed), policy, "queue-order"), []
        for reduced in (False, True):
            model = SCHEDULER.model(scenario, policy, reduced=reduced)
            if (graph := explore(model, Budget(states=500))).gap:
                break
            goals = SCHEDULER.properties["starvation"].plan(model).goals
            kinds.append({witness.fault.kind for witness in find(graph, goals)})
        else:
            assert kinds[0] == kinds[1], scenario
            compared += 1
    assert compared > 12


def starves(count, release, **settings):
    model = SCHEDULER.model(crowd(count, **settings), RELEASES[release])
    graph = explore(model)
    goals = SCHEDULER.properties["starvation"].plan(model).goals
    return any(any(fair_components(graph, goal.cycle)) for goal in goals)


STEADY_GRID = [
    ("steady", attempt, backoff)
    for attempt, backoff in product((3, 5, 6, 10, 15), (5, 10, 20, 30))
    if backoff <= 5 * attempt
]


@pytest.mark.parametrize("release", ["v0.19.8", "v0.34.7"])
def test_the_estimate_is_exact_on_a_grid_with_events(release):
    for events, attempt, backoff in [*STEADY_GRID, *product(["any"], (10, 15), (10, 20))]:
        timers = Timers(max_backoff=backoff, max_unschedulable=30)
        settings = {"attempt": attempt, "events": events, "timers": timers}
        count = pods_to_starve(RELEASES[release], timers, attempt, events=True)
        assert starves(count, release, **settings), settings
        assert not starves(count - 1, release, **settings), settings


@pytest.mark.parametrize("release", ["v0.19.8", "v0.34.7"])
def test_the_estimate_is_at_most_one_too_high_on_a_grid_without_events(release):
    for attempt, stay in [(10, 30), *product((15, 30), (30, 45, 60))]:
        timers = Timers(initial_backoff=10, max_unschedulable=stay)
        settings = {"attempt": attempt, "events": "none", "timers": timers}
        count = pods_to_starve(RELEASES[release], timers, attempt, events=False)
        assert starves(count, release, **settings), settings
        assert not starves(count - 2, release, **settings), settings


def notes(scenario, release):
    found = examine(scenario, release)
    ((kind, cause), witness), *_ = found.witnesses.items()
    finding = Finding(
        "starvation",
        kind,
        cause_coded(SCHEDULER.properties["starvation"], cause),
        witness.fault.subjects,
    )
    return " ".join(SCHEDULER.tell(found.model, witness.trace, finding).notes)


@pytest.mark.parametrize(("release", "quiet"), [("v0.19.8", "1,800"), ("v0.34.7", "6,600")])
def test_a_story_gives_real_terms_as_an_estimate(release, quiet):
    text = notes(crowd(2, **BUSY), release)
    assert "(an estimate)" in text
    assert "At 50 ms an attempt and 10 s of backoff, it takes about 200 pending pods" in text
    assert f"about {quiet} with no events" in text


@pytest.mark.parametrize(
    ("scenario", "things"),
    [
        (crowd(2, **BUSY), None),
        (crowd(2, attempt=10, events="steady"), "the end of a backoff and the end of the attempt"),
        (gang(2, 2, events="none"), None),
        (gang(2, 2, events="none", timers=Timers(denied=3)), "the flush and the timeout of g"),
    ],
)
def test_a_story_says_when_events_must_coincide(scenario, things):
    text = notes(scenario, "v0.19.8")
    assert ("coincide exactly" in text) == bool(things)
    assert not things or f"{things} fall at the same instant" in text


@pytest.mark.parametrize(("tick", "warned"), [(10, True), (1, False)])
def test_a_story_says_when_a_backoff_was_rounded(tick, warned):
    run = Run(crowd(1, tick=tick), "v0.19.8", "create-all, try old-0, try new, pod-deleted")
    run.do(f"wait {tick}s")
    assert any("backoff is rounded up" in note for note in run.story.notes) == warned


@pytest.mark.parametrize(("popped", "warned"), [("old-1", False), ("old-0", True)])
def test_a_story_says_when_rounding_changes_the_order_of_backoffq(popped, warned):
    run = Run(crowd(2, arrivals="any"), "v0.34.7", "create old-0, try old-0, pod-deleted")
    run.do(f"try old-0, create old-1, try old-1, pod-deleted, try {popped}")
    assert ("ahead of one whose backoff is shorter" in " ".join(run.story.notes)) == warned


def test_a_story_tells_each_step_and_the_room_in_use():
    story = Run(
        gang(2, 2), "v0.19.8", "create a, try a, create b, try b, wait 10s, timeout g"
    ).story
    assert [scene.sentence for scene in story.scenes[2::2]] == [
        "At 0 s: The scheduler pops a. PreFilter refuses it: g needs 2 pods, and has only 1. "
        "a goes to the unschedulable pool.",
        "At 0 s: The scheduler pops b. It reserves room on n and waits at Permit, where its group "
        "has 1 of the 2 pods that it needs.",
        "At 10 s: After 10 s at Permit, g is still short of its quorum, so b loses its room. "
        "PreFilter will refuse g for 3 s. b goes to the unschedulable pool.",
    ]
    assert [scene.holders[0].gauges[0].text for scene in story.scenes[2::2]] == [
        "0/2",
        "1/2",
        "0/2",
    ]


def test_a_counterexample_is_shrunk_stored_and_read_back(tmp_path):
    (found,) = check(crowd(4, attempt=5, events="steady"), "v0.33.5", "starvation").counterexamples
    assert (len(found.scenario.pods), len(found.events)) == (3, 4)
    assert load_counterexample(save(found, tmp_path)) == found
    assert found.occurs_under("v0.34.7")
    assert not found.occurs_under("default")


def test_renaming_keeps_the_order_of_siblings():
    scenario = evolve(gang(2, 2), pods=[Pod("z", 1, "g"), Pod("a", 2, "g"), Pod("unused")])
    run = Run(scenario, "v0.34.7", "create z, create a")
    tidied = SCHEDULER.tidy(scenario, Trace(tuple(run.states)), rename=True)
    assert tidied.pods == (Pod("a-2", 1, "gang-a"), Pod("a-1", 2, "gang-a"))
