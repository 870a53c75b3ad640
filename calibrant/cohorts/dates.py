"""Reading a column as dates: days since 1970. The time of day is left out."""

import datetime
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from calibrant.arrays import Floats
from calibrant.cohorts import arrow
from calibrant.cohorts.column import CORRECT_OR_DECLARE, Column
from calibrant.cohorts.mapping import DateOrder
from calibrant.errors import InputError

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
_TIME = (
    r"(?:(?:t|,? |:)\d\d?[:.]\d\d(?:[:.]\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-][\d:]+)?)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(form + _TIME, re.ASCII)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}",
        rf"(?:[a-z]+,? )?{_DAY}[-/. ]{{0,2}}(?P<name>[a-z]{{3,9}})[-/., ]{{0,2}}{_YEAR}",
        rf"(?:[a-z]+,? )?(?P<name>[a-z]{{3,9}})[-/. ]{{1,2}}{_DAY}[-/, ]{{1,2}}{_YEAR}",
    )
]
_TIMESTAMP = r"^([\d./-]{8,10})[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?(Z|[+-][\d:]+)?$"
_EPOCH = datetime.date(1970, 1, 1).toordinal()


def date_parts(text: str) -> dict[str, str] | None:
    """The parts of something that is written like a date."""
    for form in _FORMS:
        if found := form.fullmatch(text.lower()):
            parts = found.groupdict()
            return parts if parts.get("name", "may") in _MONTH_NUMBERS else None
    return None


def read_dates(column: Column) -> Floats:
    """Each distinct cell is parsed once, and without their times of day few cells are distinct."""
    if arrow.is_text(column.cells) and not any(":" in code for code in column.missing_codes):
        days = pc.replace_substring_regex(column.cells, _TIMESTAMP, r"\1")
        with suppress(InputError):  # The message must quote the whole cell.
            return _read(replace(column, cells=days))
    return _read(column)


def _read(column: Column) -> Floats:
    present = np.array([not column.is_missing(text) for text in column.texts], bool)
    parts = [
        (date_parts(text) if known else None) or {}
        for text, known in zip(column.texts, present, strict=True)
    ]
    short = np.array([len(date.get("year", "")) == 2 for date in parts], bool)
    if short.any():
        problem = "does not say which century it is in. Save the dates with four-digit years."
        raise column.fault_among(short, problem, "")
    order = column.date_order or _evident_order(column, parts)
    days = np.array([_days(date, order) if date else np.nan for date in parts])
    if (bad := present & np.isnan(days)).any():
        read = f" when read {order}" if "first" in parts[int(np.argmax(bad))] else ""
        raise column.fault_among(bad, f"is not a date{read}. {CORRECT_OR_DECLARE}")
    return days[column.places]


def _evident_order(column: Column, parts: list[dict[str, str]]) -> DateOrder:
    first, second = (np.array([int(d.get(key, 0)) for d in parts]) for key in ("first", "second"))
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    doubtful = (first != second) & (first <= 12) & (second <= 12)
    if day_first.any() and month_first.any():
        raise column.fault_among(
            month_first,
            "has the month first, but other dates in the column have the day first. "
            "Write them all one way.",
            "",
        )
    if doubtful.any() and not (day_first | month_first).any():
        problem = "could be day-first or month-first. State the date order."
        raise column.fault_among(doubtful, problem, "date_order")
    return "month-first" if month_first.any() else "day-first"


def _days(parts: dict[str, str], order: DateOrder) -> float:
    if "first" in parts:
        pair = int(parts["first"]), int(parts["second"])
        day, month = pair if order == "day-first" else pair[::-1]
    else:
        day = int(parts["day"])
        month = _MONTH_NUMBERS[parts["name"]] if "name" in parts else int(parts["month"])
    try:
        return datetime.date(int(parts["year"]), month, day).toordinal() - _EPOCH
    except ValueError:
        return np.nan
