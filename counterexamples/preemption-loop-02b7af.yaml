apiVersion: config.kueue.x-k8s.io/v1beta1
kind: Configuration
fairSharing:
  enable: true
  preemptionStrategies:
  - LessThanOrEqualToFinalShare
  - LessThanInitialShare
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata:
  name: default
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: tenant-a
spec:
  cohort: root
  namespaceSelector: {}
  queueingStrategy: BestEffortFIFO
  preemption:
    withinClusterQueue: Never
    reclaimWithinCohort: LowerPriority
    borrowWithinCohort:
      policy: LowerPriority
  flavorFungibility:
    whenCanBorrow: Borrow
    whenCanPreempt: TryNextFlavor
  resourceGroups:
  - coveredResources:
    - cpu
    flavors:
    - name: default
      resources:
      - name: cpu
        nominalQuota: '0'
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata:
  name: ltenant-a
  namespace: default
spec:
  clusterQueue: tenant-a
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: tenant-b
spec:
  cohort: root
  namespaceSelector: {}
  queueingStrategy: BestEffortFIFO
  preemption:
    withinClusterQueue: Never
    reclaimWithinCohort: Never
    borrowWithinCohort:
      policy: Never
  flavorFungibility:
    whenCanBorrow: Borrow
    whenCanPreempt: TryNextFlavor
  resourceGroups:
  - coveredResources:
    - cpu
    flavors:
    - name: default
      resources:
      - name: cpu
        nominalQuota: '2'
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata:
  name: ltenant-b
  namespace: default
spec:
  clusterQueue: tenant-b
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: best-effort
spec:
  cohort: root
  namespaceSelector: {}
  queueingStrategy: BestEffortFIFO
  preemption:
    withinClusterQueue: Never
    reclaimWithinCohort: Never
    borrowWithinCohort:
      policy: Never
  flavorFungibility:
    whenCanBorrow: Borrow
    whenCanPreempt: TryNextFlavor
  resourceGroups:
  - coveredResources:
    - cpu
    flavors:
    - name: default
      resources:
      - name: cpu
        nominalQuota: '0'
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata:
  name: lbest-effort
  namespace: default
spec:
  clusterQueue: best-effort
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata:
  name: a1
  namespace: default
spec:
  queueName: ltenant-a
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
apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata:
  name: be1
  namespace: default
spec:
  queueName: lbest-effort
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
apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata:
  name: a2
  namespace: default
spec:
  queueName: ltenant-a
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
              cpu: '1'
