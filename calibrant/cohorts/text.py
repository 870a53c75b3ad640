"""What a heading or cell says, whatever way it was typed."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

MISSING_MARKERS = frozenset(
    ["", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "#null!", r"\n", "missing"]
)
"""What programs write for a missing value. "None" and "unknown" can be real answers."""

_INVISIBLE = dict.fromkeys([0x00, 0x1A, 0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _INVISIBLE | _FULL_WIDTH | {ord("−"): ord("-")}
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z][a-z])")


def clean(text: str) -> str:
    """The text without stray spaces and invisible characters."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text).translate(_PLAIN)
    return " ".join(text.split())


def fold(text: str) -> str:
    """What is compared of a value: `Male` equals `male`, and `1.0` equals `1`."""
    folded = clean(text).casefold()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(folded)) else folded


def words(heading: str) -> list[str]:
    return [word.casefold() for word in _WORD_BREAK.split(heading) if word]


def squash(heading: str) -> str:
    """What is compared of a heading: `Upper lobe` equals `upper_lobe`."""
    return "".join(words(heading))


def is_number(text: str) -> bool:
    return len(text) < 400 and _NUMBER.fullmatch(text) is not None


def as_text(value: Any) -> str:
    """A typed cell as it would be written in a text file."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def quote(text: str) -> str:
    """The user's text for a message: short, and unable to steer a terminal."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:60])
    return f"'{shown}…'" if len(text) > 60 else f"'{shown}'"


def listing(items: Iterable[str], joiner: str = "and", most: int = 12) -> str:
    """`a, b and c`, cut short if there are many."""
    shown = list(items)
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f"{', '.join(shown[:-1])} {joiner} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def rows_text(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
