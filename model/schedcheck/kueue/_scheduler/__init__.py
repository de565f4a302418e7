"""Kueue's scheduler, divided as Kueue divides it."""
