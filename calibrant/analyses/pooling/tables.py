"""Read a table of studies, one to a row, in any format that a cohort can have."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from calibrant.analyses.pooling.reported import Reported
from calibrant.analyses.pooling.studies import Design, Kind
from calibrant.arrays import Floats
from calibrant.cohorts import SettingError, Table
from calibrant.cohorts.column import Column
from calibrant.cohorts.numbers import read_numbers
from calibrant.cohorts.text import listing, quote, squash
from calibrant.equations.predictors import YES_OR_NO
from calibrant.errors import InputError

MAX_STUDIES = 1000
TEXTS = (
    "label",
    "population",
    "setting",
    "country",
    "years",
    "cohort",
    "doi",
    "horizon",
    "apart",
    "model",
)
CHOICES: dict[str, Sequence[str]] = {
    "design": get_args(Design),
    "kind": get_args(Kind),
    "ratio_is": ("O/E", "E/O"),
}
FLAGS = ("independent", "weighted")
ENDS = {"": "", "lower": "_lower", "upper": "_upper", "se": "_se"}
STEMS = {"c": ("cstatistic", "cindex", "auc", "auroc"), "slope": ("calibrationslope",)}
RATIOS = {"oe": "O/E", "oeratio": "O/E", "eo": "E/O", "eoratio": "E/O"}
HEADINGS = (
    {squash(name): name for name in (*Reported.model_fields, *TEXTS, *CHOICES, *FLAGS)}
    | {"study": "label", "patients": "n", "events": "observed", "observedevents": "observed"}
    | {"expectedevents": "expected"}
    | {stem + end: name + ENDS[end] for name in STEMS for stem in STEMS[name] for end in ENDS}
    | {stem + end: "ratio" + ENDS[end] for stem in RATIOS for end in ENDS}
)


class StudyRow(NamedTuple):
    figures: Reported
    about: dict[str, Any]
    """Those fields of a `Study` that the table gives. It always has the label."""


class StudyTable(NamedTuple):
    rows: list[StudyRow]
    notes: list[str]


def read_studies(table: Table) -> StudyTable:
    if table.rows > MAX_STUDIES:
        raise InputError(
            f"The table has {table.rows:,} rows, and {MAX_STUDIES:,} studies is the most. "
            "It should have one row for each study, not for each patient."
        )
    headings = _headings(table.columns)
    columns = {name: _cells(name, table.column(heading)) for name, heading in headings.items()}
    if len(set(columns.pop("model", ()))) > 1:
        raise InputError(
            "The column 'model' names several models. Give one model's studies at a time."
        )
    ways = {
        way
        for name, heading in headings.items()
        for stem, way in RATIOS.items()
        if name.startswith("ratio") and squash(heading).startswith(stem)
    }
    if len(ways) + ("ratio_is" in columns) > 1:
        raise InputError(
            "The headings give the ratio in two ways. Use oe, or eo, or ratio with ratio_is."
        )
    if ways:
        columns["ratio_is"] = [*ways] * table.rows
    lines = [{name: cells[index] for name, cells in columns.items()} for index in range(table.rows)]
    rows = [
        _row(number, cells) for number, cells in zip(table.row_numbers.tolist(), lines, strict=True)
    ]
    unused = [heading for heading in table.columns if heading not in headings.values()]
    notes = [f"These columns were not used: {listing(unused)}."] if unused else []
    if empty := [cells["label"] for cells, row in zip(lines, rows, strict=True) if row is None]:
        notes.append(f"These studies give no estimate, and were left out: {listing(empty)}.")
    if len(empty) == len(rows):
        raise InputError("No row gives an estimate. Add a column such as c, expected, oe or slope.")
    return StudyTable([row for row in rows if row], [*table.reading.notes, *notes])


def _headings(columns: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for heading in columns:
        name = HEADINGS.get(squash(heading))
        if name and found.setdefault(name, heading) != heading:
            raise InputError(
                f"The columns {quote(found[name])} and {quote(heading)} give the same thing. Keep one."
            )
    if "label" not in found:
        raise InputError(
            "The table has no column 'study'. It needs one row for each study, and columns such as "
            "study, n, observed, expected, c and c_se."
        )
    return found


def _cells(name: str, column: Column) -> list[Any]:
    if name in TEXTS:
        return _each(column, lambda text: "".join(filter(str.isprintable, text)), "")
    if name in FLAGS:
        return _each(column, lambda text: _flag(YES_OR_NO.get(text.casefold())), "yes or no")
    if name in CHOICES:
        choices = {squash(choice): choice for choice in CHOICES[name]}
        return _each(column, lambda text: choices.get(squash(text)), listing(CHOICES[name], "or"))
    return [None if math.isnan(value) else value for value in _numbers(name, column).tolist()]


def _numbers(name: str, column: Column) -> Floats:
    """Where 1,200 could be read in two ways, a count is never 1.2 and a ratio never 1200."""
    marks = {text[-4] for text in column.texts if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text)}
    if len(marks) == 1 and name != "expected":
        comma = (marks == {","}) != (name in ("n", "observed"))
        column = replace(column, decimal_mark="comma" if comma else "point")
    try:
        return read_numbers(column)
    except SettingError as error:
        # A cohort's remedies are settings that a table of studies does not have.
        problem = re.split(r" (?:Say whether|Correct it)", str(error))[0]
        raise InputError(
            f"{problem} Write a plain number, such as 1200.5, or leave it empty."
        ) from None


def _flag(code: Any) -> bool | None:
    return None if code is None else bool(code)


def _each(column: Column, read: Callable[[str], Any], wanted: str) -> list[Any]:
    values = []
    for place, number in zip(column.places, column.row_numbers, strict=True):
        text = column.texts[place]
        values.append(None if column.is_missing(text) else read(text))
        if values[-1] is None and not column.is_missing(text):
            raise InputError(
                f"Column {quote(column.name)}, row {number}: write {wanted}, not {quote(text)}."
            )
    return values


def _row(number: int, cells: dict[str, Any]) -> StudyRow | None:
    given = {name: value for name, value in cells.items() if value is not None}
    if "label" not in given:
        raise InputError(f"Row {number} names no study. Give it a name, or remove it.")
    if squash(given["label"]) in ("total", "totals", "overall", "pooled"):
        raise InputError(f"Row {number} sums up the others, and is not a study. Remove it.")
    about = {name: given.pop(name) for name in list(given) if name not in Reported.model_fields}
    if given.keys() <= {"n", "observed", "ratio_is"}:
        return None
    try:
        return StudyRow(Reported.model_validate(given), about)
    except ValidationError as error:
        fault = error.errors()[0]
        column = f", column '{fault['loc'][0]}'" if fault["loc"] else ""
        problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "This should")
        raise InputError(f"Row {number} ({quote(about['label'])}){column}: {problem}.") from None
