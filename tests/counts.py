"""`python -m tests.counts` brings the counts in the manual up to date. A test keeps them so."""

import gzip
import re

from schedcheck.kueue import RELEASES
from tests.data import COSCHEDULING_RECORDINGS, KUEUE_RECORDINGS, ROOT


def runs_in(files):
    return sum(len(gzip.decompress(each.read_bytes()).splitlines()) for each in files)


def mechanisms():
    index = (ROOT / "counterexamples/README.md").read_text()
    return int(re.search(r"(\d+) mechanisms", index)[1])


def counts():
    """Each page, the words that follow a count on it, and what that count is."""
    kueue = runs_in(KUEUE_RECORDINGS)
    return [
        ("README.md", "tags", len(RELEASES)),
        ("README.md", "recordings of the real scheduler", kueue),
        ("README.md", "recordings of kube-scheduler", runs_in(COSCHEDULING_RECORDINGS)),
        ("README.md", "mechanisms", mechanisms()),
        ("docs/model.md", "committed recordings", kueue),
    ]


def counted():
    """The text of each such page, with its counts put right."""
    pages = {}
    for name, words, count in counts():
        text = pages.get(name) or (ROOT / name).read_text()
        following = r"\s+".join(words.split())
        pages[name], found = re.subn(rf"\b[\d,]+(?=\s+{following}\b)", f"{count:,}", text)
        assert found, f"{name} does not count its {words}"
    return pages


if __name__ == "__main__":
    for name, text in counted().items():
        (ROOT / name).write_text(text)
