"""Checks of the capabilities that a plugin has."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from random import Random
from typing import Any

from schedcheck._base.errors import InputError, Unmodelled
from schedcheck.plugin._capabilities import Auditable, Exportable, Provable, Remediable, Run
from schedcheck.plugin._scheduler import Model, Scenario
from schedcheck.plugin.testing._cases import Case, require, without_covering

_FEW = 3
_BOUNDS = (1, 4)


def _check_provable(case: Case) -> None:
    """A proof is about the shape's model, so that must be the model that `check` searches."""
    if not isinstance(prover := case.scheduler, Provable):
        return
    random = Random(case.seed)
    family = prover.shapes(2, case.policy, limits=False)
    require(family, "`shapes` must give some scenarios of two workloads")
    require(prover.describe_shapes(family), "`describe_shapes` must give a phrase")
    case.require_valid(scenario := random.choice(family), "`shapes`")
    shape = prover.shape(scenario, _BOUNDS, ())
    names = [each.name for each in shape.parameters]
    require(len(set(names)) == len(names), f"a shape's parameters must differ in name: {names}")
    require(
        all(0 <= place < len(names) for pair in shape.ascending(case.policy) for place in pair),
        "`ascending` must give positions in the shape's `parameters`",
    )
    filled = shape.filled([random.randint(*_BOUNDS) for _ in names])
    model = shape.model(filled, case.policy, cache, reduced=False)
    require(
        (model is None) == (case.refusal(filled) is not None),
        f"a shape's `model` must be None for just the numbers that `model` refuses:\n{filled}",
    )
    if model is not None:
        plain = case.scheduler.model(filled, case.policy, reduced=False)
        require(
            _steps(case, model) == _steps(case, plain),
            f"a shape's `model` must have the same runs as the scheduler's `model`:\n{filled}",
        )


def _steps(case: Case, model: Model) -> list[tuple[str, Any]]:
    graph = case.explore(without_covering(model))
    return [(move.event, model.changes(a, move, b)) for _, a, move, b in graph.steps()]


def _check_auditable(case: Case) -> None:
    if not isinstance(auditor := case.scheduler, Auditable):
        return
    survey = auditor.survey(case.scenario, case.policy)
    for part in survey.parts():
        case.require_valid(part, "a survey's `parts`")
    sampled = survey.sample(Random(case.seed))
    require(
        sampled == survey.sample(Random(case.seed)),
        "a survey's `sample` must depend on its `random` argument alone",
    )
    probes = [sampled] if sampled else []
    for tier in islice(survey.tiers(), 1):
        require(tier.scope, "a tier's `scope` must say what it covers")
        probes += islice(tier.members, _FEW)
    for probe in probes:
        case.require_valid(probe.scenario, "a survey's `sample` or `tiers`")
        case.require_valid(survey.restored(probe.scenario), "a survey's `restored`")
    size = case.scheduler.size
    require(
        all(
            size(each) < size(case.scenario) for each in islice(survey.thinner(case.scenario), _FEW)
        ),
        "a survey's `thinner` must lower the `size`",
    )


def _check_remediable(case: Case) -> None:
    if not isinstance(adviser := case.scheduler, Remediable):
        return

    def applied() -> Iterator[tuple[str, Scenario]]:
        for each in adviser.adjustments(case.scenario, case.policy):
            require(each.text and each.setting, "an adjustment needs a `text` and a `setting`")
            yield each.text, each.apply(case.scenario)

    changed, size = list(applied()), case.scheduler.size
    require(changed == list(applied()), "`adjustments` must give the same changes every time")
    for text, scenario in changed:
        require(
            isinstance(scenario, case.scheduler.scenario_type)
            and size(scenario)[0] == size(case.scenario)[0],
            f"the adjustment {text!r} must give a scenario with the same workloads",
        )


def _check_exportable(case: Case) -> None:
    if not isinstance(exporter := case.scheduler, Exportable):
        return
    formats = getattr(exporter, "formats", None)
    require(isinstance(formats, tuple) and formats, "set `formats` to a tuple of names")
    model, trace = case.full_model, case.run
    runs = [
        Run("run-0a1b2c", case.scheduler.title, model, trace, case.scheduler.tell(model, trace))
    ]
    for form in exporter.formats:
        try:
            text = exporter.export(form, runs)
        except InputError:
            continue
        require(
            isinstance(text, str) and text and text == exporter.export(form, runs),
            f"`export` must give text for {form}, and the same every time",
        )
    for state in trace.states:
        try:
            moves = model.moves(state)
        except Unmodelled:
            continue
        preferred = exporter.preferred_moves(state, moves)
        require(
            all(each in moves for each in preferred),
            "`preferred_moves` must give only moves that it was given",
        )


CHECKS = (_check_provable, _check_auditable, _check_remediable, _check_exportable)
