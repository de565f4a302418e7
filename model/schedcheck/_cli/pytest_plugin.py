"""The pytest plugin: the `claim` fixture, and the summary of known violations."""

from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from schedcheck._analyses.result import Result
    from schedcheck._findings.counterexample import Counterexample

DEEP_FACTOR = 20
KNOWN, NOTE = "schedcheck known", "schedcheck note"


# Every project that has schedcheck installed loads this plugin, and may have its own `--deep`. So
# each option has a name that nobody else uses, and a short one for where that is free.
_OPTIONS: dict[tuple[str, str], dict[str, Any]] = {
    ("--schedcheck-deep", "--deep"): {
        "action": "store_true",
        "dest": "schedcheck_deep",
        "help": f"multiply the claims' budgets by {DEEP_FACTOR}, and run those marked deep",
    },
    ("--schedcheck-seed", "--hunt-seed"): {
        "type": int,
        "default": 0,
        "dest": "schedcheck_seed",
        "help": "the seed of sampled claims",
    },
}


def pytest_addoption(parser: pytest.Parser) -> None:
    for (name, short), settings in _OPTIONS.items():
        described = f"{settings['help']}; also {short}, unless the project has its own"
        parser.getgroup("schedcheck").addoption(name, **settings | {"help": described})
    parser.addini("schedcheck_out", "the folder for counterexamples", default="counterexamples")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    """Adds a short option only if it is given, and is unknown to every plugin and conftest."""
    yield
    for (_, short), settings in _OPTIONS.items():
        given = [each for each in args if each.partition("=")[0] == short]
        if given and given[0] in parser.parse_known_and_unknown_args(args)[1]:
            parser.getgroup("schedcheck").addoption(short, **settings)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "deep: a schedcheck claim that runs only with --deep")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not config.getoption("schedcheck_deep") and (
        deep := [item for item in items if item.get_closest_marker("deep") and _is_claim(item)]
    ):
        config.hook.pytest_deselected(items=deep)
        items[:] = [item for item in items if item not in deep]


def _is_claim(item: pytest.Item) -> bool:
    """Whether its `claim` is our fixture, or one of the project's that builds on ours."""
    known = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    for definition in reversed(known.get("claim", ())):
        if definition.func.__module__ == __name__:
            return True
        if "claim" not in definition.argnames:
            break
    return False


def _out(config: pytest.Config) -> Path:
    return config.rootpath / str(config.getini("schedcheck_out"))


def _completed(result: "Result", config: pytest.Config) -> list["Counterexample"]:
    from schedcheck._analyses.pages import all_completed

    xdist_workers = getattr(config, "workerinput", {}).get("workercount", 1)
    return all_completed(result.counterexamples, xdist_workers)


class Claim:
    """States what a `Result` is expected to be."""

    def __init__(self, config: pytest.Config, report: Callable[[str, object], None]) -> None:
        self.deep: bool = config.getoption("schedcheck_deep")
        self.seed: int = config.getoption("schedcheck_seed")
        self._config, self._report = config, report

    def budget(self, count: int) -> int:
        """A number of examples, states or solver steps, which `--deep` raises."""
        return count * DEEP_FACTOR if self.deep else count

    def holds(self, result: "Result") -> None:
        """Fails on a violation, on an unfinished search, and on a sample that tested nothing."""
        __tracebackhide__ = True
        self._expect(result)
        if result.verdict == "undecided" and not result.sampled:
            pytest.fail(str(result), pytrace=False)
        if result.sampled and result.vacuous:
            advice = "so this sample tests nothing; try more examples"
            pytest.fail(f"{result}: {result.vacuous}, {advice}", pytrace=False)
        if result.sampled or result.vacuous:
            self._report(NOTE, str(result))

    def known(
        self, result: "Result", finding: str, *findings: str, rare: Sequence[str] = ()
    ) -> None:
        """Fails unless these violations, and no others, are found.

        Each is named by its code, or by whole words of its label, `kind: cause`. The `rare` ones
        are known too, but a sampled search need not find them.
        """
        __tracebackhide__ = True
        self._expect(result, finding, *findings, rare=[rare] if isinstance(rare, str) else rare)
        if result.gap and not result.sampled:
            self._report(NOTE, f"{result}; there may be more: {result.gap}")

    def _expect(self, result: "Result", *known: str, rare: Sequence[str] = ()) -> None:
        __tracebackhide__ = True
        problems = []
        for found in _completed(result, self._config):
            label, page = found._summary, self._save(found)
            if any(map(found._finding.is_named_by, (*known, *rare))):
                self._report(KNOWN, f"{page}  {found.policy.name}  {label}")
            else:
                problems.append(f"New violation, {label}\n{found}\nSee {page}")
        for part in known:
            if not any(found._finding.is_named_by(part) for found in result.counterexamples):
                problems.append(f"The known violation {part!r} is no longer found: {result}")
        if problems:
            pytest.fail("\n\n".join(problems), pytrace=False)

    def _save(self, found: "Counterexample") -> Path:
        from schedcheck._reports.store import save

        page = save(found, _out(self._config)).with_suffix(".md")
        here = self._config.invocation_params.dir
        return page.relative_to(here) if page.is_relative_to(here) else page


@pytest.fixture
def claim(request: pytest.FixtureRequest) -> Claim:
    """Says of a schedcheck result that it `holds` or is a `known` violation."""
    return Claim(request.config, lambda key, line: request.node.user_properties.append((key, line)))


def pytest_terminal_summary(terminalreporter: Any) -> None:
    stats = terminalreporter.stats
    reports = sorted((*stats.get("passed", ()), *stats.get("failed", ())), key=lambda r: r.nodeid)
    for key, title in (
        (NOTE, "sampled, vacuous or unfinished claims"),
        (KNOWN, "known violations"),
    ):
        lines = []
        for report in reports:
            if own := [f"  {line}" for name, line in report.user_properties if name == key]:
                lines += [report.nodeid, *dict.fromkeys(own)]
        if lines:
            terminalreporter.section(f"schedcheck: {title}")
            terminalreporter.line("\n".join(lines))
