"""Everything that is measured about predictions of a measurement."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from calibrant.arrays import Floats, Integers
from calibrant.stats import linear
from calibrant.stats.estimates import Coefficients, Estimate, Scale
from calibrant.stats.grids import Grids, round_steps
from calibrant.stats.logistic import FitError
from calibrant.stats.outcomes import Estimates, Predictions
from calibrant.stats.quantiles import quantiles
from calibrant.stats.sample import Sample
from calibrant.stats.smoothing import FEWEST_LEVELS
from calibrant.stats.spline_curve import SplineCurve

KNOTS = [0.05, 0.35, 0.65, 0.95]
SPREAD = [0.1, 0.9]


class ContinuousValidation:
    """One set of predictions against the measurements. An error is observed minus predicted."""

    def __init__(
        self, sample: Sample, values: Floats, predictions: Predictions, grids: Grids
    ) -> None:
        self.sample, self.values, self.grids = sample, values, grids
        self.predicted, self.errors = predictions.value, values - predictions.value
        self.df = max(sample.units - 1, 1)

    def _estimate(self, value: float, influence: Floats, scale: Scale = "linear") -> Estimate:
        return Estimate(value, self.sample.variance(influence), scale, df=self.df)

    def _mean(self, values: Floats, scale: Scale = "linear") -> Estimate:
        mean = self.sample.mean(values)
        return self._estimate(mean, values - mean, scale)

    def _root(self, squares: Floats) -> Estimate:
        mean = self.sample.mean(squares)
        return self._estimate(mean**0.5, (squares - mean) / (2 * mean**0.5 or 1), "log")

    def measures(self) -> Estimates:
        error = self._mean(self.errors)
        return {
            "rmse": self._root(self.errors**2),
            "r_squared": self._explained(),
            "mean_error": error,
            "calibration_slope": self._slope(),
            "mae": self._mean(np.abs(self.errors), "log"),
            "error_sd": self._root((self.errors - error.value) ** 2),
            "observed_mean": self._mean(self.values),
            "expected_mean": self._mean(self.predicted),
            "oe_ratio": self._ratio(),
        }

    brief = measures

    def _explained(self) -> Estimate:
        """1 - MSE/variance for the predictions as given, so a biased model can score below 0."""
        squares, spread = self.errors**2, (self.values - self.sample.mean(self.values)) ** 2
        if np.ptp(self.values) == 0:
            return Estimate.absent("Every patient has the same value.")
        left = self.sample.mean(squares) / self.sample.mean(spread)
        return self._estimate(1 - left, (left * spread - squares) / self.sample.mean(spread))

    def _ratio(self) -> Estimate:
        observed, expected = self.sample.mean(self.values), self.sample.mean(self.predicted)
        if (self.values < 0).mean() > 0.02 or min(observed, expected) <= 0:
            return Estimate.absent("A ratio needs values above 0.")
        influence = (self.values - observed / expected * self.predicted) / expected
        return self._estimate(observed / expected, influence, "log")

    def _regress(self, columns: Floats) -> linear.Fit:
        return replace(linear.fit(self.sample, self.values, columns), robust=True)

    def departure(self) -> Coefficients | None:
        """The regression of the errors on the predictions, which is 0 if they are right."""
        centred = self.predicted - self.predicted[0]
        try:
            fit = linear.fit(self.sample, self.errors, np.stack([np.ones(len(centred)), centred]))
        except FitError:
            return None
        return Coefficients(fit.coefficients, replace(fit, robust=True).covariance)

    def _slope(self) -> Estimate:
        if (fit := self.departure()) is None:
            return Estimate.absent("There are too few different predictions to fit a slope.")
        return Estimate(1 + fit.coefficients[1], fit.covariance[1, 1], df=max(self.df - 1, 1))

    def curve(self) -> Estimates:
        """Least squares on a restricted cubic spline of the prediction, with four knots."""
        points = np.clip(self.grids.curve, self.predicted.min(), self.predicted.max())
        if len(np.unique(self.predicted)) >= FEWEST_LEVELS:
            try:
                knots = quantiles(self.predicted, KNOTS)
                return {
                    "curve": SplineCurve.of(self.predicted, knots, self._regress).estimate(points)
                }
            except FitError:
                pass
        return {"curve": Estimate(np.full(len(points), np.nan))}

    def net_benefit(self, thresholds: Floats) -> Estimates:
        return {}

    @cached_property
    def _members(self) -> list[Integers]:
        bins = np.searchsorted(self.grids.groups, self.predicted)
        return [np.flatnonzero(bins == index) for index in range(len(self.grids.groups) + 1)]

    def grouped(self) -> Estimates:
        """For each group of similar predictions, its means and the middle 80% of its errors."""
        table = np.full((len(self._members), 6), np.nan)
        for line, rows in zip(table, self._members, strict=True):
            if len(rows):
                sample = self.sample.take(rows)
                mean = sample.mean(self.values[rows])
                line[:2] = sample.mean(self.predicted[rows]), mean
                line[2:4] = sample.variance(self.values[rows] - mean), max(sample.units - 1, 1)
                line[4:] = quantiles(self.errors[rows], SPREAD, sample.weight)
        sizes = np.array([len(rows) for rows in self._members], float)
        return {
            "rows": Estimate(sizes),
            "events": Estimate(0 * sizes),
            "predicted": Estimate(table[:, 0]),
            "observed": Estimate(table[:, 1], table[:, 2], df=table[:, 3]),
            "spread": Estimate(table[:, 4:]),
        }

    def error_edges(self) -> Floats:
        low, high = quantiles(self.errors, [0.005, 0.995])
        return round_steps(low, high, 40)

    def error_shares(self, edges: Floats) -> Estimates:
        """The share of errors between each pair of edges. The end bars take in what lies beyond."""
        bars = np.searchsorted(edges[1:-1], self.errors, "right")
        totals = np.bincount(bars, self.sample.weights, len(edges) - 1)
        return {"shares": Estimate(totals / len(self.sample))}
