"""Read a bundle that may have been written anywhere."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibrant.analyses.disclosure.bundle import FORMAT, Bundle
from calibrant.analyses.disclosure.models import public_model
from calibrant.decoding import read_json
from calibrant.equations import parse_model
from calibrant.errors import InputError

MAX_BUNDLE_BYTES = 1_000_000
AGAIN = "Write it again with --bundle, and send it unchanged."


def load_bundle(path: str | Path) -> Bundle:
    try:
        with Path(path).open("rb") as file:
            return read_bundle(file.read(MAX_BUNDLE_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check its name.") from None
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error}") from None


def read_bundle(content: bytes | str) -> Bundle:
    """Refuse, with the reason, anything that `disclose` could not have written."""
    if len(content) > MAX_BUNDLE_BYTES:
        raise InputError(
            "The file is over 1 MB, and a bundle is far smaller. Check that it is the bundle "
            "and not the cohort."
        )
    document = read_json(content, "The bundle", AGAIN)
    _check_format(document)
    try:
        bundle = Bundle.model_validate(document)
    except ValidationError as error:
        raise InputError(f"The bundle is malformed. {_fault(error.errors()[0])}. {AGAIN}") from None
    if bundle.model_file is not None:
        model = parse_model(bundle.model_file)
        if public_model(model) != model:
            raise InputError(f"The bundle's model file has not passed disclosure control. {AGAIN}")
    return bundle


def _check_format(document: Any) -> None:
    fields = document if isinstance(document, dict) else {}
    number = fields.get("calibrant_bundle")
    if number is None and "analysis" in fields and "format" in fields:
        raise InputError(
            "This is a full result, with exact counts, and it should stay in your hospital. "
            "Write a bundle with --bundle FILE, and send that."
        )
    if number is None:
        raise InputError("This is not a Calibrant bundle. Write one with --bundle FILE.")
    if isinstance(number, int) and number > FORMAT:
        raise InputError(
            f"This bundle is in a newer format ({number}) than this Calibrant reads ({FORMAT}). "
            "Upgrade Calibrant here, or write the bundle with the same version."
        )


def _fault(fault: Any) -> str:
    where = " > ".join(str(part)[:40] for part in fault["loc"] if part != "[key]")
    if fault["type"] == "extra_forbidden":
        return f"'{where}' is no field of a bundle"
    message = fault["msg"].removeprefix("Value error, ")[:200]
    return f"At '{where}': {message}" if where else message
