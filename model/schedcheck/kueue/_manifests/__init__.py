"""Kueue manifests to a Scenario, and back."""
