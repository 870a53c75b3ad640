"""Read the JSON that the jamovi module clinpred exports."""

from itertools import product
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from calibrant.decoding import read_json
from calibrant.equations.importers.drafts import Draft
from calibrant.equations.syntax import Node, call, name, unparse
from calibrant.errors import InputError

_AGAIN = "Export the model from clinpred again."


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)


class _Variable(_Part):
    name: str
    role: Literal["numeric", "spline", "factor"]
    range: tuple[float, float] | None = None
    quartiles: tuple[float, float, float] | None = None
    scale: float = Field(1.0, gt=0)
    knots: list[float] = Field([], max_length=20)
    levels: list[str] = Field([], max_length=250)


class _Estimate(_Part):
    estimate: float


class _Coefficient(_Estimate):
    term: str


class _Baseline(_Part):
    horizon: float
    survival: float


class _Export(_Part):
    format: Literal["clinpred-model"]
    formatVersion: Literal[1]
    family: Literal["binary", "gaussian", "cox"]
    predictors: list[_Variable]
    interactions: list[tuple[str, str]] = []
    intercept: _Estimate | None = None
    baseline: _Baseline | None = None
    coefficients: list[_Coefficient] = Field(max_length=1000)


def read_clinpred(text: str) -> Draft:
    export = _checked(text)
    types = {"binary": "binary", "gaussian": "continuous", "cox": "time-to-event"}
    draft = Draft(outcome_type=types[export.family])
    columns = {variable.name: _columns(variable, draft) for variable in export.predictors}
    known = {term: tree for own in columns.values() for term, tree in own.items()}
    for pair in export.interactions:
        if not all(member in columns for member in pair):
            raise InputError(f"The interaction {' × '.join(pair)} names an unknown predictor.")
        for (a, left), (b, right) in product(*(columns[member].items() for member in pair)):
            if left.op != "rcs" or right.op != "rcs":
                known[f"{a} × {b}"] = call("*", left, right)
        if len(known) > len(export.coefficients):
            break
    given = [row.term for row in export.coefficients]
    if odd := [term for term in [*given, *known] if given.count(term) != 1 or term not in known]:
        raise InputError(
            f"The export's coefficients do not match its predictors, at '{odd[0]}'. {_AGAIN}"
        )
    draft.terms = {unparse(known[row.term]): row.estimate for row in export.coefficients}
    if export.intercept:
        draft.constants["intercept"] = export.intercept.estimate
    if export.baseline:
        draft.constants["baseline survival"] = export.baseline.survival
        draft.constants["horizon"] = export.baseline.horizon
    return draft


def _checked(text: str) -> _Export:
    try:
        return _Export.model_validate(read_json(text, "The export", _AGAIN))
    except ValidationError as error:
        fault = error.errors()[0]
        where = " > ".join(map(str, fault["loc"]))
        raise InputError(f"This is not a clinpred export. At '{where}': {fault['msg']}.") from None


def _columns(variable: _Variable, draft: Draft) -> dict[str, Node]:
    """The variable's columns, under clinpred's names for them."""
    key = draft.declare(variable.name, "category" if variable.role == "factor" else "number")
    entry, x = draft.predictors[key], name(key)
    if variable.role == "factor":
        entry["levels"] = variable.levels
        return {
            f"{variable.name}: {level}": call("==", x, Node("text", value=level))
            for level in variable.levels[1:]
        }
    if variable.range:
        entry["development"] = list(variable.range)
    if variable.quartiles:
        entry["typical"] = variable.quartiles[1]
    if variable.role == "numeric":
        return {variable.name: x if variable.scale == 1 else call("/", x, variable.scale)}
    if len(variable.knots) < 3:
        raise InputError(f"The spline for '{variable.name}' needs three knots or more.")
    knots, terms = call("list", *variable.knots), range(1, len(variable.knots) - 1)
    return {variable.name: x} | {variable.name + "'" * j: call("rcs", x, knots, j) for j in terms}
