"""A comparison as a table for the terminal, as Markdown for a pull request, and as JSON."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from schedcheck._analyses.compare.cells import CHANGES, Cell, Item
from schedcheck._base.text import counted, one_line
from schedcheck._findings.affected import in_ranges
from schedcheck._findings.counterexample import Counterexample
from schedcheck._reports.text import render

LEGEND = (
    "Counts are scenarios, each searched under the policy and under {reference}: it fixes those "
    "that only {reference} violates, leaves those that both do, and breaks those that only it "
    "does. A scenario with several findings is counted under its worst."
)


# GitHub refuses a comment of more than 65,536 characters.
MOST_CHARACTERS = 65_000


class Report:
    """With `alike`, each policy stands for a group of the `releases`, and there are too many for
    a column each. Those with the same result then share a row, and the first one's findings.
    """

    def __init__(
        self,
        title: str,
        cells: Sequence[Cell],
        out: Path,
        remarks: Sequence[str] = (),
        alike: Mapping[str, Sequence[str]] | None = None,
        releases: Sequence[str] = (),
    ) -> None:
        self.title, self.cells, self._out, self._alike = title, cells, out, alike or {}
        self.policies = list(dict.fromkeys(cell.result.policy.name for cell in cells))
        merged: dict[object, list[Cell]] = {}
        for cell in cells:
            merged.setdefault(self._gist(cell) if alike else id(cell), []).append(cell)
        self.shown = [first for first, *_ in merged.values()]
        self._names = {
            id(same[0]): in_ranges({tag for each in same for tag in self._tags(each)}, releases)
            for same in (merged.values() if alike else ())
        }
        self.scopes = list(dict.fromkeys(map(self._scope, self.shown)))
        assumed = dict.fromkeys(each for cell in cells for each in cell.result.assumptions)
        self.closing = list(remarks)
        self.closing += [LEGEND.format(reference=self.policies[0])] * (len(self.policies) > 1)
        self.closing += [f"Assumed: {'; '.join(assumed)}."] * bool(assumed)

    def _tags(self, cell: Cell) -> Sequence[str]:
        return self._alike[cell.result.policy.name]

    def _scope(self, cell: Cell) -> str:
        result = cell.result
        remark = result.vacuous if result.verdict == "holds" else None
        remark = remark or (None if result.sampled else result.gap)
        text = f"Searched {result.scope}" + (f"; {remark}." if remark else ".")
        if self._alike:
            return re.sub(
                f"({re.escape(self.title)} )?{re.escape(result.policy.release)}",
                "the release",
                text,
            )
        return text

    def _gist(self, cell: Cell) -> object:
        """The reference's own counts read as those of a release that leaves them all."""
        items = {(i.change or "leaves", i.scenarios, i.example.code) for i in cell.items}
        changes = {change: n for change, n in cell.changes.items() if change != "leaves"}
        name, verdict = cell.result.property_name, self.verdict(cell)
        return name, verdict, self._scope(cell), frozenset(items), frozenset(changes.items())

    def name(self, cell: Cell) -> str:
        return self._names.get(id(cell)) or cell.result.policy.name

    def table(self) -> tuple[list[str], list[list[Cell | str]]]:
        """The header and the rows."""
        if self._alike:
            rows: list[list[Cell | str]] = [
                [cell.result.property_name, cell, self.name(cell)] for cell in self.shown
            ]
            return ["Property", "Result", f"Releases of {self.title}"], rows
        by_property: dict[str, list[Cell | str]] = {}
        for cell in self.cells:
            name = cell.result.property_name
            by_property.setdefault(name, [name]).append(cell)
        return [self.title, *self.policies], list(by_property.values())

    def verdict(self, cell: Cell) -> str:
        result = cell.result
        if result.verdict == "holds" and result.vacuous:
            return "holds vacuously"
        if result.details.get("modelled") is False:
            return "not modelled"
        return "none found" if result.verdict == "undecided" and result.sampled else result.verdict

    def changes(self, cell: Cell) -> list[str]:
        return [f"{change} {count}" for change, count in cell.changes.items()]

    def scope(self, cell: Cell) -> int:
        return self.scopes.index(self._scope(cell)) + 1

    def findings(self, cell: Cell) -> list[tuple[str, Counterexample | None]]:
        """Lines whose counts add up to the cell's, each with its example if it has one."""
        lines: list[tuple[str, Counterexample | None]] = []
        for item in cell.items:
            count = f"{item.change} {item.scenarios}"
            if item.change is None:
                count = counted(item.scenarios, "scenario")
            if item.also:
                also = f"also in {item.also} of those above"
                count = f"{count}, and {also}" if item.scenarios else also
            lines.append((f"{count}: {item.example._summary}", item.example))
        listed = sum(item.scenarios for item in cell.items if item.change == "undecided")
        if lines and (rest := cell.changes.get("undecided", 0) - listed):
            lines.append((f"undecided {rest}: not searched to the end, or not modelled", None))
        return lines

    def path(self, found: Counterexample, suffix: str = ".md") -> str:
        return str(self._out / f"{found.id}{suffix}")

    def text(self) -> str:
        def shown(cell: Cell | str) -> str:
            if isinstance(cell, str):
                return one_line(cell)
            return "\n".join((f"{self.verdict(cell)} [{self.scope(cell)}]", *self.changes(cell)))

        lines = []
        for cell in (each for each in self.shown if each.items):
            lines.append(one_line(f"{cell.result.property_name} on {self.name(cell)}"))
            for finding, example in self.findings(cell):
                lines += [f"  {finding}", *([f"    {self.path(example)}"] if example else ())]
            lines.append("")
        lines += [f"[{number}] {scope}" for number, scope in enumerate(self.scopes, start=1)]
        header, rows = self.table()
        table = tabulate(
            [[*map(shown, row)] for row in rows],
            [*map(one_line, header)],
            "simple_grid",
            disable_numparse=True,
        )
        return "\n".join((*lines, *self.closing, "", table))

    def markdown(self) -> str:
        """One comment. What would make it too long is left out, and it then says so."""
        broken = [cell for cell in self.shown if "breaks" in cell.changes]
        listed = [cell for cell in self.shown if cell.items]
        most = len(listed)
        while True:
            text = render("comparison.md", report=self, broken=broken, listed=listed, most=most)
            if len(text) <= MOST_CHARACTERS or not most:
                return text.rstrip()
            most //= 2

    def to_json(self) -> dict[str, Any]:
        def item_json(item: Item) -> dict[str, Any]:
            found = item.example
            return {
                "change": item.change,
                "scenarios": item.scenarios,
                "also": item.also,
                "kind": found.kind,
                "cause": found.cause,
                "code": found.code,
                "severity": found.severity,
                "counterexample": self.path(found, ".json"),
            }

        results = [
            cell.result.to_json()
            | {
                "counterexamples": [self.path(c, ".json") for c in cell.result.counterexamples],
                "changes": {change: cell.changes.get(change, 0) for change in CHANGES},
                "examples": [*map(item_json, cell.items)],
            }
            | ({"releases": list(self._tags(cell))} if self._alike else {})
            for cell in self.cells
        ]
        return {"reference": self.policies[0], "results": results}
