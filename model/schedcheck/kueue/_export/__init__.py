"""Counterexamples as manifests and commands for a test cluster."""
