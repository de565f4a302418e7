"""Counterexamples as pages, pictures and files for other tools. They draw on a `Story`."""
