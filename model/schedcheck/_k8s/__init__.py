"""Kubernetes manifests, whichever scheduler they are for."""
