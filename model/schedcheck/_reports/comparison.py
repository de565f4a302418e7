"""A comparison as a table for the terminal, as Markdown for a pull request, and as JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tabulate import tabulate

from schedcheck._analyses.compare.cells import CHANGES, Cell, Item
from schedcheck._base.text import counted, one_line
from schedcheck._findings.counterexample import Counterexample
from schedcheck._reports.text import Verbatim, render

LEGEND = (
    "Counts are scenarios, each searched under the policy and under {reference}: it fixes those "
    "that only {reference} violates, leaves those that both do, and breaks those that only it does."
)


class Report:
    def __init__(self, title: str, cells: Sequence[Cell], out: Path) -> None:
        self.title, self.cells, self._out = title, cells, out
        self.policies = list(dict.fromkeys(cell.result.policy.name for cell in cells))
        self.rows: dict[str, list[Cell]] = {}
        for cell in cells:
            self.rows.setdefault(cell.result.property_name, []).append(cell)
        self.scopes = list(dict.fromkeys(map(_scope, cells)))
        assumed = dict.fromkeys(each for cell in cells for each in cell.result.assumptions)
        self.closing = [LEGEND.format(reference=self.policies[0])] * (len(self.policies) > 1)
        self.closing += [f"Assumed: {'; '.join(assumed)}."] * bool(assumed)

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
        return self.scopes.index(_scope(cell)) + 1

    def finding(self, item: Item) -> str:
        count = f"{item.change} {item.scenarios}"
        if item.change is None:
            count = counted(item.scenarios, "scenario")
        return f"{count}: {item.example._summary}"

    def path(self, found: Counterexample, suffix: str = ".md") -> str:
        return str(self._out / f"{found.id}{suffix}")

    def link(self, found: Counterexample) -> Verbatim:
        return Verbatim(quote(self.path(found)))

    def text(self) -> str:
        def shown(cell: Cell) -> str:
            return "\n".join((f"{self.verdict(cell)} [{self.scope(cell)}]", *self.changes(cell)))

        lines = []
        for cell in self.cells:
            if cell.items:
                result = cell.result
                lines.append(one_line(f"{result.property_name} on {result.policy.name}"))
                for item in cell.items:
                    lines += [f"  {self.finding(item)}", f"    {self.path(item.example)}"]
                lines.append("")
        lines += [f"[{number}] {scope}" for number, scope in enumerate(self.scopes, start=1)]
        rows = [[one_line(name), *map(shown, cells)] for name, cells in self.rows.items()]
        header = [self.title, *map(one_line, self.policies)]
        table = tabulate(rows, header, "simple_grid", disable_numparse=True)
        return "\n".join((*lines, *self.closing, "", table))

    def markdown(self) -> str:
        return render("comparison.md", report=self).rstrip()

    def to_json(self) -> dict[str, Any]:
        def item_json(item: Item) -> dict[str, Any]:
            found = item.example
            return {
                "change": item.change,
                "scenarios": item.scenarios,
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
            for cell in self.cells
        ]
        return {"reference": self.policies[0], "results": results}


def _scope(cell: Cell) -> str:
    result = cell.result
    remark = result.vacuous if result.verdict == "holds" else None
    remark = remark or (None if result.sampled else result.gap)
    return f"Searched {result.scope}" + (f"; {remark}." if remark else ".")
