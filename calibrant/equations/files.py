"""Read and check model files, and find them in the catalog."""

import re
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError

from calibrant.decoding import encoding_of
from calibrant.equations.descriptions import Population
from calibrant.equations.equation import RESULTS
from calibrant.equations.expressions import did_you_mean
from calibrant.equations.fields import Identifier, LocatedError, Location
from calibrant.equations.model import Model, supplied_input
from calibrant.equations.patients import check_examples
from calibrant.equations.syntax import name
from calibrant.equations.yaml_text import Document, dump_model, plain, read_yaml
from calibrant.errors import InputError

MAX_FILE_BYTES = 500_000
_PATTERN_HELP = {
    "id": "Use lower-case letters, digits and hyphens, like mayo-1997.",
    "doi": "Write the DOI alone, starting with 10.",
    "url": "Start the address with https://.",
}


class ModelFileError(InputError):
    """Each fault with its line. `location` and `reason` are the first fault's."""

    def __init__(self, document: Document, faults: list[tuple[Location, str]]) -> None:
        super().__init__("\n".join(dict.fromkeys(_at(document, *fault) for fault in faults)))
        self.location, self.reason = faults[0]

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)


def parse_model(text: str, *, check: bool = True) -> Model:
    """Read a model file's text. `check=False` skips the worked examples of a file that passed."""
    require_size(len(text))
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    document = read_yaml(text)
    if not isinstance(document.data, dict):
        raise InputError("This is not a model file, which starts with the line 'format: 1'.")
    try:
        model = Model.model_validate(document.data)
        model._text = text
        if check:
            _check_all_is_used(model)
            check_examples(model)
    except ValidationError as error:
        raise _explained(error, document) from None
    except LocatedError as error:
        raise ModelFileError(document, [(error.location, str(error))]) from None
    return model


def _check_all_is_used(model: Model) -> None:
    used = model.equation.needs(map(name, RESULTS))
    if not model.equation.scored_inputs:
        raise LocatedError("The equation uses no predictor. Add a term.", "terms")
    for step, field in {"lp": "terms", "baseline_survival": "baseline_survival"}.items():
        if getattr(model, field) and step not in used:
            raise LocatedError(f"'risk' never uses {step}, so '{field}' would be ignored.", "risk")


def require_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"A model file may hold up to {MAX_FILE_BYTES // 1000} kB, and this is larger. "
            "Check that it is the model and not a cohort."
        )


def _at(document: Document, location: Location, message: str) -> str:
    line = document.line(location)
    parts = (str(part + 1) if isinstance(part, int) else part[:60] for part in location)
    path = " > ".join(part for part in parts if part != "[key]")
    return f"Line {line} ({path}): {message}" if line else message


def _explained(error: ValidationError, document: Document) -> InputError:
    faults = []
    for fault in error.errors()[:5]:
        location, kind = fault["loc"], fault["type"]
        field = str(location[-1]) if location else ""
        message = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
        if kind == "missing":
            message = f"'{field}' is missing. Add it."
        elif kind == "extra_forbidden":
            hint = did_you_mean(field, _field_names()) or " If it is text, put quotes around it."
            message = f"'{field[:60]}' is not a field here.{hint}"
        elif kind == "string_pattern_mismatch":
            message = _PATTERN_HELP.get(field, _PATTERN_HELP["id"] if field.isdigit() else message)
        elif kind in ("model_type", "dict_type"):
            message = "This must hold entries of the form 'name: value'."
        if fault["input"] is None:
            message = "The value is empty. Fill it in, or remove the line."
        faults.append((location, message))
    return ModelFileError(document, faults)


def _field_names(annotation: Any = Model) -> set[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        return set(fields).union(*(_field_names(field.annotation) for field in fields.values()))
    return set().union(*map(_field_names, get_args(annotation)))


def decode(content: bytes) -> str:
    """The text of an uploaded or saved file."""
    require_size(len(content))
    if (encoding := encoding_of(content)) is None:
        raise InputError("The file is not text. Save it as UTF-8 text and try again.")
    return content.decode(encoding).removeprefix("\ufeff")


def load_model(reference: str | Path | Model) -> Model:
    """A catalog id, a model file, `column:NAME` for supplied risks or `score:NAME` for a score."""
    if isinstance(reference, Model):
        return reference
    if isinstance(reference, str):
        kind, colon, column = reference.partition(":")
        if colon and kind.lower() in ("column", "score"):
            return _supplied("risk" if kind.lower() == "column" else "score", column.strip())
        if reference.strip().lower() in catalog_ids():
            return _catalog_model(reference.strip().lower())
    try:
        with Path(reference).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError):
        raise InputError(
            f"'{reference}' is neither a catalog model nor a file that can be read."
            f"{did_you_mean(str(reference), catalog_ids())} 'calibrant models' lists the catalog."
        ) from None
    try:
        return parse_model(decode(content))
    except InputError as error:
        raise InputError(f"{Path(reference).name}: {error}") from None


def _supplied(kind: str, column: str) -> Model:
    if not column:
        raise InputError("Name the column after the colon, as in column:risk or score:points.")
    predictor = plain(supplied_input(kind))
    slug = "-".join(re.findall(r"[a-z0-9]+", column.lower()[:60]))
    document = {
        "format": 1,
        "id": f"{'column' if kind == 'risk' else 'score'}-{slug}".rstrip("-"),
        "name": f"{'Predictions' if kind == 'risk' else 'Score'} in column '{column[:150]}'",
        "outcome": {"type": "binary", "name": "the outcome"},
        "unavailable": "The cohort holds the values; the equation behind them is not known.",
        "predictors": {kind: predictor | {"synonyms": [column]}},
    }
    return parse_model(dump_model(document | ({"gives": "score"} if kind == "score" else {})))


def _fixtures() -> Traversable:
    return resources.files("calibrant") / "fixtures"


def catalog_ids() -> list[str]:
    files = (_fixtures() / "models").iterdir()
    return sorted(file.name.removesuffix(".yaml") for file in files if file.name.endswith(".yaml"))


def catalog_text(model_id: str) -> str:
    return (_fixtures() / "models" / f"{model_id}.yaml").read_text(encoding="utf-8")


@cache
def _catalog_model(model_id: str) -> Model:
    try:
        return parse_model(catalog_text(model_id))
    except InputError as error:
        raise InputError(f"{model_id}.yaml: {error}") from None


def catalog() -> list[Model]:
    return [_catalog_model(model_id) for model_id in catalog_ids()]


@cache
def populations() -> dict[str, Population]:
    document = read_yaml((_fixtures() / "populations.yaml").read_text(encoding="utf-8"))
    try:
        return TypeAdapter(dict[Identifier, Population]).validate_python(document.data)
    except ValidationError as error:
        raise _explained(error, document) from None
