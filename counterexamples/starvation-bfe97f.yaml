apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
waitForPodsReady:
  timeout: 5m
  blockAdmission: true
  requeuingStrategy:
    timestamp: Eviction
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata:
  name: hosts
spec:
  levels:
  - nodeLabel: kubernetes.io/hostname
---
apiVersion: v1
kind: Node
metadata:
  name: big
  labels:
    kubernetes.io/hostname: big
    pool: a
status:
  allocatable:
    cpu: '1000'
    pods: '1000'
  conditions:
  - type: Ready
    status: 'True'
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: default
spec:
  topologyName: hosts
  nodeLabels:
    pool: a
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata:
  name: check
spec:
  controllerName: kueue.x-k8s.io/provisioning-request
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: q
spec:
  namespaceSelector: {}
  queueingStrategy: BestEffortFIFO
  preemption:
    withinClusterQueue: Never
    reclaimWithinCohort: Never
    borrowWithinCohort:
      policy: Never
  flavorFungibility:
    whenCanBorrow: MayStopSearch
    whenCanPreempt: TryNextFlavor
  admissionChecksStrategy:
    admissionChecks:
    - name: check
  resourceGroups:
  - coveredResources:
    - cpu
    flavors:
    - name: default
      resources:
      - name: cpu
        nominalQuota: '2'
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: lq
  namespace: default
spec:
  clusterQueue: q
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: first
  namespace: default
spec:
  queueName: lq
  priority: 0
  podSets:
  - name: main
    count: 1
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: c
          image: pause
          resources:
            requests:
              cpu: '1'
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: second
  namespace: default
spec:
  queueName: lq
  priority: 0
  podSets:
  - name: main
    count: 1
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: c
          image: pause
          resources:
            requests:
              cpu: '1'
