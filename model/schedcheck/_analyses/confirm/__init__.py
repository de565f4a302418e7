"""Playing a finding on a real cluster, and judging what the cluster did."""
