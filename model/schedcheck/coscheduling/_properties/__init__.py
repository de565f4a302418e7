"""What the scheduler should never do."""
