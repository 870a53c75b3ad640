"""Completed copies of a cohort whose predictors have gaps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibrant.arrays import Flags, Floats
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.equations import Predictor, apply_missing_rules, logged_inputs
from calibrant.errors import InputError
from calibrant.stats.chained import DONORS, Chain, Variable

FEWEST_IMPUTATIONS = 10


@dataclass(frozen=True)
class Completed:
    """The model's inputs and the extra columns, with no gaps."""

    values: dict[str, Floats]
    extra: dict[str, Floats]


def analysed_extras(cohort: PreparedCohort) -> dict[str, Floats]:
    """The extra columns that an analysis asked for, leaving out those that only help to impute."""
    return {name: extra.values for name, extra in cohort.extra.items() if not extra.auxiliary}


def _scored(cohort: PreparedCohort) -> dict[str, Floats]:
    """The inputs of the equation. One that only decides eligibility may stay missing."""
    scored = cohort.model.equation.scored_inputs
    return {name: values for name, values in cohort.values.items() if name in scored}


def incomplete_rows(cohort: PreparedCohort) -> Flags:
    """Those that lack an input of the equation, or a column that the analysis adds."""
    rows = cohort.incomplete
    for values in analysed_extras(cohort).values():
        rows |= np.isnan(values)
    return rows


def imputation_count(cohort: PreparedCohort, requested: int | None) -> int:
    """0 for a complete cohort; else one for each per cent of incomplete rows, and at least 10."""
    if requested and cohort.mapping.missing == "drop":
        raise InputError(
            "A number of imputations was given, but rows with missing values are to be dropped. "
            "Leave out one of the two settings."
        )
    share = incomplete_rows(cohort).mean()
    return (requested or max(FEWEST_IMPUTATIONS, math.ceil(100 * share))) if share else 0


class Completions:
    """`count` imputed copies of a cohort; for a count of 0, the cohort as it is.

    Each predictor is imputed from all the others, the outcome, the extra columns and the weights.
    Copies are made one at a time, and only their imputed cells are kept for a second pass.
    """

    def __init__(self, cohort: PreparedCohort, count: int, seed: int) -> None:
        self.cohort, self.count = cohort, count
        self._streams = np.random.SeedSequence([seed, 0]).spawn(count)
        self._cells: list[list[Floats]] = []

    def __len__(self) -> int:
        return max(self.count, 1)

    def __iter__(self) -> Iterator[Completed]:
        cohort = self.cohort
        if self.count == 0:
            yield Completed(cohort.values, analysed_extras(cohort))
            return
        for index, stream in enumerate(self._streams):
            if index == len(self._cells):
                self._cells.append(self._chain.draw(np.random.default_rng(stream)))
            filled = iter(self._chain.completed(self._cells[index]))
            values = cohort.values | {name: next(filled) for name in _scored(cohort)}
            extra = {name: next(filled) for name in sorted(cohort.extra)}
            yield Completed(
                obeying_rules(cohort, values),
                {name: extra[name] for name in analysed_extras(cohort)},
            )

    @cached_property
    def _chain(self) -> Chain:
        return Chain(_variables(self.cohort), self.cohort.patient)


def _variables(cohort: PreparedCohort) -> list[Variable]:
    logged = logged_inputs(cohort.model)
    variables = [
        _variable(name, donated(cohort, name), cohort.model.inputs[name], name in logged)
        for name in _scored(cohort)
    ]
    variables += [
        _variable(name, extra.values, extra.predictor)
        for name, extra in sorted(cohort.extra.items())
    ]
    variables += outcome_variables(cohort)
    if cohort.mapping.weight and cohort.weight is not None:
        variables.append(Variable(cohort.weight, logged=True))
    return variables


def donated(cohort: PreparedCohort, name: str) -> Floats:
    """An input as imputation sees it. What a model's rule put in one blank never fills another."""
    values = cohort.values[name]
    return cohort.recorded[name] if np.isnan(values).any() else values


def outcome_variables(cohort: PreparedCohort) -> list[Variable]:
    """A time to event enters as each event's indicator and Nelson-Aalen hazard (White and Royston)."""
    if cohort.measured is not None:
        return [Variable(cohort.measured)]
    variables = [Variable(cohort.event, levels=2)]
    if (follow_up := cohort.follow_up) is not None:
        variables.append(Variable(follow_up.cumulative_hazard(follow_up.event)))
        if (competing := follow_up.competing).any():
            hazard = follow_up.cumulative_hazard(competing)
            variables += [Variable(competing.astype(float), levels=2), Variable(hazard)]
    return variables


def _variable(name: str, values: Floats, predictor: Predictor, logged: bool = False) -> Variable:
    recorded = np.count_nonzero(~np.isnan(values))
    if recorded < min(DONORS, len(values)):
        raise InputError(
            f"'{name}' is recorded in only {recorded} of the analysed rows, too few to impute the "
            "rest from. Give it a fixed value, or drop the rows that lack it."
        )
    if predictor.type == "number":
        return Variable(values, logged=logged and bool(np.nanmin(values) > 0))
    return Variable(values, levels=2 if predictor.type == "boolean" else len(predictor.level_names))


def obeying_rules(cohort: PreparedCohort, values: dict[str, Floats]) -> dict[str, Floats]:
    """Let the model's own rules overrule a draw: one imputed to be a smoker has no quit time."""
    for name in _scored(cohort):
        if np.isnan(recorded := donated(cohort, name)).any():
            ruled = apply_missing_rules(cohort.model, values | {name: recorded})[0][name]
            values[name] = np.where(np.isnan(ruled), values[name], ruled)
    return values
