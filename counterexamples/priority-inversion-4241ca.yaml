apiVersion: config.kueue.x-k8s.io/v1beta1
kind: Configuration
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata:
  name: on-demand
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata:
  name: spot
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
    - name: on-demand
      resources:
      - name: cpu
        nominalQuota: '2'
    - name: spot
      resources:
      - name: cpu
        nominalQuota: '3'
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: q1
spec:
  cohort: root
  namespaceSelector: {}
  queueingStrategy: BestEffortFIFO
  preemption:
    withinClusterQueue: LowerPriority
    reclaimWithinCohort: LowerPriority
    borrowWithinCohort:
      policy: LowerPriority
  flavorFungibility:
    whenCanBorrow: TryNextFlavor
    whenCanPreempt: TryNextFlavor
  resourceGroups:
  - coveredResources:
    - cpu
    flavors:
    - name: on-demand
      resources:
      - name: cpu
        nominalQuota: '2'
    - name: spot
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
              cpu: '2'
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata:
  name: w3
  namespace: default
spec:
  queueName: lq1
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
              cpu: '3'
  - name: extra
    count: 1
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: c
          image: pause
          resources:
            requests:
              cpu: '4'
