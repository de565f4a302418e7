"""How a scheduler's releases differ: by the upstream changes that each has."""

from attrs import frozen


@frozen
class UpstreamChange:
    """One pull request that changed what the scheduler does, or how it reads manifests.

    `summary` is one sentence. A change that `fixes_bug` corrected a scheduling decision. One that
    only `reads_manifests` differently leaves the scheduling of a given scenario as it was.
    """

    pull: int
    url: str
    summary: str
    fixes_bug: bool = False
    reads_manifests: bool = False
