"""The Workloads that Kueue would make for each kind of job."""

from fractions import Fraction

import pytest

from schedcheck import InputError
from schedcheck._k8s.documents import Document
from schedcheck.plugin.k8s import Field, pod_requests
from tests.manifests.samples import QUEUE, WORKLOAD, configuration, document, read, with_check

QUEUED = {"kueue.x-k8s.io/queue-name": "main"}
DEFAULT = QUEUE.replace("name: main, namespace", "name: default, namespace")
POD = "web-5d8c7b9f4d-x2x7k"


def template(cpu=1, labels=None, **spec):
    containers = [{"name": "c", "resources": {"requests": {"cpu": cpu}}}]
    return {"metadata": {"labels": labels}, "spec": {"containers": containers} | spec}


def role(cpu, replicas=None):
    return {"replicas": replicas, "template": template(cpu)}


def ray(**more):
    workers = [{"groupName": "gpu", "numOfHosts": 2} | role(2, 3)]
    return {"headGroupSpec": {"template": template()}, "workerGroupSpecs": workers} | more


def pod(name="p", cpu=1, labels=QUEUED, **metadata):
    return document("v1", "Pod", name, labels=labels, metadata=metadata, spec=template(cpu)["spec"])


def deployment(labels=QUEUED, name="web", kind="Deployment", **spec):
    return document("apps/v1", kind, name, labels=labels, spec=role(1, 2) | spec)


def owned(name, kind="Pod", more=""):
    return WORKLOAD.replace("ns}", f"ns, {more}ownerReferences: [{{kind: {kind}, name: {name}}}]}}")


def shapes(text):
    return [
        [(each.name, each.count, dict(each.requests)["cpu"]) for each in workload.pod_sets]
        for workload in read(text).scenario.workloads
    ]


def endings(text):
    return [each.after_eviction for each in read(text).scenario.workloads]


HALF = Fraction(1, 2)
RAY = [("head", 1, 1), ("gpu", 6, 2)]
JOB = {"parallelism": 5, "completions": 3, "template": template(2)}
KINDS = [
    (
        "jobset.x-k8s.io/v1alpha2 JobSet",
        {"replicatedJobs": [{"name": "w", "replicas": 2, "template": {"spec": JOB}}]},
        [[("w", 6, 2)]],
    ),
    ("v1 Pod", template(3)["spec"], [[("main", 1, 3)]]),
    ("apps/v1 Deployment", role(1, 3), [[("main", 1, 1)]] * 3),
    ("apps/v1 StatefulSet", role(1, 3), [[("main", 3, 1)]]),
    ("ray.io/v1 RayCluster", ray(), [RAY]),
    ("ray.io/v1 RayCluster", ray(enableInTreeAutoscaling=True), [[("head", 1, 1 + HALF), RAY[1]]]),
    (
        "ray.io/v1 RayCluster",
        {"headGroupSpec": {"template": template("100m")}, "gcsFaultToleranceOptions": {}},
        [[("head", 1, Fraction(1, 5))]],
    ),
    ("ray.io/v1 RayService", {"rayClusterConfig": ray()}, [RAY]),
    ("ray.io/v1 RayJob", {"rayClusterSpec": ray()}, [[*RAY, ("submitter", 1, HALF)]]),
    ("ray.io/v1 RayJob", {"rayClusterSpec": ray(), "submissionMode": "HTTPMode"}, [RAY]),
    (
        "ray.io/v1 RayJob",
        {"rayClusterSpec": ray(), "submissionMode": "SidecarMode"},
        [[("head", 1, 1 + HALF), RAY[1]]],
    ),
    (
        "kubeflow.org/v1 PyTorchJob",
        {"pytorchReplicaSpecs": {"Worker": role(2, 4), "Master": role(1)}},
        [[("master", 1, 1), ("worker", 4, 2)]],
    ),
    (
        "kubeflow.org/v1 TFJob",
        {"tfReplicaSpecs": {"Evaluator": role(3), "Worker": role(2), "PS": role(1, 2)}},
        [[("ps", 2, 1), ("worker", 1, 2), ("evaluator", 1, 3)]],
    ),
    (
        "kubeflow.org/v2beta1 MPIJob",
        {"mpiReplicaSpecs": {"Worker": role(2, 2), "Launcher": role(1)}},
        [[("launcher", 1, 1), ("worker", 2, 2)]],
    ),
    ("kubeflow.org/v1 JAXJob", {"jaxReplicaSpecs": {"Worker": role(1, 2)}}, [[("worker", 2, 1)]]),
    ("kubeflow.org/v1 XGBoostJob", {"xgbReplicaSpecs": {"Master": role(1)}}, [[("master", 1, 1)]]),
    (
        "kubeflow.org/v1 PaddleJob",
        {"paddleReplicaSpecs": {"Worker": role(1)}},
        [[("worker", 1, 1)]],
    ),
    (
        "leaderworkerset.x-k8s.io/v1 LeaderWorkerSet",
        {
            "replicas": 2,
            "leaderWorkerTemplate": {
                "size": 3,
                "leaderTemplate": template(1),
                "workerTemplate": template(2),
            },
        },
        [[("leader", 1, 1), ("worker", 2, 2)]] * 2,
    ),
    (
        "workload.codeflare.dev/v1beta2 AppWrapper",
        {
            "components": [
                {"template": {"kind": "Service"}},
                {"template": {"kind": "Deployment", "spec": role(1, 3)}},
                {
                    "podSets": [{"path": "template.spec.parts[1]", "replicas": 2}],
                    "template": {"kind": "Own", "spec": {"parts": [None, template(4)]}},
                },
            ]
        },
        [[("component-0", 3, 1), ("component-1", 2, 4)]],
    ),
]


