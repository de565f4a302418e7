"""The tags of Kueue that are modelled."""

Version = tuple[int, ...]

_NEWEST_PATCH = {12: 10, 13: 10, 14: 8, 15: 8, 16: 9, 17: 8, 18: 6, 19: 2}

TAGS = (
    "v0.10.1",
    "v0.10.3",
    *(f"v0.{minor}.{patch}" for minor, last in _NEWEST_PATCH.items() for patch in range(last + 1)),
)


def version(tag: str) -> Version:
    return tuple(map(int, tag.removeprefix("v").split(".")))


_VERSIONS = {tag: version(tag) for tag in TAGS}


def tags_from(firsts: str, until: str | None = None) -> frozenset[str]:
    """The tags that have a change, given the first to have it on each release branch.

    Every minor release after the last of `firsts` has it too, up to but not including `until`.
    """
    starts = {start[:2]: start for start in map(version, firsts.split())}
    newest, end = max(starts.values()), version(until or "v99.0.0")
    return frozenset(
        tag for tag, each in _VERSIONS.items() if starts.get(each[:2], newest) <= each < end
    )
