"""Pods, PodGroups, Nodes and the scheduler's configuration, to a Scenario and back."""
