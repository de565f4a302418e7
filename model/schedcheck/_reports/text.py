"""Templates, and the escaping that keeps a user's names plain text in each format."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from schedcheck._base.text import counted, one_line
from schedcheck.plugin import Sentence

# Also what GitHub adds to CommonMark: tables, maths, emoji, mentions and bare links.
_MARKDOWN = re.compile(
    r"""[\\`*_\[\]<>|&~$#@] | :(?=\S) | (?<=www)\. | ^[-+=] | (?<=\d)[.)](?=\s|$)""",
    re.VERBOSE | re.IGNORECASE,
)


def markdown(text: object) -> str:
    return _escaped(one_line(text).strip())


def _escaped(text: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        before = match.string[: match.start()]
        # A full stop after digits starts a list only if nothing else precedes them.
        harmless = match[0] in ".)" and before[-1].isdigit() and not before.isdigit()
        return match[0] if harmless else f"\\{match[0]}"

    return _MARKDOWN.sub(escaped, text)


def mermaid(text: object) -> str:
    return re.sub(r"[^A-Za-z0-9 .,=/()-]", lambda match: f"#{ord(match[0])};", one_line(text))


def _code(text: str) -> str:
    """A code span, in which Markdown means nothing."""
    if "`" not in text and text.strip():
        return f"`{text}`"
    fence = "`" * (1 + max(map(len, re.findall("`*", text))))
    return f"{fence} {text} {fence}"


def _with_names(sentence: Sentence, suffix: str) -> str:
    """With each of the user's names set off as code."""
    parts = list(enumerate(map(one_line, sentence.parts)))
    if suffix == "html":
        return Markup().join(
            Markup("<code>%s</code>") % text if n % 2 else text for n, text in parts
        )
    return "".join(_code(text) if n % 2 else _escaped(text) for n, text in parts)


class Verbatim(str):
    """Text that is already in the template's format."""


# HTML and SVG are escaped by jinja2 as well.
_ESCAPES: dict[str, Callable[[object], str]] = {"md": markdown, "py": repr}


@cache
def _environment(suffix: str) -> Environment:
    escape = _ESCAPES.get(suffix, one_line)

    def finalize(value: object) -> str:
        if isinstance(value, Sentence) and suffix in ("md", "html"):
            return _with_names(value, suffix)
        return value if isinstance(value, Verbatim | Markup) else escape(value)

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=suffix in ("html", "svg"),
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "counted": counted,
        # For what a macro has already escaped.
        "verbatim": Verbatim,
        "code": lambda text: Verbatim(_code(one_line(text))),
        "mermaid": lambda text: Verbatim(mermaid(text)),
        # For a line in a fenced block. It must start with words of ours, so it cannot end it.
        "fenced": lambda text: Verbatim(one_line(text)),
    }
    return environment


def render(template: str, **values: Any) -> str:
    """Every value is escaped for the format that the template's name gives."""
    suffix = template.rpartition(".")[2]
    return _environment(suffix).get_template(f"{template}.jinja").render(values)
