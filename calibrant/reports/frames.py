"""A result, a bundle or a model as pandas data frames."""

from itertools import count
from typing import Any

import pandas as pd

from calibrant.errors import InputError
from calibrant.reports.display import Subject, report_of
from calibrant.reports.values import Number, table_values


def to_frame(subject: Subject, part: str | None = None) -> pd.DataFrame:
    """One field, unrounded. By default the measures or, where there are none, the first table."""
    if part in (None, "measures") and (rows := report_of(subject).estimates):
        numbers = dict.fromkeys(["estimate", "lower", "upper", "se"], float)
        return pd.DataFrame(list(rows)).set_index("measure").astype(numbers)
    if part is None:
        return next(iter(tables(subject).values()))
    parts = {
        name: v for name, v in subject.model_dump().items() if v and isinstance(v, list | dict)
    }
    if part not in parts:
        raise InputError(f"There is no table '{part}'. The tables are {', '.join(parts)}.")
    return _frame(parts[part], part)


def _frame(value: Any, name: str) -> pd.DataFrame:
    """Nested fields become columns with dotted names, and a curve has a row for each point."""
    if isinstance(value, list):
        return pd.json_normalize([v if isinstance(v, dict) else {name: v} for v in value])
    flat = pd.json_normalize(value).iloc[0].dropna().to_dict()
    lengths = {len(item) if isinstance(item, list) else None for item in flat.values()}
    if len(lengths) == 1 and None not in lengths:
        return pd.DataFrame(flat)
    if all(isinstance(item, dict) for item in value.values()):
        return pd.json_normalize(list(value.values())).set_axis(list(value))
    return pd.json_normalize(value)


def tables(subject: Subject) -> dict[str, pd.DataFrame]:
    """The report's tables by title, with estimates and limits as numbers, rounded as printed."""
    frames: dict[str, pd.DataFrame] = {}
    for table in report_of(subject).tables():
        grid = table_values(table)
        rows = [[c.value if isinstance(c, Number) else c for c in row] for row in grid.rows]
        titles = (f"{table.title} ({n})" if n > 1 else table.title for n in count(1))
        title = next(title for title in titles if title not in frames)
        frames[title] = pd.DataFrame(rows, columns=grid.headings)
    return frames
