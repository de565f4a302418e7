"""The transition system that a search explores."""
