"""The objects that a user states, and the rules that they must keep."""
