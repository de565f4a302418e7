"""A scenario's edits, and the configurations that they lead through."""

from collections.abc import Iterator
from itertools import combinations

from attrs import evolve

from schedcheck.kueue._api.edits import Edit, absent, local_queue_name, updated
from schedcheck.kueue._api.spec import Admission, ClusterQueue, Scenario, Workload
from schedcheck.kueue._model.changing.course import Stage
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, set_of, union

# The queue of the workloads that are in none. No real queue can have this name.
NOWHERE = ClusterQueue("", (), stop_policy="Hold")
MISSING = "missing"


class Rollout:
    """Deleting a Workload is the event `delete`, so it is not among the `edits`."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        deleted = absent(scenario.then, scenario.then, "Workload")
        self.edits = [e for e in scenario.then if (e.verb, e.kind) != ("delete", "Workload")]
        self.deletable = set_of(
            w
            for w, each in enumerate(scenario.workloads)
            if scenario.deletion or each.name in deleted
        )
        self.stops = any(
            each.verb == "delete" or each.kind == "LocalQueue" or each._sets("stop_policy")
            for each in self.edits
        )

    def concerned(self, edit: Edit) -> WorkloadSet:
        """The workloads of an edited queue, or the one that is edited itself."""

        def names(each: Workload) -> dict[str, str]:
            local = local_queue_name(each)
            return {"Workload": each.name, "ClusterQueue": each.queue, "LocalQueue": local}

        workloads = enumerate(self.scenario.workloads)
        return set_of(w for w, each in workloads if names(each).get(edit.kind) == edit.name)

    def made(self, stage: Stage) -> list[Edit]:
        return [self.edits[n] for n in sorted(stage.made)]

    def absent(self, stage: Stage, kind: str) -> set[str]:
        return absent(self.edits, [self.edits[n] for n in stage.made - stage.terminating], kind)

    def local_policies(self, stage: Stage) -> Iterator[tuple[WorkloadSet, str]]:
        """The workloads of each LocalQueue that does not run, with its stopPolicy or `MISSING`."""
        for n, edit in enumerate(self.edits):
            if edit.kind != "LocalQueue":
                continue
            policy = edit._get("stop_policy" if n in stage.made else "was", "None")
            if edit.name in self.absent(stage, "LocalQueue"):
                policy = MISSING
            if policy != "None":
                yield self.concerned(edit), policy

    def barred(self, stage: Stage) -> WorkloadSet:
        return union(workloads for workloads, _ in self.local_policies(stage))

    def stop_policies(self, stage: Stage) -> dict[str, str]:
        """By ClusterQueue. One that is being deleted is stopped too."""
        policies: dict[str, str] = {
            each.name: each.stop_policy for each in updated(self.scenario, self.made(stage)).queues
        }
        for edit in (self.edits[n] for n in stage.terminating):
            if edit.kind == "ClusterQueue" and policies[edit.name] == "None":
                policies[edit.name] = "Hold"
        return policies | dict.fromkeys(self.absent(stage, "ClusterQueue"), MISSING)

    def scenario_at(self, stage: Stage) -> Scenario:
        """Queues and workloads keep their numbers, so a missing queue stays as an empty one."""
        scenario, policies = updated(self.scenario, self.made(stage)), self.stop_policies(stage)
        flavors, cohorts = self.absent(stage, "ResourceFlavor"), self.absent(stage, "Cohort")

        def queue(each: ClusterQueue) -> ClusterQueue:
            if policies[each.name] == MISSING:
                return evolve(NOWHERE, name=each.name)
            inactive = policies[each.name] != "None" or any(
                q.flavor in flavors for q in each.quotas
            )
            return (
                evolve(each, stop_policy="Hold")
                if inactive and each.stop_policy == "None"
                else each
            )

        def workload(w: int, each: Workload) -> Workload:
            if w in stage.shut_out:
                return evolve(each, queue=NOWHERE.name, admission=None)
            held = dict(stage.withdrawn).get(w)
            return each if held is None else evolve(each, admission=Admission(held))

        nowhere = [NOWHERE] * any(each.kind == "LocalQueue" for each in self.edits)
        return evolve(
            scenario,
            queues=[*map(queue, scenario.queues), *nowhere],
            cohorts=[each for each in scenario.cohorts if each.name not in cohorts],
            workloads=[workload(*each) for each in enumerate(scenario.workloads)],
            deletion=bool(self.deletable),
        )

    def widest_stages(self) -> Iterator[Stage]:
        """For each set of edits, the stage at which most workloads are served and share trees."""
        places = range(len(self.edits))
        for made in (
            each for count in (*places, len(places)) for each in combinations(places, count)
        ):
            queues = (n for n in made if self.edits[n].kind == "ClusterQueue")
            held_up = (n for n in queues if self.edits[n].verb == "delete")
            yield Stage(frozenset(made), frozenset(held_up))
