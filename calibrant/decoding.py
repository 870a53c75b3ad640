"""From a user's bytes to text, and from text to JSON that loses nothing."""

import json
from typing import Any

from calibrant.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""Unrestricted, the detector reads µmol/L as Big5."""


def encoding_of(content: bytes) -> str | None:
    """The first of `ENCODINGS` that the bytes can be in.

    The likeliest would not do: in a short table, a UTF-8 minus sign can pass for cp1252 letters.
    """
    from charset_normalizer import from_bytes

    found = from_bytes(content, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    return min((match.encoding for match in found), key=ENCODINGS.index, default=None)


def read_json(content: str | bytes, subject: str, remedy: str) -> Any:
    """Unlike `json.loads`, it refuses a repeated key. An error starts with `subject`."""

    def entries(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"{subject} gives {key[:60]!r} twice. {remedy}")
            found[key] = value
        return found

    try:
        return json.loads(content, object_pairs_hook=entries)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON at line {error.lineno}: {error.msg.removesuffix(' at')}"
    except RecursionError:
        problem = "is nested too deeply"
    except ValueError:
        problem = "is not readable as JSON text"
    raise InputError(f"{subject} {problem}. {remedy}")
