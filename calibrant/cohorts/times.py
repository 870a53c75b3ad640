"""Follow-up times, in a stated unit or from two dates, and the horizon that they are judged at."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from calibrant.arrays import Flags, Floats
from calibrant.cohorts.column import CORRECT_OR_DECLARE, Column
from calibrant.cohorts.dates import read_dates
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.headings import known_unit, parse_heading
from calibrant.cohorts.numbers import read_quantities
from calibrant.cohorts.profile import kind_of
from calibrant.cohorts.source import Source
from calibrant.cohorts.text import is_number, listing, quote, words
from calibrant.equations import Horizon, Model
from calibrant.equations.fields import TIME_UNITS
from calibrant.errors import InputError

LONGEST_YEARS = 120
NEARLY = 0.985
"""Follow-up may be closed this short of the horizon, as at 360 or 365 days for a year.

That is taken to be so if more rows end on that one day than go on to the horizon itself.
"""


@dataclass(frozen=True)
class Times:
    model: Model
    time: Floats
    """As a share of the horizon."""
    resolved: dict[str, Any]
    unit_columns: tuple[str, ...] = ()


def read_times(model: Model, source: Source) -> Times:
    mapping = source.mapping
    if not (model.horizons or model.supplied or model.ranks_only):
        raise SettingError(
            f"{model.name} states no time horizon, so it cannot be judged on follow-up times. "
            "Leave the time out, and give the outcome as yes or no.",
            "time",
        )
    column = source.column(mapping.time or "", "time")
    start = source.column(mapping.start, "start") if mapping.start else None
    time, unit = (_between(start, column, source), "day") if start else _stated(column, source)
    resolved: dict[str, Any] = {"time": column.name, "start": start.name if start else None}
    if unit and not start:
        resolved["units"] = {column.name: unit}
    if unit and (long := time * _years(unit) > LONGEST_YEARS).any():
        raise column.fault(
            long, f"gives over {LONGEST_YEARS} years of follow-up. {CORRECT_OR_DECLARE}"
        )
    own, bare = bool(model.horizons), _bare(mapping.horizon)
    if not (own or mapping.horizon):
        raise SettingError("Give the horizon: the time by which the risks apply.", "horizon")
    if unit is None and (own or bare is None):
        raise SettingError(
            f"State the unit of column {quote(column.name)}: {listing([f'{u}s' for u in TIME_UNITS], 'or')}.",
            "units",
        )
    if unit is None:  # Both are in the column's own unit, whatever that is.
        return Times(
            model, time / (bare or 1), resolved | {"horizon": mapping.horizon}, (column.name,)
        )
    if own and not (model.ranks_only and mapping.horizon):
        horizon = own_horizon(model, mapping.horizon, unit)
    else:
        horizon = _free_horizon(mapping.horizon or "", unit, time)
    return Times(
        at_horizon(model, horizon),
        time * _years(unit) / horizon.years,
        resolved | {"horizon": str(horizon)},
        () if start else (column.name,),
    )


def heading_unit(heading: str) -> str | None:
    """The unit of time that a heading names, as `time_days` or `Years to event` do."""
    parts = words(heading)
    named = {
        known_unit(word)
        for before, word in zip(["", *parts], parts, strict=False)
        if len(word) > 2 and not before.isdigit()
    }
    found = (named | {parse_heading(heading).unit}) & set(TIME_UNITS)
    return found.pop() if len(found) == 1 else None


def _stated(column: Column, source: Source) -> tuple[Floats, str | None]:
    if kind_of(column) == "date" or column.name in source.dates:
        message = f"Column {quote(column.name)} holds dates. Name the column of start dates too."
        raise SettingError(message, "start")
    time, written = read_quantities(column)
    if (time < 0).any():
        raise column.fault(time < 0, f"is a negative time. {CORRECT_OR_DECLARE}")
    stated = source.units.get(column.name)
    units = {known_unit(unit) or unit for unit in (stated, written) if unit}
    if len(units) > 1:
        message = f"The cells of column {quote(column.name)} are in {written}s, not {stated}."
        raise SettingError(f"{message} Leave the unit out.", "units")
    if not units <= set(TIME_UNITS):
        choice = listing([f"{unit}s" for unit in TIME_UNITS], "or")
        raise SettingError(f"{quote(units.pop())} is no unit of time. Use {choice}.", "units")
    return time, units.pop() if units else heading_unit(column.name)


def _between(start: Column, end: Column, source: Source) -> Floats:
    days = []
    for column in (start, end):
        derived = column.name in source.dates and column.name in source.derive
        days.append(read_quantities(column)[0] if derived else read_dates(column))
        source.dates.add(column.name)
    if (early := days[1] < days[0]).any():
        raise end.fault(early, f"is before the start in {quote(start.name)}. {CORRECT_OR_DECLARE}")
    return days[1] - days[0]


def _years(unit: str) -> float:
    return Horizon.parse(f"1 {unit}").years


def _bare(stated: str | None) -> float | None:
    if not stated or not is_number(stated):
        return None
    if not 0 < (number := float(stated.replace(",", "."))) < np.inf:
        raise SettingError("The horizon must be above 0.", "horizon")
    return number


def _parsed(stated: str) -> Horizon:
    number = stated.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
    try:
        return Horizon.parse(f"{number} {known_unit(stated[len(number) :])}")
    except InputError:
        message = f"The horizon {quote(stated)} is no length of time. Write it like '5 years'."
        raise SettingError(message, "horizon") from None


def own_horizon(model: Model, stated: str | None, unit: str | None) -> Horizon:
    """One of the model's horizons. A bare number is in the times' unit, or else in the model's."""
    if not stated and model.outcome.horizon:
        return model.outcome.horizon
    bare = _bare(stated)
    units = [unit] * bool(unit) + [known.unit for known in model.horizons]
    for wanted in [f"{bare} {one}" for one in units] if bare else [stated or ""]:
        for known in model.horizons:
            if known.matches(_parsed(wanted)):
                return known
    raise SettingError(
        f"{model.name} does not predict at {quote(stated or '')}, and its risks cannot be moved "
        f"to another time. Use {listing(map(str, model.horizons), 'or')}.",
        "horizon",
    )


