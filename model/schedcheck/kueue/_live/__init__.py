"""Playing a finding on a cluster that runs Kueue, as its users and their job controllers."""
