apiVersion: config.kueue.x-k8s.io/v1beta1
kind: Configuration
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata:
  name: default
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: Cohort
metadata:
  name: root
spec:
  resourceGroups:
  - coveredResources:
    - cpu
    flavors:
    - name: default
      resources:
      - name: cpu
        nominalQuota: '1'
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: Cohort
metadata:
  name: c1
spec:
  parentName: root
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: q1
spec:
  cohort: c1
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
  name: lq1
  namespace: default
spec:
  clusterQueue: q1
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: q2
spec:
  cohort: c1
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
        nominalQuota: '1'
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata:
  name: lq2
  namespace: default
spec:
  clusterQueue: q2
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata:
  name: w1
  namespace: default
spec:
  queueName: lq1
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
  name: w2
  namespace: default
spec:
  queueName: lq2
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
              cpu: '2'
