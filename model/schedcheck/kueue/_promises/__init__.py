"""What Kueue's documentation promises, stated apart from how any release goes about it.

This shares the quota arithmetic with the model, but never calls its flavor assigner or its search
for victims. So a bug in those cannot hide here, and the answers are the same for every release.
"""
