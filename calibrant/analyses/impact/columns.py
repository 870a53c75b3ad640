"""The columns that a projection reads beside the model's: current practice, and subgroups."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calibrant.analyses.impact.options import ImpactOptions
from calibrant.arrays import Floats, Integers
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.outcomes import MISSING
from calibrant.cohorts.predictions import predict_rows
from calibrant.cohorts.prepared import Extra, PreparedCohort
from calibrant.cohorts.table import Table
from calibrant.cohorts.text import as_text, fold, listing, quote
from calibrant.equations.predictors import YES_OR_NO

MOST_NUMBERS = 12
NO_OUTCOME = (MISSING, "The follow-up time is missing")


def extra_columns(options: ImpactOptions) -> list[str]:
    return [*filter(None, [options.practice]), *options.subgroups]


def _levels(extra: Extra, setting: str) -> tuple[Integers, list[str]]:
    """Each row's level, which is one past the last where it is not recorded."""
    values = extra.values
    if extra.predictor.type != "number":
        names = extra.predictor.level_names
        return np.nan_to_num(values, nan=len(names)).astype(np.intp), names
    numbers = np.unique(values[~np.isnan(values)])
    if len(numbers) > MOST_NUMBERS:
        raise SettingError(
            f"Column {quote(extra.predictor.label)} holds {len(numbers):,} different numbers, too "
            "many to be groups. Derive a yes/no column from it, such as age >= 65, and use that.",
            setting,
        )
    return np.searchsorted(numbers, values), [as_text(number) for number in numbers.tolist()]


@dataclass(frozen=True)
class Grouping:
    column: str
    levels: list[str]
    group: Integers

    @classmethod
    def of(cls, extra: Extra) -> "Grouping":
        codes, names = _levels(extra, "subgroups")
        present, group = np.unique(codes, return_inverse=True)
        return cls(extra.predictor.label, [[*names, "not recorded"][at] for at in present], group)


def read_practice(extra: Extra, acted: list[str]) -> Floats:
    """1 where the action was really taken, 0 where it was not, and NaN where that is unknown."""
    codes, names = _levels(extra, "practice")
    where, choice = f"Column {quote(extra.predictor.label)}", listing(map(quote, names))
    boolean = extra.predictor.type == "boolean"
    if not (acted or boolean):
        raise SettingError(f"{where} holds {choice}. Say which mean that it was done.", "acted")
    known = YES_OR_NO if boolean else {fold(name): at for at, name in enumerate(names)}
    for value in (value for value in acted if fold(value) not in known):
        raise SettingError(f"{where} has no {quote(value)}. It holds {choice}.", "acted")
    done = np.isin(codes, [known[fold(value)] for value in acted or ["yes"]])
    return np.where(codes < len(names), done, np.nan)


def outcomes_lacking(table: Table, cohort: PreparedCohort, risk: Floats, edges: Floats) -> Integers:
    """In each band, the rows whose risk needs no imputation, and those of them with no outcome."""
    places = [at for at, count in enumerate(cohort.flow.excluded) if count.reason in NO_OUTCOME]
    lacking = np.empty(0)
    if places:
        scored = predict_rows(cohort.model, table, cohort.mapping)["prediction"]
        lacking = np.asarray(scored)[np.isin(cohort.exclusion, places)]
    everyone = np.concatenate([risk[~cohort.incomplete], lacking])
    bounds = list(pairwise([0, *edges, np.inf]))
    return np.array(
        [[((one >= a) & (one < b)).sum() for one in (everyone, lacking)] for a, b in bounds]
    )