def _free_horizon(stated: str, unit: str, time: Floats) -> Horizon:
    if (bare := _bare(stated)) is None:
        return _parsed(stated)
    horizon = _parsed(f"{bare} {unit}")
    if unit != "year" and (time * _years(unit) >= bare * NEARLY).any():
        message = f"The horizon could be {horizon} or {Horizon.parse(bare)}. Write its unit."
        raise SettingError(message, "horizon")
    return horizon


def at_horizon(model: Model, horizon: Horizon) -> Model:
    """The same model, with this as the horizon that it predicts for by default."""
    if horizon == model.outcome.horizon:
        return model
    return model.model_copy(
        update={"outcome": model.outcome.model_copy(update={"horizon": horizon})}
    )


def to_horizon(
    time: Floats, status: Floats, rows: Flags, resolved: dict[str, Any]
) -> tuple[Floats, Floats]:
    """Times and statuses cut off at the horizon, which the analysed `rows` must reach."""
    time, horizon = time.round(10), resolved["horizon"]
    short = (status == 0) & (time >= NEARLY) & (time < 1)
    ends, heaps = np.unique(time[short & rows], return_counts=True)
    if heaps.max(initial=0) > max(np.count_nonzero((time >= 1) & rows), 1):
        time[short & (time >= ends[heaps.argmax()])] = 1
    longest, first = time[rows].max(), time[rows & (status == 1)].min()
    question = "Check that the times and the horizon are in the units that you meant"
    if first > 1:
        raise SettingError(
            f"Nothing happened by the horizon of {horizon}: the first event came "
            f"{first:,.3g} times as late. {question}.",
            "units",
        )
    if longest < 1:
        raise SettingError(
            f"Nobody was followed to the horizon of {horizon}: the longest follow-up is "
            f"{np.floor(1000 * longest) / 10:g}% of it, and risks are never extrapolated. "
            f"{question}, or choose an earlier horizon if the model has one.",
            "horizon",
        )
    status = np.where(time > 1, 0, status)
    if not (rows & (time >= 1) & (status == 0)).any():
        raise SettingError(
            f"Nobody was free of events at the horizon of {horizon}. Choose an earlier one.",
            "horizon",
        )
    return np.minimum(time, 1), status
