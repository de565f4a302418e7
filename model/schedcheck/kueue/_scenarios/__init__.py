"""Making scenarios: random ones, simpler ones and changed ones."""
