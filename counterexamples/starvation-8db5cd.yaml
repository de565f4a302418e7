apiVersion: kubescheduler.config.k8s.io/v1beta1
kind: KubeSchedulerConfiguration
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 10
profiles:
- schedulerName: default-scheduler
  plugins:
    queueSort:
      enabled:
      - name: Coscheduling
      disabled:
      - name: '*'
    preFilter:
      enabled:
      - name: Coscheduling
    reserve:
      enabled:
      - name: Coscheduling
    permit:
      enabled:
      - name: Coscheduling
    postFilter:
      enabled:
      - name: Coscheduling
  pluginConfig:
  - name: Coscheduling
    args:
      permitWaitingTimeSeconds: 10
      deniedPGExpirationTimeSeconds: 3
---
apiVersion: v1
kind: Node
metadata:
  name: node
status:
  allocatable:
    pods: '110'
    cpu: '3'
---
apiVersion: scheduling.sigs.k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: app
spec:
  minMember: 3
---
apiVersion: v1
kind: Pod
metadata:
  name: replica-1
  labels:
    pod-group.scheduling.sigs.k8s.io: app
spec:
  containers:
  - name: main
    image: registry.k8s.io/pause:3.10
    resources:
      requests:
        cpu: '1'
---
apiVersion: v1
kind: Pod
metadata:
  name: replica-2
  labels:
    pod-group.scheduling.sigs.k8s.io: app
spec:
  containers:
  - name: main
    image: registry.k8s.io/pause:3.10
    resources:
      requests:
        cpu: '1'
---
apiVersion: v1
kind: Pod
metadata:
  name: replica-3
  labels:
    pod-group.scheduling.sigs.k8s.io: app
spec:
  containers:
  - name: main
    image: registry.k8s.io/pause:3.10
    resources:
      requests:
        cpu: '1'
