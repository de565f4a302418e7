apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
fairSharing:
  preemptionStrategies:
  - LessThanOrEqualToFinalShare
  - LessThanInitialShare
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: default
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  name: team
spec:
  parentName: root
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
kind: ClusterQueue
metadata:
  name: member
spec:
  cohortName: team
  namespaceSelector: {}
  queueingStrategy: BestEffortFIFO
  preemption:
    withinClusterQueue: Never
    reclaimWithinCohort: LowerPriority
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
        nominalQuota: '0'
      - name: memory
        nominalQuota: '0'
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: lmember
  namespace: default
spec:
  clusterQueue: member
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: guest
spec:
  cohortName: root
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
  name: lguest
  namespace: default
spec:
  clusterQueue: guest
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: visitor
  namespace: default
spec:
  queueName: lguest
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
              memory: '1'
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: borrower
  namespace: default
spec:
  queueName: lmember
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
  name: owner
  namespace: default
spec:
  queueName: lmember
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
