"""The measured outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from calibrant.arrays import Flags, Floats, Integers
from calibrant.stats import linear
from calibrant.stats.continuous_validation import ContinuousValidation
from calibrant.stats.grids import Grids
from calibrant.stats.outcomes import Counts, Line, Outcome, Performance, Predictions
from calibrant.stats.sample import Sample


@dataclass(frozen=True)
class Continuous(Outcome):
    """The sample holds the weights and the patients. It has no events."""

    sample: Sample
    values: Floats

    kind = "continuous"
    headline = ("rmse", "r_squared", "mean_error", "calibration_slope")
    ratio = None

    def take(self, rows: Integers | Flags, patient: Integers | None = None) -> Self:
        return replace(self, sample=self.sample.take(rows, patient), values=self.values[rows])

    def fit(
        self,
        columns: Floats,
        *,
        offset: Floats | None = None,
        start: Floats | None = None,
        penalty: Floats | None = None,
        rough: bool = False,
    ) -> linear.Fit:
        """The solution is exact, wherever it starts."""
        values = self.values if offset is None else self.values - offset
        return linear.fit(self.sample, values, columns, penalty)

    def log_likelihood(self, linear_predictor: Floats) -> float:
        return linear.log_likelihood(self.sample, self.values - linear_predictor)

    def residuals(self, linear_predictor: Floats) -> tuple[Floats, Floats]:
        return self.values - linear_predictor, np.ones(len(self.values))

    def predictions(self, linear_predictor: Floats) -> Predictions:
        return Predictions(linear_predictor, linear_predictor)

    def validation(self, predictions: Predictions, grids: Grids) -> ContinuousValidation:
        return ContinuousValidation(self.sample, self.values, predictions, grids)

    def along(
        self,
        linear_predictor: Floats,
        lines: Sequence[Line],
        thresholds: Floats,
        counts: Counts,
    ) -> list[list[Performance]]:
        samples = [self.sample if c is None else self.sample.counted(c) for c in counts]
        return [[self._fit_of(a + b * linear_predictor, one) for one in samples] for a, b in lines]

    def _fit_of(self, predicted: Floats, sample: Sample) -> Performance:
        errors = self.values - predicted
        x, y = (values - sample.mean(values) for values in (predicted, self.values))
        squared, spread = sample.mean(errors**2), sample.mean(x**2)
        return {
            "rmse": squared**0.5,
            "mae": sample.mean(np.abs(errors)),
            "r_squared": 1 - squared / (sample.mean(y**2) or np.nan),
            "mean_error": sample.mean(errors),
            "calibration_slope": sample.mean(x * y) / spread if spread > 1e-18 else np.nan,
        }
