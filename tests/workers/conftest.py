import sys

import pytest

QUEUE = """
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: default}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: team}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: default
      resources: [{name: cpu, nominalQuota: 2}]
"""

OWN = """
import multiprocessing
import os
import signal
import sys

from schedcheck.kueue import RELEASES, invariant


def first_time():
    try:
        os.mkdir("happened")
    except FileExistsError:
        return False
    return True


def crash(cluster):
    '''Always true. A worker that asks dies, as the variable CRASH says.'''
    when = os.environ.get("CRASH") if multiprocessing.parent_process() else None
    large = len(cluster.workloads) > 2
    if when == "always" or (when == "large" and large) or (when == "once" and first_time()):
        os.kill(os.getpid(), signal.SIGKILL)
    return True


def press_ctrl_c(head):
    '''Once quota is held, does what a terminal does. The command has a process group to itself.'''
    # A hunt's workers have a property each, and only the one with `empty` is sure of a finding.
    hunts = "hunt" in sys.argv and multiprocessing.parent_process()
    ready = not hunts or os.path.exists(f"asked-{os.getpid()}")
    if ready and any(each.holds_quota for each in head.snapshot.workloads) and first_time():
        os.killpg(0, signal.SIGINT)
    return True


def nobody_runs(cluster):
    os.makedirs(f"asked-{os.getpid()}", exist_ok=True)
    return not any(each.holds_quota for each in cluster.workloads)


fragile = invariant("fragile", crash)
empty = invariant("empty", nobody_runs)
fragile_empty = invariant("fragile-empty", lambda cluster: crash(cluster) and nobody_runs(cluster))
pressing = RELEASES["v0.19.2"].derive("pressing", offers=press_ctrl_c)
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A folder with a configuration, and with policies and properties that disturb a search."""
    (tmp_path / "own.py").write_text(OWN)
    (tmp_path / "queue.yaml").write_text(QUEUE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own", None)
