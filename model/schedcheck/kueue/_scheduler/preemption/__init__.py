"""Finding the workloads to preempt, as pkg/scheduler/preemption does."""
