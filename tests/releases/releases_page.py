"""Writes docs/releases.md from the list of changes, the recordings and the track record."""

import gzip
import re

from benchmarks import track_record
from schedcheck.kueue import RELEASES
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.releases import gates_of
from schedcheck.plugin._release_names import in_ranges
from tests.data import RECORDINGS, ROOT

PAGE = ROOT / "docs" / "releases.md"
COMMAND = ".venv/bin/python -m tests.releases.releases_page"

OPENING = f"""\
# Kueue's releases

{len(RELEASES)} tags are modelled: {in_ranges(RELEASES, RELEASES)}. Each is the set of its \
[upstream changes](#changes),
which makes {len(SCHEDULER.alike_releases())} distinct behaviours. Fixes are backported, so the \
tags do not form a chain.

This page is generated: `{COMMAND}`.

## Choosing a release

| Given | Checked |
|---|---|
| `--release v0.17.3` | That tag, with a warning if the input names another |
| `--release v0.17` | Its newest patch |
| Input that names a version | That one, and the verdict says so. Two that disagree are an error |
| Neither | The newest |
| A tag that is not modelled | Nothing: the error names the nearest. With `--assume` that one is \
checked, and the verdict says so |

The input names a version by the image of Kueue's Deployment; or else by an image tag in Helm
values or a kustomization; or else by Kueue's chart or released manifests in a `Chart.yaml`, a
kustomization, a Flux HelmRelease or OCIRepository, or an Argo CD Application.

`--gate NAME=true` goes with every `--release`, and wins over the input's setting. Wherever a
release is named, in Python too, `v0.19+NAME=true` means the same. A finding keeps the gate in its
Configuration, so it replays without the option.

## `schedcheck bisect`

```sh
schedcheck bisect counterexamples/priority-inversion-a2d2bf.json
schedcheck bisect manifests/ --property preemption-loop
```

It searches one scenario once for each distinct behaviour, and says where the finding began and
ended. It finds the change responsible by taking back, one by one, the changes between the two tags.
Each release reads manifests [in its own way](manifests.md#jobs). A feature gate that a release
lacks is left out there, and the output says so. The exit status is 0.

| JSON key | Has |
|---|---|
| `violated` | The tags that violate the property. Those in `otherCause` do so only by another \
[cause](causes.md) than the finding's |
| `holds` | The tags on which nothing was found. `scopes` says what was searched there: for \
manifests without workloads, what [`check`](check.md) got through in its share of `--budget` |
| `undecided`, `notModelled` | The others, with `reasons` by tag |
| `began`, `ended` | For each such place, the first `releases` on each branch, and the `changes` \
responsible: one, unless several could not be told apart |
"""


def table(header, rows):
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def link(change):
    return f"[{change.number}]({change.described.url})"


def recorded_tags():
    texts = (gzip.decompress(path.read_bytes()) for path in RECORDINGS.glob("*.jsonl.gz"))
    tags = {tag.decode() for text in texts for tag in re.findall(rb'"release": ?"([^"]+)"', text)}
    return tags & RELEASES.keys()


def evidence():
    recorded = recorded_tags()
    alike = {tag for group in SCHEDULER.alike_releases() if recorded & set(group) for tag in group}
    kinds = {
        "Recorded: the model replays runs of its real scheduler": recorded,
        "Inferred from the diffs to behave as a recorded tag": alike - recorded,
        "Inferred from the diffs, and unlike every recorded tag": RELEASES.keys() - alike,
    }
    rows = [(kind, len(tags), in_ranges(tags, RELEASES)) for kind, tags in kinds.items() if tags]
    return "\n## Recorded and inferred\n\n" + table(("Evidence", "Tags", "Which"), rows)


def listed():
    def kind(change):
        return "fix" if change.fixes_bug else "manifests" if change.reads_manifests else ""

    rows = [(link(c), in_ranges(c.tags, RELEASES), c.summary, kind(c)) for c in changes.ALL]
    return "\n## Changes\n\n" + table(("Pull request", "Tags", "Change", "Kind"), rows)


def gates():
    settings = {}
    for tag in RELEASES:
        for name, gate in gates_of(tag).items():
            settings.setdefault(name, {}).setdefault(gate, []).append(tag)
    rows = [
        (f"`{name}`", "on" if gate.default else "off", gate.stage, in_ranges(tags, RELEASES))
        for name, by_gate in sorted(settings.items())
        for gate, tags in by_gate.items()
    ]
    about = "Both settings of these are modelled, except where a gate is GA.\n\n"
    return f"\n## Feature gates\n\n{about}" + table(("Gate", "Default", "Stage", "Tags"), rows)


def record():
    results, rows = track_record.kept(), []
    for fix in track_record.FIXES:
        result = results[str(fix.number)]
        found = result["property"] and f"`{result['property']}`: `{result['code']}`"
        outcome, tag = found or "**missed**", track_record.sides(fix)[1].release
        if option := track_record.OPTIONS.get(fix):
            outcome += f", with `--{option.replace('_', '-')}`"
        rows.append((link(fix), tag, outcome, result["scenarios"]))
    found = sum(bool(results[str(fix.number)]["property"]) for fix in track_record.FIXES)
    return f"""
## Track record

An unaided hunt finds {found} of the {len(rows)} scheduling bugs that these changes fixed.
`python -m benchmarks.track_record` takes each fix out of the oldest release that has it, and draws
the scenarios of `hunt --states {track_record.BUDGET.states}` for every default property in turn.
A bug is found once a scenario breaks a property without the fix, and holds with it. The last column
counts that property's scenarios until then. For a miss, it counts those drawn for every property.
A bug in a feature that a hunt draws only on request is hunted with that option. To save time, a
scenario that lacks the feature is counted but not searched, and the benchmark's `--property` went
further for the likeliest properties. So a count is an upper bound, and a miss after few scenarios
says little.

This is hindsight: the properties and the generator were written with knowledge of these bugs. And
the first scenario that a fix cures need not show the harm that was reported upstream.

No hunt can find three of them. Before 10891 Kueue crashes, which makes a search undecided and
breaks no property. Before 13685 and 12786, the uses that went wrong are [refused](model.md).

""" + table(("Fix", "Release", "Found as", "Scenarios"), rows)


def page():
    return OPENING + evidence() + record() + gates() + listed()


if __name__ == "__main__":
    PAGE.write_text(page())
