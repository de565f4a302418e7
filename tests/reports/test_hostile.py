"""Whatever users call things, it stays text."""

import ast
import html
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import cmarkgfm
import pytest
import yaml
from attrs import evolve
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from schedcheck import InputError, load_counterexample
from schedcheck._analyses.describe import describe
from schedcheck._analyses.exports import exported
from schedcheck._cli.export import FORMATS
from schedcheck._reports.store import save
from schedcheck._reports.text import markdown
from tests.reports import own
from tests.reports.examples import DERIVED, HOSTILE, LOOP, hostile

CASES = [(), (own.hostile_policy,), ("v0.19.2", own.hostile_property)]
cases = pytest.mark.parametrize("case", CASES, ids=["names", "policy", "property"])


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def on_github(text):
    return cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"\\`*_[]()<>|&~#!-+=.:; 1a", "www.a.org", "http://a.org"])))
def test_escaped_markdown_renders_as_the_text_itself(pieces):
    text = f"{''.join(pieces)}".strip() or "a"
    rendered = re.fullmatch("<p>([^<]*)</p>\n", on_github(markdown(text)))
    assert html.unescape(rendered[1]) == text


@cases
def test_in_the_folder_and_on_its_pages(case, tmp_path):
    found = hostile(*case)
    path = save(found, tmp_path / "a" / "b")
    assert re.fullmatch(r"[a-z0-9][-a-z0-9]*\.json", path.name)
    assert {each.parent for each in tmp_path.rglob("*.*")} == {tmp_path / "a" / "b"}
    source = path.with_suffix(".md").read_text()
    page, index = (
        Parsed(on_github(source)),
        Parsed(on_github((path.parent / "README.md").read_text())),
    )
    assert not {"img", "script", "b", "del"} & {*page.tags, *index.tags}
    assert (page.tags.count("h1"), page.tags.count("pre")) == (1, 4)
    assert index.tags.count("td") == (5 if found.policy.name != found.policy.release else 0)
    for name, link in (*page.attributes, *index.attributes):
        assert name != "href" or link.startswith((found.id, "https://github.com/kubernetes"))
    assert all(f"\n{each.name}\n" in page.text for each in found.scenario.workloads)
    for label in re.findall(r"(?m)^    participant p\d as (.*)", source):
        assert re.fullmatch(r"([\w .,=/()-]|#\d+;)+", label)


@pytest.mark.parametrize("case", [CASES[0], CASES[2]], ids=["names", "property"])
def test_in_a_draft_of_an_issue(case):
    found = hostile(*case)
    draft = Parsed(on_github(FORMATS["issue"](describe(found))))
    assert not {"img", "script", "b", "del"} & set(draft.tags)
    assert (draft.tags.count("h1"), draft.tags.count("pre")) == (1, 2)
    assert found._story.headline in draft.text


@cases
def test_in_html_and_svg(case):
    found = hostile(*case)
    page = Parsed(FORMATS["html"](describe(found)))
    assert (page.tags.count("script"), page.tags.count("img")) == (1, 0)
    assert not [name for name, _ in page.attributes if name.startswith("on")]
    assert HOSTILE[3] in page.text
    picture = ElementTree.fromstring(FORMATS["svg"](describe(found)))
    assert {each.tag.partition("}")[2] for each in picture.iter()} == {
        "svg",
        "title",
        "rect",
        "text",
    }
    assert HOSTILE[0] in [each.text for each in picture]


@cases
def test_in_a_regression_test(case):
    found = hostile(*case)
    assigned = {
        node.targets[0].id: node.value
        for node in ast.parse(FORMATS["pytest"](describe(found))).body
        if isinstance(node, ast.Assign)
    }
    assert ast.literal_eval(assigned["FINDING"]) == found._story.headline
    assert ast.literal_eval(assigned["STORED"]) == found.to_json()


def test_in_commands_for_kubectl():
    with pytest.raises(InputError, match="needs a name of at most 62"):
        exported(hostile(), None, "kubectl")
    plain = load_counterexample(DERIVED, own.unsticky)
    texts = [
        exported(each, None, "kubectl")
        for each in (plain, evolve(plain, policy=own.hostile_policy))
    ]
    assert list(yaml.safe_load_all(texts[0])) == list(yaml.safe_load_all(texts[1]))
    assert len(texts[0].splitlines()) == len(texts[1].splitlines())


@pytest.mark.parametrize("member", ["release", "policy", "property"])
def test_a_file_never_chooses_code_to_import(member, run, tmp_path):
    (tmp_path / f"planted_{member}.py").write_text("open('imported', 'w').close()")
    data = json.loads(LOOP.read_text()) | {member: f"planted_{member}:x"}
    (tmp_path / "x.json").write_text(json.dumps(data))
    assert run("minimize", "x.json").exit_code == 2
    run("export", "x.json", "--format", "html")
    run("replay", "x.json")
    assert not (tmp_path / "imported").exists()


def test_a_stored_file_opens_whatever_the_names(tmp_path):
    found = hostile()
    assert load_counterexample(save(found, tmp_path)).to_json() == found.to_json()
