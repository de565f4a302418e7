"""The example with every capability, in as few lines as will conform."""

from dataclasses import dataclass, replace

from easy_backfill import Easy, Job, Model, Scenario

from schedcheck import plugin
from schedcheck.plugin import Adjustment, Parameter, Probe, Tier


@dataclass
class Shape:
    """The machine's CPUs are free."""

    scenario: Scenario
    parameters = (Parameter("cpus", 1, 4),)

    def filled(self, values):
        return replace(self.scenario, cpus=values[0])

    def model(self, scenario, policy, memo, *, reduced):
        fits = all(job.cpus <= scenario.cpus for job in scenario.jobs)
        return Model(scenario, policy) if fits else None

    def ascending(self, policy):
        return []


@dataclass
class Survey:
    scenario: Scenario

    def parts(self):
        return [self.scenario]

    def sample(self, random):
        return Probe(replace(self.scenario, jobs=(Job("a", 1, random.randint(1, 3)),)))

    def tiers(self):
        yield Tier("the jobs that were given", iter([Probe(self.scenario)]))

    def restored(self, scenario):
        return scenario

    def thinner(self, scenario):
        yield replace(scenario, jobs=scenario.jobs[1:])


class Capable(Easy, plugin.Provable, plugin.Auditable, plugin.Remediable, plugin.Exportable):
    formats = ("events",)

    def shape(self, scenario, bounds, pins):
        return Shape(scenario)

    def shapes(self, workloads, policy, *, limits):
        return [Scenario(2, tuple(Job(f"j{n}", n + 1, 2 - n) for n in range(workloads)))]

    def describe_shapes(self, scenarios):
        return "some jobs"

    def survey(self, scenario, policy, *, reduced=True):
        return Survey(scenario)

    def adjustments(self, scenario, policy):
        yield Adjustment("add a CPU", "cpus", 1, lambda each: replace(each, cpus=each.cpus + 1))

    def export(self, form, runs):
        return "\n".join(move.event for move in runs[0].trace.moves)
