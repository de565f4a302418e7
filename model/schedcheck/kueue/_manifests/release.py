"""The release that reads the manifests."""

from attrs import Factory, define

from schedcheck.kueue._manifests.inventory import Inventory
from schedcheck.kueue._manifests.notes import Notes, listed
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.change import PullRequest
from schedcheck.kueue._releases.releases import gates_of
from schedcheck.kueue._releases.tags import TAGS
from schedcheck.plugin.k8s import name_of


@define
class Release:
    """It keeps the releases that would have given another answer, so ask only where it matters.

    `tag` is None if the manifests are read for no release in particular, and so as the newest.
    """

    tag: str | None
    others: set[str] = Factory(set)
    consulted: set[int] = Factory(set)

    @property
    def name(self) -> str:
        return self.tag or TAGS[-1]

    def has(self, change: PullRequest) -> bool:
        self.consulted.add(change.number)
        return self._answer({tag: change.is_in(tag) for tag in TAGS})

    def turns_on(self, gate: str) -> bool:
        """The gate's default. One that was removed is on, and one that is yet to come is off."""
        self.consulted.update(change.number for change in changes.ALL if gate in change.gates)
        answers, seen = {}, False
        for tag in TAGS:
            known = gates_of(tag).get(gate)
            seen |= known is not None
            answers[tag] = known.default if known else seen
        return self._answer(answers)

    def _answer(self, answers: dict[str, bool]) -> bool:
        self.others.update(tag for tag, each in answers.items() if each != answers[self.name])
        return answers[self.name]


def conversions(inventory: Inventory, release: str | None, notes: Notes) -> list[str]:
    """The assumption about Cohorts of a version that the release does not serve, if it applies.

    Kueue never converted these: on either side of the change, its cluster rejects the other form.
    """
    if release is None:
        return []
    is_beta = changes.COHORT_V1BETA1.is_in(release)
    foreign = [c for c in inventory["Cohort"] if (c.document.version == "v1alpha1") == is_beta]
    if not foreign:
        return []
    form = "v1beta1, with parentName" if is_beta else "v1alpha1, with parent"
    notes.warn(foreign[0]["apiVersion"], f"Kueue {release} rejects this; its Cohorts are {form}")
    return [f"Cohorts are rewritten as {form} ({listed([*map(name_of, foreign)])})"]
