"""EASY backfilling: a job may pass the head of the queue if that cannot delay the head.

Only the head is protected. First come, first served, every job becomes the head in the end.
Shortest first, a long job may never do so.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, NamedTuple

from schedcheck import plugin
from schedcheck.plugin import BadCycle, Cause, Cycle, Fault, InputError, Move, Plan, Property
from schedcheck.plugin.k8s import Document, Field, name_of, require_unique


class Job(NamedTuple):
    name: str
    cpus: int
    hours: int


@dataclass(frozen=True)
class Scenario:
    cpus: int
    jobs: tuple[Job, ...]


@dataclass(frozen=True)
class Policy:
    name: str
    release: str
    shortest_first: bool
    system: str = "easy"


class State(NamedTuple):
    queue: tuple[Job, ...] = ()
    running: tuple[tuple[int, Job], ...] = ()
    """Each with the hours that it has left, the first to end first."""


@dataclass(frozen=True)
class Model:
    scenario: Scenario
    policy: Policy
    initial = State()

    def moves(self, state: State) -> list[tuple[Move, State]]:
        """A job may be submitted whenever it is not in the system. Time must pass."""
        moves = [
            (Move(f"submit {job.name}"), self._schedule([*state.queue, job], state.running))
            for job in self.scenario.jobs
            if self._status(state, job) == "finished"
        ]
        if state.running:
            running = [(left - 1, job) for left, job in state.running if left > 1]
            moves.append((Move("wait 1h", fair=True), self._schedule(state.queue, running)))
        return moves

    def changes(self, before: State, move: Move, after: State) -> dict[str, str]:
        changed = (
            j for j in self.scenario.jobs if self._status(before, j) != self._status(after, j)
        )
        return {job.name: self._status(after, job) for job in changed}

    def _status(self, state: State, job: Job) -> str:
        running = (f"running for {left}h more" for left, each in state.running if each == job)
        return "queued" if job in state.queue else next(running, "finished")

    def _schedule(self, queue: Sequence[Job], running: Sequence[tuple[int, Job]]) -> State:
        """Starts each job that fits, unless it would delay the first that does not: the head."""
        if self.policy.shortest_first:
            queue = sorted(queue, key=lambda job: job.hours)
        waiting: list[Job] = []
        for job in queue:
            started = [*running, (job.hours, job)]
            delays = waiting and self._start(waiting[0], started) > self._start(waiting[0], running)
            if self._start(job, running) > 0 or delays:
                waiting.append(job)
            else:
                running = started
        return State(tuple(waiting), tuple(sorted(running)))

    def _start(self, job: Job, running: Sequence[tuple[int, Job]]) -> int:
        """In how many hours the job will fit. For the head, that is its reservation."""
        return min(
            time
            for time in (0, *(left for left, _ in running))
            if job.cpus + sum(j.cpus for left, j in running if left > time) <= self.scenario.cpus
        )


def _plan_starvation(model: Model) -> Plan:
    def stays_queued(job: Job) -> BadCycle[State, Move]:
        return BadCycle(Fault("passed-over", (job.name,)), Cycle(lambda s: job in s.queue))

    goals = [stays_queued(job) for job in model.scenario.jobs]
    return Plan(model, goals, relevant=lambda state, _: bool(state.queue), idle="no job waits")


PASSED_OVER = Cause("always-passed", "other jobs keep starting ahead of it", kind="passed-over")
STARVATION = Property("starvation", "Every job starts.", _plan_starvation, causes=[PASSED_OVER])


class Easy(plugin.Scheduler):
    name = "easy"
    title = "EASY"
    scenario_type = Scenario

    def __init__(self) -> None:
        self.releases = {name: Policy(name, name, name == "sjf") for name in ("fcfs", "sjf")}
        self.properties = {STARVATION.name: STARVATION}

    def read(self, documents: Sequence[Document], options: Mapping[str, Any]) -> plugin.Reading:
        if unknown := sorted(options.keys() - {"assume"}):
            raise InputError(f"EASY has no option {unknown[0]}")
        items: dict[str, list[Field]] = {"Machine": [], "Job": []}
        for item in map(Field.of, documents):
            items[item["kind"].choice(items)].append(item)
        if len(items["Machine"]) != 1 or not items["Job"]:
            raise InputError("give one Machine and at least one Job")
        require_unique(items["Job"], namespaced=False)
        jobs = []
        for item in items["Job"]:
            spec = item["spec"].only("cpus hours")
            cpus, hours = spec["cpus"].integer(minimum=1), spec["hours"].integer(minimum=1)
            jobs.append(Job(name_of(item), cpus, hours))
        cpus = items["Machine"][0]["spec"].only("cpus")["cpus"].integer(minimum=1)
        return plugin.Reading(Scenario(cpus, tuple(jobs)))

    def write(self, scenario: Scenario, policy: Policy) -> list[dict[str, Any]]:
        return [{"kind": "Machine", "spec": {"cpus": scenario.cpus}}] + [
            {"kind": "Job", "metadata": {"name": name}, "spec": {"cpus": cpus, "hours": hours}}
            for name, cpus, hours in scenario.jobs
        ]

    def model(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> Model:
        for job in scenario.jobs:
            if job.cpus > scenario.cpus:
                raise InputError(f"Job {job.name} needs more CPUs than the Machine has")
        return Model(scenario, policy)

    def scope(self, scenario: Scenario) -> str:
        jobs = plugin.counted(len(scenario.jobs), "job")
        return f"every run of {jobs}, submitted on any hour and again once finished"

    def draw(self, random: Random, policy: Policy, property_name: str) -> Scenario:
        cpus, names = random.randint(2, 4), "abcd"[: random.randint(2, 4)]
        jobs = (Job(name, random.randint(1, cpus), random.randint(1, 3)) for name in names)
        return Scenario(cpus, tuple(jobs))

    def simpler(self, scenario: Scenario, *, keep_configuration: bool) -> Iterator[Scenario]:
        jobs = scenario.jobs
        for n, job in enumerate(jobs):
            if len(jobs) > 1:
                yield replace(scenario, jobs=jobs[:n] + jobs[n + 1 :])
            for less in (job._replace(cpus=job.cpus - 1), job._replace(hours=job.hours - 1)):
                if less.cpus and less.hours:
                    yield replace(scenario, jobs=(*jobs[:n], less, *jobs[n + 1 :]))
        if not keep_configuration:
            yield replace(scenario, cpus=scenario.cpus - 1)

    def size(self, scenario: Scenario) -> tuple[int, ...]:
        return len(scenario.jobs), scenario.cpus, sum(j.cpus + j.hours for j in scenario.jobs)


SCHEDULER = Easy()
