"""A model checker for cluster scheduling policies."""