@pytest.mark.parametrize(("kind", "spec", "expected"), KINDS, ids=[k.split()[1] for k, *_ in KINDS])
def test_a_job_is_queued_by_its_label_or_beside_a_default_queue(kind, spec, expected):
    assert shapes(QUEUE + document(*kind.split(), labels=QUEUED, spec=spec)) == expected
    assert shapes(DEFAULT + document(*kind.split(), spec=spec)) == expected
    assert shapes(QUEUE + document(*kind.split(), spec=spec)) == []


def test_a_cron_job_recurs():
    spec = {"jobTemplate": {"metadata": {"labels": QUEUED}, "spec": JOB}}
    (workload,) = read(QUEUE + document("batch/v1", "CronJob", spec=spec)).scenario.workloads
    assert workload.recurring
    assert workload.pod_sets[0].count == 3


def test_only_the_listed_integrations_take_jobs():
    def frameworks(names):
        return configuration(f"integrations: {{frameworks: [{names}]}}")

    on_template = deployment(None, template=template(labels=QUEUED))
    assert len(shapes(QUEUE + deployment() + frameworks("deployment"))) == 2
    assert len(shapes(QUEUE + on_template + frameworks("pod"))) == 2
    assert shapes(QUEUE + pod() + frameworks("deployment")) == []
    reading = read(QUEUE + deployment() + configuration(""))
    assert reading.scenario.workloads == ()
    assert "integrations.frameworks" in reading.warnings[0]
    assert "does not let Kueue manage" in reading.scenario.assumptions[0]


def test_the_default_queue_does_not_take_what_kueue_would_leave_alone():
    anywhere = DEFAULT.replace(", namespace: ns", "")
    assert shapes(anywhere + pod(labels=None)) == [[("main", 1, 1)]]
    assert shapes(anywhere + pod(labels=None, namespace="kube-system")) == []
    assert shapes(anywhere + pod(labels=None, uid="already-running")) == []
    assert shapes(anywhere + pod(labels=None, ownerReferences=[{"kind": "Job", "name": "j"}])) == []


def test_a_group_of_pods_is_one_workload_once_it_is_complete():
    labels = QUEUED | {"kueue.x-k8s.io/pod-group-name": "g"}
    total = {"kueue.x-k8s.io/pod-group-total-count": "3"}
    pods = [pod(f"p{n}", cpu, labels, annotations=total) for n, cpu in enumerate((1, 2, 2))]
    assert shapes(QUEUE + "".join(pods)) == [[("role-1", 1, 1), ("role-2", 2, 2)]]
    assert endings(QUEUE + "".join(pods)) == ["requeued"]
    assert "waits for 3 Pods, and the input has 2" in read(QUEUE + "".join(pods[:2])).warnings[0]


