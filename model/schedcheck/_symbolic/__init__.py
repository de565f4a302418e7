"""Running a model on all numbers at once. Knows no scheduler. Private.

A model runs on tracked numbers, which record each comparison. Parameter values that agree on
every comparison that was ever made behave alike, so one point stands for each such region. The
points are searched together, as one bit each, and z3 shows that no region is left without one.
"""
