import json

from schedcheck._k8s.documents import parse_documents
from schedcheck.kueue._plugin import SCHEDULER

QUEUE = """\
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: team
spec:
  cohortName: org
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: default
      resources:
      - name: cpu
        nominalQuota: 4
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: default}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: main, namespace: ns}
spec: {clusterQueue: team}
"""

JOB = """\
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata: {name: urgent}
value: 900
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: ns
  labels: {kueue.x-k8s.io/queue-name: main, kueue.x-k8s.io/priority-class: urgent}
spec:
  parallelism: 3
  template:
    spec:
      initContainers: [{name: i, resources: {requests: {cpu: 100m}}}]
      containers:
      - {name: a, resources: {requests: {cpu: 250m}}}
      - {name: b, resources: {limits: {cpu: 250m}}}
"""

WORKLOAD = """\
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: w, namespace: ns}
spec:
  queueName: main
  podSets:
  - name: main
    count: 2
    template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
"""

ADMITTED = f"""{WORKLOAD}\
status:
  admission:
    clusterQueue: team
    podSetAssignments: [{{name: main, flavors: {{cpu: default}}, resourceUsage: {{cpu: 2}}}}]
"""


def configuration(body, version="v1beta2"):
    return f"---\napiVersion: config.kueue.x-k8s.io/{version}\nkind: Configuration\n{body}\n"


def cohort(name, parent):
    head = "---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: Cohort\n"
    return f"{head}metadata: {{name: {name}}}\nspec: {{parentName: {parent}}}\n"


def with_spec(line, text=QUEUE):
    return text.replace("spec:\n", f"spec:\n  {line}\n", 1)


def with_check(controller, status="{}", parameters="{}"):
    """The queue, with one admission check."""
    return with_spec("admissionChecksStrategy: {admissionChecks: [{name: gate}]}") + (
        "---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: AdmissionCheck\nmetadata: {name: gate}\n"
        f"spec: {{controllerName: {controller}, parameters: {parameters}}}\nstatus: {status}\n"
    )


def document(api_version, kind, name="j", *, labels=None, metadata=None, **body):
    metadata = {"name": name, "namespace": "ns", "labels": labels} | (metadata or {})
    content = {"apiVersion": api_version, "kind": kind, "metadata": metadata} | body
    return f"\n---\n{json.dumps(content)}\n"


def read(text, **options):
    return SCHEDULER.read(parse_documents(text, "in.yaml"), options)
