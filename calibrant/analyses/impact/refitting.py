"""Repeat in a resample whatever was fitted on the cohort."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibrant.arrays import Floats, Integers
from calibrant.equations import Model, design
from calibrant.equations.descriptions import Update
from calibrant.errors import InputError
from calibrant.stats import calibration, logistic
from calibrant.stats.outcomes import Outcome


@dataclass(frozen=True)
class Refit:
    """A correction to a linear predictor, made of some columns (k x n, ones first)."""

    linear_predictor: Floats
    columns: Floats
    kept: float = 1.0
    """The share that is kept of whatever goes beyond a new intercept and slope."""
    pull: float = 1.0
    """These rows' share of those that were fitted. Their hold on the fit, and so its optimism, is
    in proportion."""

    @classmethod
    def recalibration(cls, linear_predictor: Floats) -> Self:
        bounded = calibration.bounded(linear_predictor)
        return cls(bounded, np.array([np.ones(len(bounded)), bounded]))

    @classmethod
    def of(cls, model: Model, values: dict[str, Floats], linear_predictor: Floats) -> Self:
        """As much as the model's own update estimated."""
        update, line = model.update, cls.recalibration(linear_predictor)
        assert update is not None
        rows = len(linear_predictor)
        pull = min(rows / ((update.cohort and update.cohort.n) or rows), 1)
        if update.method in ("intercept", "recalibrate") or update.departures == 0:
            columns = line.columns[: 1 if update.method == "intercept" else 2]
            return cls(line.linear_predictor, columns, pull=pull)
        if (terms := design(model, values)) is None:
            raise InputError(
                f"{model.name} was fitted on these patients, and its equation is not a sum of terms "
                "that can be refitted to correct for optimism. Project it on other patients."
            )
        columns = np.vstack([line.columns[0], terms.matrix.T])
        columns = np.delete(columns, logistic.redundant(columns), axis=0)
        return cls(line.linear_predictor, columns, _kept(update, len(columns) - 2), pull)

    def fitted(self, outcome: Outcome, rows: Integers | None = None) -> Floats | None:
        """Every row's linear predictor, once fitted to the `rows` whose outcomes are given."""
        some = slice(None) if rows is None else rows
        columns, offset = self.columns[:, some], self.linear_predictor[some]
        # A rare level may be absent from a resample, or hold no event there. A trace of a penalty
        # keeps its coefficient finite, where dropping the resample would understate the optimism.
        penalty = np.append(0, 1e-3 * columns[1:].var(axis=1) + 1e-6) if len(columns) > 2 else None
        try:
            fit = outcome.fit(columns, offset=offset, penalty=penalty, rough=rows is not None)
        except logistic.FitError:
            return None
        whole = self.linear_predictor + fit.coefficients @ self.columns
        if self.kept < 1:
            if (line := self.recalibration(self.linear_predictor).fitted(outcome, rows)) is None:
                return None
            whole = line + self.kept * (whole - line)
        return whole - (1 - self.pull) * (whole - self.linear_predictor)


def _kept(update: Update, possible: int) -> float:
    """The share of a full refit's degrees of freedom that an update spent, as optimism goes by those.

    Shrinking k departures by s = 1 - k/χ² spends k·s + 2(1 - s) of them (Stein).
    """
    if possible < 1:
        return 1.0
    spent: float = possible if update.departures is None else min(update.departures, possible)
    if update.shrinkage is not None:
        spent = min(spent, spent * update.shrinkage + 2 * (1 - update.shrinkage))
    return spent / possible