def test_what_eviction_does_depends_on_who_made_the_pod():
    by_controller = [{"kind": "Workflow", "name": "flow"}]
    in_group = "annotations: {kueue.x-k8s.io/is-group-workload: 'true'}, "
    assert endings(QUEUE + pod()) == ["gone"]
    assert endings(QUEUE + deployment()) == ["replaced"] * 2
    assert endings(QUEUE + deployment(kind="StatefulSet")) == ["requeued"]
    assert endings(QUEUE + owned("p") + pod()) == ["gone"]
    assert endings(QUEUE + owned("p") + pod(ownerReferences=by_controller)) == ["replaced"]
    assert endings(QUEUE + owned(POD)) == ["replaced"]
    assert endings(QUEUE + owned("p", more=in_group)) == ["requeued"]
    assert endings(with_check("example.com/c") + pod()) == ["requeued"]
    assert "nothing replaces an evicted Pod" in read(QUEUE + owned("p")).scenario.assumptions[0]


def test_a_deployment_its_pod_and_its_workload_count_once():
    child = pod(POD, ownerReferences=[{"kind": "ReplicaSet", "name": POD[:-6]}])
    assert len(shapes(QUEUE + deployment() + child)) == 1
    assert shapes(QUEUE + deployment() + child + owned(POD)) == [[("main", 2, 1)]]
    assert shapes(QUEUE + deployment() + owned(POD)) == [[("main", 2, 1)]]


def test_a_priority_comes_from_the_label_then_the_run_policy_then_the_first_pod_set():
    classes = "".join(
        document("scheduling.k8s.io/v1", "PriorityClass", f"p{n}", value=n) for n in (1, 2, 3)
    ) + document("kueue.x-k8s.io/v1beta2", "WorkloadPriorityClass", "w", value=9)
    roles = {
        "Worker": {"template": template(priorityClassName="p1")},
        "Master": {"template": template(priorityClassName="p2")},
    }

    def priority(labels, **spec):
        spec["pytorchReplicaSpecs"] = roles
        job = document("kubeflow.org/v1", "PyTorchJob", labels=QUEUED | labels, spec=spec)
        return read(QUEUE + classes + job).scenario.workloads[0].priority

    policy = {"schedulingPolicy": {"priorityClass": "p3"}}
    assert priority({}) == 2
    assert priority({}, runPolicy=policy) == 3
    assert priority({"kueue.x-k8s.io/priority-class": "w"}, runPolicy=policy) == 9


def test_a_kind_that_is_not_modelled_is_named():
    spec = {"steps": [{"metadata": {"labels": QUEUED}}]}
    reading = read(QUEUE + document("example.com/v1", "Flow", spec=spec))
    assert "give its Workloads" in reading.warnings[0]
    assert reading.scenario.assumptions[0].endswith("is not modelled (Flow ns/j)")


def test_a_server_that_has_nothing_to_do_with_kueue_need_not_be_rendered():
    unrendered = document("apps/v1", "Deployment", metadata={"namespace": "${NAMESPACE}"})
    assert read(QUEUE + unrendered + pod(labels=None, namespace="$NS")) == read(QUEUE)


def test_too_many_replicas_are_refused():
    with pytest.raises(InputError, match="more than 20,000 replicas"):
        read(QUEUE + deployment(replicas=2**31 - 1))


def test_a_pod_level_limit_is_the_request_only_if_no_container_has_one():
    limits = {"cpu": 4, "memory": 8, "hugepages-2Mi": 6}
    spec = template(resources={"limits": limits})["spec"]
    spec["containers"][0]["resources"]["requests"]["hugepages-2Mi"] = 2
    assert pod_requests(Field.of(Document("", spec))) == limits | {"cpu": 1}


def test_kueue_itself_takes_a_templates_pod_level_limit_as_its_request():
    limited = template(resources={"limits": {"cpu": 4}})
    job = document("batch/v1", "Job", labels=QUEUED, spec={"template": limited})
    assert shapes(QUEUE + job) == [[("main", 1, 4)]]
    assert shapes(QUEUE + deployment(template=limited, replicas=1)) == [[("main", 1, 1)]]
