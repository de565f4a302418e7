"""What commands print."""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

if TYPE_CHECKING:
    from schedcheck._analyses.result import Result
    from schedcheck._findings.counterexample import Counterexample
    from schedcheck._search.budget import Budget
    from schedcheck._search.graph import Progress

SECONDS_WITHOUT_BAR = 1

_COLOURS = {"holds": "green", "violated": "red", "undecided": "yellow"}


def printable(text: str) -> str:
    """Users' names must not move the cursor or recolour the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(text: str = "", **style: Any) -> None:
    click.secho(printable(text), **style)


def warn(text: str) -> None:
    say(f"Warning: {text}", err=True)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=1))


@contextmanager
def counting(unit: str, total: int | None = None) -> Iterator["Progress"]:
    """A progress bar on a terminal, for work that takes more than a second."""
    start, bar = time.time(), None

    def show(done: int) -> None:
        nonlocal bar
        if bar is None:
            if time.time() - start < SECONDS_WITHOUT_BAR:
                return
            # Loading it takes longer than a small search, so it comes late and is backdated.
            from tqdm import tqdm

            bar = tqdm(
                total=total, unit=f" {unit}", delay=SECONDS_WITHOUT_BAR, leave=False, disable=None
            )
            bar.start_t = bar.last_print_t = start
        bar.update(done - bar.n)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()


def say_assumed(assumptions: Collection[str]) -> None:
    if assumptions:
        say(f"Assumed: {'; '.join(assumptions)}.")


def finish(
    results: Sequence["Result"],
    out: Path,
    as_json: bool,
    budget: "Budget",
    assumed: Sequence[str] = (),
) -> NoReturn:
    """Saves the counterexamples, prints the results and exits with their status."""
    from schedcheck._analyses.result import exit_status, told_already

    results = [each._assuming(assumed) for each in results]
    saved = iter(_saved([f for r in results for f in r.counterexamples], out, budget))
    paths = [[next(saved) for _ in result.counterexamples] for result in results]
    same = told_already(results)
    if as_json:
        rows: list[dict[str, Any]] = [
            result.to_json() | {"counterexamples": [*map(str, files)]}
            for result, files in zip(results, paths, strict=True)
        ]
        for brief in (each for row in rows for each in row["findings"] if each["id"] in same):
            brief["sameAs"] = same[brief["id"]].id
        print_json({"results": rows})
    else:
        _print(results, paths, same)
    raise click.exceptions.Exit(exit_status(results))


def _saved(findings: Sequence["Counterexample"], out: Path, budget: "Budget") -> Sequence[Path]:
    """Loading what writes pages takes longer than a small search, so it waits for a finding."""
    if not findings:
        return []
    from schedcheck._cli.saving import save_with_remedies

    return save_with_remedies(findings, out, budget)


def _print(
    results: Sequence["Result"],
    paths: Sequence[Sequence[Path]],
    same: Mapping[str, "Counterexample"],
) -> None:
    for result, files in zip(results, paths, strict=True):
        for found, path in zip(result.counterexamples, files, strict=True):
            if found.id in same:
                continue
            remedies = result.details.get("remedies", {}).get(found.id, ())
            advice = "".join(f"  - {each}\n" for each in remedies)
            advice = advice and f"  To remove it:\n{advice}"
            say(f"{found}\n{advice}  Page: {path.with_suffix('.md')}\n")
    shared = [n for r in results[:1] for n in r.notes if all(n in r.notes for r in results)]
    scopes = dict.fromkeys(result.scope for result in results)
    for result in results:
        say(f"{result}, {result.states:,} states", fg=_COLOURS[result.verdict])
        for found in result.counterexamples:
            unshrunk = "" if found.minimal else " (not fully shrunk)"
            what = f"the same harm as {same[found.id].id}" if found.id in same else found._summary
            say(f"  {found.id}  {what}{unshrunk}")
        if result.gap and result.counterexamples and not result.sampled:
            say(f"  There may be more: {result.gap}.")
        own = [note for note in result.notes if note not in shared]
        for note in (*own, *[f"Scope: {result.scope}."] * (len(scopes) > 1)):
            say(f"  {note}")
    if len(scopes) == 1:
        say(f"Scope: {next(iter(scopes))}.")
    for note in shared:
        say(note)
    say_assumed(dict.fromkeys(each for result in results for each in result.assumptions))
