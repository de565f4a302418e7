"""Keeps every page of counterexamples/ up to date, also those that no claim finds any more."""

from importlib import import_module
from pathlib import Path

from schedcheck._reports.refresh import refresh
from schedcheck.plugin import Property, scheduler_named, systems

FOLDER = Path(__file__).parent.parent / "counterexamples"
# Every id that has ever been published. Nothing is removed from it.
PUBLISHED = Path(__file__).with_name("published.txt")


def test_no_page_has_gone_and_each_is_up_to_date(claim):
    """With --deep, their remedies and releases are searched for again."""
    published = set(PUBLISHED.read_text().split())
    files = [FOLDER / f"{name}.{suffix}" for name in published for suffix in ("json", "md", "yaml")]
    assert [path.name for path in files if not path.is_file()] == []

    names = sorted(path.stem for path in PUBLISHED.parent.glob("*.py"))
    modules = [import_module(f"properties.{name}") for name in names if name[:5] != "test_"]
    defined = [each for module in modules for each in vars(module).values()]
    kinds = tuple(type(next(iter(scheduler_named(name).releases.values()))) for name in systems())
    policies = [each for each in defined if isinstance(each, kinds)]
    properties = [each for each in defined if isinstance(each, Property)]
    for path in sorted(FOLDER.glob("*.json")):
        refresh(path, policies, properties, search=claim.deep)
        published.add(path.stem)
    PUBLISHED.write_text("".join(f"{name}\n" for name in sorted(published)))
