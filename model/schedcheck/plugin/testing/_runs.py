"""Checks of a plugin's models, of its properties, and of how it tells a run."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from attrs import evolve

from schedcheck._search.cycles import strongly_connected
from schedcheck._search.goals import Witness, find
from schedcheck._search.graph import Graph
from schedcheck._search.system import Monitored, Trace
from schedcheck.plugin._property import Cause, Finding, Property, Severity, signature_of
from schedcheck.plugin._scheduler import Model, Scheduler
from schedcheck.plugin.testing._cases import Case, Nonconformance, require, without_covering

_CODE = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_STATES_ASKED_AGAIN = 50


def check_causes(scheduler: Scheduler) -> None:
    """Files and claims name a cause by its code alone."""
    meanings: dict[str, Cause] = {}
    for checked in scheduler.properties.values():
        codes = [cause.code for cause in checked.causes]
        for cause in checked.causes:
            code = cause.code
            require(_CODE.fullmatch(code), f"write the code {code!r} in lower case with hyphens")
            require(codes.count(code) == 1, f"{checked.name} lists the code {code} twice")
            require(meanings.setdefault(code, cause) == cause, f"two causes have the code {code}")
            require(cause.sentence or cause.kind is not None, f"give {code} a sentence or a kind")
            severities = get_args(Severity)
            require(cause.severity in severities, f"give {code} a severity among {severities}")


def _check_moves(case: Case) -> None:
    """Traces are rebuilt by asking for moves again, of the same model or of a new one."""
    for reduced in (False, True):
        model, other = case.model(reduced=reduced), case.model(reduced=reduced)
        require(
            (model.scenario, model.policy) == (case.scenario, case.policy),
            "a model must keep its `scenario` and `policy` as they were given",
        )
        try:
            hash(model.initial)
        except TypeError as error:
            raise Nonconformance(f"a state must be hashable; freeze it ({error})") from None
        graph = case.explore(without_covering(model))
        for node in range(min(graph.expanded, _STATES_ASKED_AGAIN)):
            state = graph.states[node]
            first = [(graph.moves[e], graph.states[graph.targets[e]]) for e in graph.edges(node)]
            require(
                node in graph.unexpanded or first == model.moves(state) == other.moves(state),
                f"`moves` must give the same moves in the same order every time, for {state}",
            )
        _check_once(graph)


def _check_once(graph: Graph[Any, Any]) -> None:
    """The search for cycles skips these moves, so it would miss a loop through one."""
    successors = {n: [graph.targets[e] for e in graph.edges(n)] for n in range(len(graph.states))}
    for component in map(set, strongly_connected(successors)):
        for edge in (edge for node in component for edge in graph.edges(node)):
            move = graph.moves[edge]
            require(
                not (move.once and graph.targets[edge] in component),
                f"the move {move.event!r} lies on a cycle, so it must not be marked `once`",
            )


def _check_run(case: Case) -> None:
    """A run is stored as its events and `changes`, and is replayed from those."""
    scheduler, model, run = case.scheduler, case.full_model, case.run
    replaying = scheduler.replaying(case.scenario, case.policy)
    reached = {replaying.initial}
    for before, move, after in run.steps():
        changes = model.changes(before, move, after)
        require(
            isinstance(changes, dict)
            and all(isinstance(each, str) for each in (*changes, *changes.values())),
            f"`changes` must map names to statuses, all of them text, not {changes!r}",
        )
        reached = {
            successor
            for state in reached
            for each, successor in replaying.moves(state)
            if each.event == move.event and replaying.changes(state, each, successor) == changes
        }
        require(reached, f"the model from `replaying` cannot follow a run through {move.event!r}")
    _check_story(case, model, run, None)
    features = scheduler.exercised(model, run.steps())
    require(all(isinstance(each, str) for each in features), "`exercised` must give names")


def _check_story(case: Case, model: Model, run: Trace[Any, Any], finding: Finding | None) -> None:
    story = case.scheduler.tell(model, run, finding)
    require(
        [scene.event for scene in story.scenes] == ["", *(move.event for move in run.moves)],
        "`tell` must give a scene for the start, and then one with the event of each move",
    )
    require(story.headline or not finding, "`tell` must give a finding a headline")
    require(story.loop_start == run.loop_start, "`tell` must keep the trace's `loop_start`")
    require(
        all(scene.statuses.keys() == story.scenes[0].statuses.keys() for scene in story.scenes),
        "`tell` must give the statuses of the same names in every scene",
    )


def _check_properties(drawn: Case) -> None:
    """A reduction that hides a violation gives a false `holds`."""
    case = drawn.small
    # Even a model that is not `reduced` is searched with its `covering`, if it has one.
    models = {each: case.model(reduced=each) for each in (False, True)}
    graphs = {each: case.explore(model) for each, model in models.items()}
    for checked in case.scheduler.properties.values():
        full, full_gap = _violations(case, checked, case.full_model, case.full_graph)
        model, graph = models[checked.reducible], graphs[checked.reducible]
        reduced, reduced_gap = _violations(case, checked, model, graph)
        require(
            (reduced_gap or full <= reduced) and (full_gap or reduced <= full),
            f"reductions must not change a verdict, but {checked.name} finds {sorted(full)} "
            f"without them and {sorted(reduced)} with them, in\n{case.scenario}",
        )


def _violations(
    case: Case, checked: Property, model: Model, graph: Graph[Any, Any]
) -> tuple[set[str], str | None]:
    """The kinds of violation in the model's graph, and why there may be more."""
    plan = checked.plan(model)
    if plan.system is not model:
        full = model is case.full_model
        graph = case.explore(without_covering(plan.system) if full else plan.system)
    monitored = isinstance(plan.system, Monitored)
    witnesses = [_unmonitored(each) if monitored else each for each in find(graph, plan.goals)]
    for finding, witness in _findings(checked, model, witnesses):
        if model is case.full_model:
            _check_story(case, model, witness.trace, finding)
            for rename in (False, True):
                tidied = case.scheduler.tidy(case.scenario, witness.trace, rename=rename)
                case.require_valid(tidied, "`tidy`")
    return {each.fault.kind for each in witnesses}, graph.gap


def _findings(
    checked: Property, model: Model, witnesses: list[Witness[Any, Any]]
) -> Iterator[tuple[Finding, Witness[Any, Any]]]:
    listed, seen = {cause.code: cause for cause in checked.causes}, set()
    for witness in witnesses:
        kind, code = signature_of(checked, model, witness)
        require(code in listed, f"add a Cause with the code {code} to the causes of {checked.name}")
        if (kind, code) not in seen:
            seen.add((kind, code))
            yield Finding(checked.name, kind, listed[code], witness.fault.subjects), witness


def _unmonitored(witness: Witness[Any, Any]) -> Witness[Any, Any]:
    states = tuple(state for state, _ in witness.trace.states)
    return evolve(witness, trace=evolve(witness.trace, states=states))


CHECKS = (_check_moves, _check_run, _check_properties)
