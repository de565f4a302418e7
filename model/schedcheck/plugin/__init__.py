"""What a scheduler supplies to schedcheck, and what it may use to do so.

Subclass `Scheduler`, and register an instance in the entry-point group `schedcheck.schedulers`.
`schedcheck.plugin.k8s` reads Kubernetes manifests, and `schedcheck.plugin.testing` checks a plugin.
"""

from schedcheck._base.errors import InputError, NotApplicable, PolicyError, Unmodelled
from schedcheck._base.heap import heap_push, heap_remove
from schedcheck._base.quantity import Amount, format_quantity, parse_quantity, round_up
from schedcheck._base.text import counted, one_line
from schedcheck._base.user_code import checked
from schedcheck._search.cycles import Cycle
from schedcheck._search.goals import BadCycle, BadState, BadStep, Fault, Goal, Witness
from schedcheck._search.plan import Plan
from schedcheck._search.system import Monitored, Move, System, Trace
from schedcheck._search.ties import Ties, every_outcome
from schedcheck._symbolic.terms import Parameter
from schedcheck.plugin._audit import Audit, Case, Change, Edit, Family
from schedcheck.plugin._capabilities import (
    Adjustment,
    Auditable,
    Exportable,
    Memo,
    Moves,
    Pins,
    Probe,
    Provable,
    Remediable,
    Run,
    Shape,
    Survey,
    Tier,
)
from schedcheck.plugin._history import UpstreamChange
from schedcheck.plugin._live import Cluster, Confirmable, Kind, Stage
from schedcheck.plugin._mechanism import Mechanism, UpstreamReport
from schedcheck.plugin._outlook import DumpPart, Explainable, Loop, Outlook, Runs
from schedcheck.plugin._own import own_property
from schedcheck.plugin._property import Cause, Finding, Property, Severity
from schedcheck.plugin._registry import scheduler_named, systems
from schedcheck.plugin._scheduler import Model, Policy, Reading, Scenario, Scheduler
from schedcheck.plugin._story import Gauge, Guarantee, Holder, Scene, Sentence, Story, Table

__all__ = [
    "Adjustment",
    "Amount",
    "Audit",
    "Auditable",
    "BadCycle",
    "BadState",
    "BadStep",
    "Case",
    "Cause",
    "Change",
    "Cluster",
    "Confirmable",
    "Cycle",
    "DumpPart",
    "Edit",
    "Explainable",
    "Exportable",
    "Family",
    "Fault",
    "Finding",
    "Gauge",
    "Goal",
    "Guarantee",
    "Holder",
    "InputError",
    "Kind",
    "Loop",
    "Mechanism",
    "Memo",
    "Model",
    "Monitored",
    "Move",
    "Moves",
    "NotApplicable",
    "Outlook",
    "Parameter",
    "Pins",
    "Plan",
    "Policy",
    "PolicyError",
    "Probe",
    "Property",
    "Provable",
    "Reading",
    "Remediable",
    "Run",
    "Runs",
    "Scenario",
    "Scene",
    "Scheduler",
    "Sentence",
    "Severity",
    "Shape",
    "Stage",
    "Story",
    "Survey",
    "System",
    "Table",
    "Tier",
    "Ties",
    "Trace",
    "Unmodelled",
    "UpstreamChange",
    "UpstreamReport",
    "Witness",
    "checked",
    "counted",
    "every_outcome",
    "format_quantity",
    "heap_push",
    "heap_remove",
    "one_line",
    "own_property",
    "parse_quantity",
    "round_up",
    "scheduler_named",
    "systems",
]
