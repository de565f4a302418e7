"""Changes to the coscheduling plugin, as policies to check.

schedcheck hunt --system coscheduling --policy properties.coscheduling_proposals:last_attempt
"""

from schedcheck.coscheduling import RELEASES, ByTime


def _last_attempt(pod):
    if pod.group:
        return pod.group_last_attempt or pod.group_created
    return pod.last_attempt or pod.initial_attempt


def _own_timestamp_without_a_group(pod):
    return (pod.group_failed or pod.group_created) if pod.group else pod.timestamp


def _by_pair(a, b):
    if a.priority != b.priority:
        return a.priority > b.priority
    if a.group and b.group:
        return (a.group_created, a.name) < (b.group_created, b.name)
    return a.timestamp < b.timestamp


last_attempt = RELEASES["v0.33.5"].derive("last-attempt", less=ByTime(_last_attempt))
"""Sort by the group's last attempt. A pod without a group is a group of one."""

last_attempt_repaired = last_attempt.derive("last-attempt-repaired", repairs_heap=True)
"""The same, with the heap put in order again whenever a group's time changes."""

plain_pods_move_back = RELEASES["v0.34.7"].derive(
    "plain-pods-move-back", less=ByTime(_own_timestamp_without_a_group)
)
"""v0.34.7, but a pod without a group is sorted as kube-scheduler itself would sort it."""

by_pair = RELEASES["v0.33.5"].derive("by-pair", less=_by_pair)
"""Compare two pods by their groups' times if both have a group, and otherwise by their own."""

with_activation = RELEASES["v0.19.8"].derive("with-activation", activates=lambda gang: True)
"""v0.19.8, but a pod that starts to wait fetches its siblings."""

without_activation = RELEASES["v0.22.6"].derive("without-activation", activates=lambda gang: False)
"""v0.22.6 with that one change taken out."""
