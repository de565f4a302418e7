apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: default
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: a
spec:
  cohortName: root
  namespaceSelector: {}
  queueingStrategy: StrictFIFO
  preemption:
    withinClusterQueue: Never
    reclaimWithinCohort: Any
    borrowWithinCohort:
      policy: LowerPriority
  flavorFungibility:
    whenCanBorrow: MayStopSearch
    whenCanPreempt: TryNextFlavor
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    flavors:
    - name: default
      resources:
      - name: cpu
        nominalQuota: '0'
      - name: memory
        nominalQuota: '1'
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: la
  namespace: default
spec:
  clusterQueue: a
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: b
spec:
  cohortName: root
  namespaceSelector: {}
  queueingStrategy: BestEffortFIFO
  preemption:
    withinClusterQueue: Never
    reclaimWithinCohort: Any
    borrowWithinCohort:
      policy: Never
  flavorFungibility:
    whenCanBorrow: MayStopSearch
    whenCanPreempt: TryNextFlavor
  resourceGroups:
  - coveredResources:
    - cpu
    - memory
    flavors:
    - name: default
      resources:
      - name: cpu
        nominalQuota: '1'
      - name: memory
        nominalQuota: '0'
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: lb
  namespace: default
spec:
  clusterQueue: b
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: borrower
  namespace: default
spec:
  queueName: lb
  priority: 1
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
              memory: '1'
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: within
  namespace: default
spec:
  queueName: lb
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
  name: both
  namespace: default
spec:
  queueName: la
  priority: 2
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
              memory: '1'
