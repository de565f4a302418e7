"""The questions that schedcheck answers: check, hunt, prove and compare."""
