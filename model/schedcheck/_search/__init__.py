"""Graphs, fair cycles, random walks and shrinking. Knows no scheduler."""
