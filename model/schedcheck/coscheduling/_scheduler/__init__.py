"""kube-scheduler's queue and scheduling cycle, with the coscheduling plugin."""
