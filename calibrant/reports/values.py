"""A report's tables and charts as numbers, for spreadsheets and data frames."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from calibrant.reports.formatting import ABSENT
from calibrant.reports.structure import Chart, Spec, Table

_NUMBER = r"[-−+]?(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}|[1-9][0-9]{0,14})(?:\.[0-9]{1,12})?(?:e[-−+][0-9]{1,2})?%?"
_BOUND = f"[<>]?{_NUMBER}"
_LIMITS = f"(?P<lower>{_BOUND}) to (?P<upper>{_BOUND})"
_WITH_BRACKET = re.compile(rf"(?P<value>[^()]+) \((?:{_LIMITS}|(?P<bracket>{_BOUND}))\)")
_QUALIFIED = re.compile(rf"(?:{_LIMITS}|(?P<value>{_BOUND}))(?: \((?P<bracket>[^()]+)\))?")
_PARTS = {"value": "", "lower": "lower", "upper": "upper", "bracket": "in brackets"}


@dataclass(frozen=True)
class Number:
    """A percentage is held as a fraction. `style` is the Excel format that prints it as before."""

    value: float
    style: str = "General"


Cell = Number | str | None


@dataclass(frozen=True)
class Grid:
    headings: list[str]
    rows: list[list[Cell]]


def table_values(table: Table) -> Grid:
    """Each estimate, bracketed figure and limit in a column of its own, to the printed precision."""
    headings, columns = [], []
    for index, heading in enumerate(table.headings):
        texts = [row[index] for row in table.rows]
        if not table.is_figure(index):
            numbers = [_number(text) for text in texts]
            numeric = index == 0 and all(isinstance(cell, Number) for cell in numbers)
            headings.append(heading)
            columns.append(numbers if numeric else texts)
            continue
        cells = [_split(text) for text in texts]
        for part in [part for part in _PARTS if any(part in cell for cell in cells)] or ["value"]:
            headings.append(_heading(heading, part))
            columns.append([_number(cell.get(part, "")) for cell in cells])
    return Grid(headings, [list(row) for row in zip(*columns, strict=True)])


def _split(text: str) -> dict[str, str]:
    match = _WITH_BRACKET.fullmatch(text) or _QUALIFIED.fullmatch(text)
    return (
        {part: cell for part, cell in match.groupdict().items() if cell}
        if match
        else {"value": text}
    )


def _heading(heading: str, part: str) -> str:
    name = heading.removesuffix(" (95% CI)")
    limit = " 95% limit" if name != heading and part in ("lower", "upper") else ""
    return name if part == "value" else f"{name}: {_PARTS[part]}{limit}"


def _number(text: str) -> Cell:
    if not re.fullmatch(_NUMBER, text):
        return None if text in ("", ABSENT) else text
    digits = text.replace("−", "-").replace(",", "").removesuffix("%")
    if "e" in digits:
        return Number(float(digits) / (100 if text.endswith("%") else 1), "0.0E+00")
    places = len(digits.partition(".")[2])
    style = ("#,##0" if "," in text else "0") + ("." + "0" * places if places else "")
    if text.endswith("%"):
        return Number(float(f"{digits}e-2"), f"{style}%")
    return Number(float(digits), style)


def chart_values(chart: Chart) -> list[Grid]:
    """The rows behind the layers, once each, under the titles of their tooltips or axes."""
    layers = [(rows, encoding) for rows, encoding in _layers(chart.spec, {}) if any(rows)]
    grids = []
    for rows in {repr(rows): rows for rows, _ in layers}.values():
        names = [n for n in dict.fromkeys(name for row in rows for name in row) if n != "order"]
        titles = _titles([encoding for same, encoding in layers if same == rows])
        cells = [[plain_cell(row.get(name)) for name in names] for row in rows]
        grids.append(Grid([titles.get(name, name) for name in names], cells))
    return grids


def _layers(spec: Spec, inherited: Spec) -> Iterator[tuple[Sequence[Spec], Spec]]:
    encoding = inherited | spec.get("encoding", {})
    if rows := spec.get("data", {}).get("values"):
        yield rows, encoding
    for child in spec.get("layer", []):
        yield from _layers(child, encoding)


def _titles(encodings: list[Spec]) -> dict[str | None, str]:
    tips = [tip for encoding in encodings for tip in encoding.get("tooltip") or []]
    told = {tip["field"]: tip["title"] for tip in tips if isinstance(tip, dict) and "title" in tip}
    titles = {}
    for encoding, axis in product(encodings, "xy"):
        start, end = encoding.get(axis, {}), encoding.get(f"{axis}2", {}).get("field")
        if isinstance(title := start.get("title"), str):
            # A mirrored histogram plots a share below the line, and tells its true value.
            titles[start.get("field")] = title + (": from" if end else " (as plotted)" * bool(told))
            titles[end] = f"{title}: to"
    return titles | told


def plain_cell(value: Any) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Number(value)
    return None if value is None else str(value)
