"""The model for a dump of thousands of workloads: the same rules, with indexes around them."""
