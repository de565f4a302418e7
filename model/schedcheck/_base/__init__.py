"""Errors, quantities, users' code and the process pool. Imports nothing else of schedcheck."""
