# A group of three, with the timers of the sample configuration that came with v0.19.8.
apiVersion: kubescheduler.config.k8s.io/v1beta1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
  plugins:
    queueSort:
      enabled: [{name: Coscheduling}]
      disabled: [{name: "*"}]
    preFilter:
      enabled: [{name: Coscheduling}]
    reserve:
      enabled: [{name: Coscheduling}]
    permit:
      enabled: [{name: Coscheduling}]
  pluginConfig:
  - name: Coscheduling
    args:
      permitWaitingTimeSeconds: 10
      deniedPGExpirationTimeSeconds: 3
---
apiVersion: v1
kind: Node
metadata:
  name: worker
status:
  allocatable: {cpu: "4", memory: 8Gi}
---
apiVersion: scheduling.sigs.k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: web
spec:
  minMember: 3
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels:
        app: web
        pod-group.scheduling.sigs.k8s.io: web
    spec:
      containers:
      - name: main
        image: registry.k8s.io/pause:3.10
        resources:
          limits: {cpu: 1000m, memory: 500Mi}
