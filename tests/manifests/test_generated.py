"""Seeded properties of the reader and the writer."""

import contextlib
import copy
from fractions import Fraction

import yaml
from attrs import evolve
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from schedcheck import InputError
from schedcheck._base.quantity import format_quantity, parse_quantity
from schedcheck._k8s.documents import documents_of, dump_documents, parse_documents
from schedcheck.kueue import RELEASES, AdmissionCheck, ClusterQueue, Cohort, Scenario
from schedcheck.kueue._api.spec import (
    Admission,
    PodSet,
    Quota,
    Requirement,
    ResourceFlavor,
    Taint,
    Toleration,
    Workload,
)
from schedcheck.kueue._plugin import SCHEDULER
from tests.manifests.samples import ADMITTED, JOB, QUEUE, cohort, configuration

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
# Words that YAML would read as something else, unless they are quoted.
NAMES = ("a", "no", "y", "1e3", "007", "null", "1.5", "0x1f", "2025-01-01")
FLAVORS, RESOURCES = ("on", "spot"), ("cpu", "example.com/gpu", "memory")


def some(draw, **choices):
    return {key: draw(st.sampled_from(each)) for key, each in choices.items()}


@st.composite
def scenarios(draw):
    def quotas():
        return [
            Quota(draw(st.integers(1, 2**40)), resource, flavor, **some(draw, **limits))
            for flavor in FLAVORS
            for resource in RESOURCES
        ]

    def pod_set(name):
        requests = {"cpu": Fraction(draw(st.integers(1, 4000)), 1000), "memory": "3Gi"}
        placement = some(
            draw,
            node_selector=[{}, {"pool": "yes"}],
            tolerations=[(), [Toleration("k", "Exists")]],
            node_affinity=[(), ((Requirement("pool", "NotIn", ["1"]),),)],
            topology=[None, "rack"],
        )
        return PodSet(requests, draw(st.integers(1, 3)), name, **placement)

    limits = {"borrowing_limit": [None, 0, 5], "lending_limit": [None, 0, 1]}
    names = st.lists(st.sampled_from(NAMES), min_size=1, max_size=2, unique=True)
    queues = [
        ClusterQueue(
            name,
            quotas(),
            "leaf",
            **some(
                draw,
                queueing_strategy=["StrictFIFO", "BestEffortFIFO"],
                within_cluster_queue=["Never", "LowerOrNewerEqualPriority"],
                reclaim_within_cohort=["Any", "LowerPriority"],
                borrow_within_cohort=["Never", "LowerPriority"],
                when_can_borrow=["MayStopSearch", "TryNextFlavor"],
                when_can_preempt=["MayStopSearch", "TryNextFlavor"],
                weight=[1, 0, "1500m"],
                stop_policy=["None", "Hold"],
                admission_checks=[(), [AdmissionCheck(on_flavors=["spot"])]],
            ),
        )
        for name in draw(names)
    ]
    workloads = [
        Workload(
            name,
            draw(st.sampled_from(queues)).name,
            [pod_set(each) for each in draw(names)],
            **some(
                draw,
                priority=[0, -5, 2**31 - 1],
                recurring=[False, True],
                after_eviction=["requeued", "replaced", "gone"],
            ),
        )
        for name in draw(names)
    ]
    if status := draw(st.sampled_from([None, "admitted", "evicting"])):
        flavors = ((("cpu", "on"), ("memory", "on")),) * len(workloads[0].pod_sets)
        workloads[0] = evolve(workloads[0], admission=Admission(flavors, status=status))
    spot = ResourceFlavor(
        "spot",
        node_labels={"pool": "yes"},
        **some(draw, node_taints=[(), [Taint("k", "true")]], topology=[None, "racks"]),
    )
    return Scenario(
        [*queues, ClusterQueue("lender", 1, "top", selects_namespaces=False)],
        workloads,
        cohorts=[Cohort("leaf", quotas(), "top")],
        flavors=[spot],
        **some(
            draw,
            priority_classes=[{}, {"high": 10}],
            fair_sharing=[False, True, ["LessThanInitialShare"]],
            gates=[{}, {"PrioritySortingWithinCohort": False}],
            deletion=[False, True],
            retries=[False, True],
            assumptions=[(), ["MultiKueue is not modelled"]],
        ),
    )


def through_text(scenario, policy):
    text = dump_documents(SCHEDULER.write(scenario, policy))
    return SCHEDULER.read(parse_documents(text, "in"), SCHEDULER.options(scenario)).scenario


@settings(seeded, max_examples=40)
@given(scenarios(), st.sampled_from(list(RELEASES.values())))
def test_what_is_written_reads_back(scenario, policy):
    assert through_text(scenario, policy) == scenario


def test_variants_of_a_pod_set_stay_apart_and_are_written_one_way():
    policy = RELEASES["v0.19.2"]
    workloads = [Workload(f"w{n}", "q", PodSet(1, variant=v)) for n, v in enumerate((5, 2, 5))]
    scenario = Scenario([ClusterQueue("q", 1)], workloads)
    again = through_text(scenario, policy)
    assert [each.pod_sets[0].variant for each in again.workloads] == [0, 1, 0]
    assert SCHEDULER.write(again, policy) == SCHEDULER.write(scenario, policy)


@seeded
@given(st.integers(0, 2**62), st.sampled_from([1, 1000, 10**9]), st.sampled_from(RESOURCES))
def test_a_formatted_quantity_parses_to_itself(numerator, denominator, resource):
    amount = Fraction(numerator, denominator)
    assert parse_quantity(format_quantity(amount, resource)) == amount


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


TEXT = QUEUE + JOB + ADMITTED + cohort("org", "top") + configuration("fairSharing: {}")
OBJECTS = list(yaml.safe_load_all(TEXT))
JUNK = [
    None,
    "",
    "x y",
    "{{x}}",
    "\x1b[2J",
    -1,
    0,
    1.5,
    1e999,
    10**30,
    True,
    [],
    [[]],
    {},
    {"a": 1},
]


@settings(seeded, max_examples=400)
@given(st.integers(0, len(list(places(OBJECTS))) - 1), st.sampled_from(JUNK))
def test_any_value_anywhere_gives_a_model_or_an_input_error(place, junk):
    objects = copy.deepcopy(OBJECTS)
    owner, key = list(places(objects))[place]
    owner[key] = junk
    with contextlib.suppress(InputError):
        scenario = SCHEDULER.read(documents_of(objects, "in"), {}).scenario
        assert SCHEDULER.model(scenario, RELEASES["v0.19.2"]).scenario == scenario
