"""Trying findings on one cluster, each as often as it takes."""

import secrets
import time
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from attrs import evolve, frozen

from schedcheck._analyses.confirm.errors import RequestFailed
from schedcheck._analyses.confirm.player import Player, Timing, Update
from schedcheck._analyses.confirm.script import Script, scripts_for
from schedcheck._analyses.confirm.tidy import LABEL, removing
from schedcheck._analyses.confirm.verdict import Outcome, Try, judged, most_telling
from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.recording import FORMAT_VERSION
from schedcheck._k8s.documents import Document
from schedcheck.plugin import Confirmable, Policy, Stage
from schedcheck.plugin._registry import release_named

if TYPE_CHECKING:
    from schedcheck._analyses.confirm.client import Client

# Setting up and deleting wait for controllers that batch their work.
_SLOWER = 5


@frozen
class Report:
    """What became of one finding. `shown` is the try on which the outcome rests."""

    id: str
    outcome: Outcome
    sentence: str
    severity: str = ""
    shown: Try | None = None
    tries: int = 0
    seconds: float = 0
    assumptions: tuple[str, ...] = ()
    recording: Mapping[str, Any] | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "severity": self.severity or None,
            "outcome": self.outcome,
            "observed": self.sentence,
            "tries": self.tries,
            "seconds": round(self.seconds, 1),
            "events": list(self.shown.script.run.events) if self.shown else [],
            "assumptions": list(self.assumptions),
        }


def exit_status(reports: Sequence[Report]) -> int:
    outcomes = {each.outcome for each in reports} - {"skipped"}
    return 1 if "harm" in outcomes else 0 if outcomes == {"no harm"} else 3


def playable(found: Counterexample) -> Confirmable:
    """The finding's scheduler. Refuses a finding that no cluster can be made to play."""
    scheduler = found._scheduler
    if not isinstance(scheduler, Confirmable):
        raise InputError(f"findings of {scheduler.title} cannot be played on a cluster")
    if reasons := scheduler.unplayable(found.scenario, found.policy, found.events):
        raise InputError(f"cannot play {'; '.join(reasons)}")
    if not found.events:
        raise InputError("it has no steps to play")
    return scheduler


@frozen
class Settings:
    """`release` is the cluster's, if known. `gates` are meant to differ from a finding's own."""

    namespace: str
    timing: Timing
    tries: int
    release: str | None
    gates: Mapping[str, bool]
    assume: bool

    def release_for(self, found: Counterexample) -> str:
        return self.release or found.policy.release

    def stage(self, script: Script, token: str, *, brief: bool = False) -> Stage:
        run = script.run
        return playable(run).stage(
            run.scenario,
            self.release_for(run),
            f"sc-{token}-",
            self.namespace,
            {LABEL: token},
            {self.timing.hold(cue) for cue in script.cues if cue.held},
            brief=brief,
        )

    def policy_for(self, found: Counterexample) -> Policy:
        """What the cluster is taken to run."""
        scheduler, release = found._scheduler, self.release_for(found)
        is_same = release == found.policy.release
        policy = found.policy if is_same else release_named(scheduler, release)
        return scheduler.with_gates(policy, self.gates) if self.gates else policy


@frozen
class Session:
    """`installation` holds the scheduler's settings, and `version` is the one that it states."""

    cluster: "Client"
    settings: Settings
    installation: Sequence[Document]
    version: str | None

    def confirm(self, found: Counterexample) -> Report:
        scheduler, settings, start = playable(found), self.settings, time.monotonic()
        running = settings.policy_for(found)
        unmet = scheduler.unmet_needs(found.scenario, found.policy, self.installation, running)
        if unmet and not settings.assume:
            sentence = f"the cluster is not set up for it: {'; '.join(unmet)}"
            return Report(found.id, "skipped", sentence, found.severity)
        assumed = [f"this does not matter: {each}" for each in unmet or ()]
        if unmet is None:
            assumed = ["the cluster's Configuration, which was not found, is the finding's"]
        tries: list[Try] = []
        scripts = scripts_for(scheduler, found, settings.timing.rounds)
        for script in islice(cycle(scripts), settings.tries):
            # On a slow cluster, the usual holds can outlast a delayed event that must come later.
            brief = len(tries) // len(scripts) % 2 == 1
            try:
                tries.append(self._try(scheduler, script, brief=brief))
            except RequestFailed as error:
                if not error.is_about_the_object:
                    raise
                return Report(found.id, "undecided", str(error), found.severity)
            if tries[-1].outcome == "harm":
                break
        # A tie between two UIDs can hide the harm from any one try, so a pass takes them all.
        shown = most_telling(tries)
        if shown.outcome == "no harm" and unmet is None and not settings.assume:
            doubt = "but the Configuration was not found: pass --config or --assume"
            shown = evolve(shown, outcome="undecided", sentence=f"{shown.sentence}; {doubt}")
        return Report(
            found.id,
            shown.outcome,
            shown.sentence,
            found.severity,
            shown,
            len(tries),
            time.monotonic() - start,
            tuple(assumed),
            self._recording(found, shown, running, assumed),
        )

    def _try(self, scheduler: Confirmable, script: Script, *, brief: bool) -> Try:
        token, timing, cluster = secrets.token_hex(3), self.settings.timing, self.cluster
        stage, label = self.settings.stage(script, token, brief=brief), f"{LABEL}={token}"
        updates = SimpleQueue[Update]()

        def changed(item: dict[str, Any], deleted: bool) -> None:
            if update := stage.seen(item, deleted=deleted):
                updates.put(update)

        with (
            removing(scheduler, cluster, label, timing.patience * _SLOWER),
            cluster.watching(stage.work[0], label, changed, updates.put),
        ):
            stage.set_up(cluster, timing.patience * _SLOWER)
            seen = Player(scheduler, cluster, stage, updates, timing).play(script)
        return judged(scheduler, script, seen)

    def _recording(
        self, found: Counterexample, shown: Try, running: Policy, assumed: list[str]
    ) -> dict[str, Any]:
        scheduler = found._scheduler
        scenario, policy = scheduler.as_stored(found.scenario, running)
        scenario, _ = scheduler.carried_to(scenario, policy)
        recording = {
            "formatVersion": FORMAT_VERSION,
            "name": f"{found.id}-live",
            "live": True,
            "finding": found.id,
            "outcome": shown.outcome,
            "observed": shown.sentence,
            "assumptions": assumed or None,
            "versions": {"server": self.cluster.version, scheduler.name: self.version},
            "system": scheduler.name,
            "release": policy.release,
            "policy": None if policy.name == policy.release else policy.name,
            "options": scheduler.options(scenario) or None,
            "objects": scheduler.write(scenario, policy),
            "steps": [step.to_json() for step in shown.observation.steps],
        }
        return {key: value for key, value in recording.items() if value is not None}
