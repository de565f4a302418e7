"""For operators: workloads to try on a configuration, and settings to change in it."""
