"""Recorded runs, replay, counterexamples and their shrinking."""
