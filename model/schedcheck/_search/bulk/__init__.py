"""Searching many states at a time, with NumPy. Only a large search imports this folder."""
