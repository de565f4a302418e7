"""Clusters whose configuration is edited, whose writes fail, and whose Kueue restarts."""
