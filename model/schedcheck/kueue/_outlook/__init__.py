"""For `explain`: what becomes of each workload of a dump, and what would let it in."""
