apiVersion: kubescheduler.config.k8s.io/v1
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
      permitWaitingTimeSeconds: 60
      podGroupBackoffSeconds: 0
---
apiVersion: v1
kind: Node
metadata:
  name: node
status:
  allocatable:
    pods: '110'
    cpu: '1'
---
apiVersion: v1
kind: Pod
metadata:
  name: old-4
spec:
  containers:
  - name: main
    image: registry.k8s.io/pause:3.10
    resources:
      requests:
        cpu: '2'
---
apiVersion: v1
kind: Pod
metadata:
  name: old-5
spec:
  containers:
  - name: main
    image: registry.k8s.io/pause:3.10
    resources:
      requests:
        cpu: '2'
---
apiVersion: v1
kind: Pod
metadata:
  name: newcomer
spec:
  containers:
  - name: main
    image: registry.k8s.io/pause:3.10
    resources:
      requests:
        cpu: '1'
