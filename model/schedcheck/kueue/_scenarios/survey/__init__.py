"""Workloads to try on a configuration that has none, or too many."""
