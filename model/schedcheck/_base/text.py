"""Small pieces of wording that every layer needs."""

import re


def counted(number: int, noun: str) -> str:
    """`1 step`, or `2,048 steps`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def part_of(scope: str) -> str:
    """What an unfinished search covered: `every run of ...` becomes `some runs of ...`."""
    some, found = re.subn(r"^every (\w+)", r"some \1s", scope)
    return some if found else f"part of {scope}"


def one_line(text: object) -> str:
    """Line breaks, control characters and marks that reverse text, as visible escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def hyphenated(text: str) -> str:
    """Its letters and digits, in lower case, with a hyphen between words."""
    return "-".join(re.findall("[a-z0-9]+", text.lower()))
