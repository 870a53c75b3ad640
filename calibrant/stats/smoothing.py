"""The smooth calibration curve, its band, and the calibration errors measured from it."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from skmisc.loess import loess

from calibrant.arrays import Floats
from calibrant.stats.cells import OUTCOME, Cells, OrderedCells
from calibrant.stats.estimates import Estimate
from calibrant.stats.quantiles import group_edges, ordered_quantiles, quantiles
from calibrant.stats.sample import Sample

SPAN = 0.75
FEWEST_LEVELS = 11
"""With fewer distinct risks than this, each is shown on its own."""
MOST_POINTS = 5000
"""Larger cohorts are smoothed on this many bins of equal count."""
SIMULATIONS = 200
ERRORS = ("ici", "e50", "e90", "emax")
NO_INTERVAL = "Biased upwards in small cohorts, so it has no interval."


@dataclass(frozen=True)
class Smooth:
    """Observed risk as a function of predicted risk, held as a fine polygon."""

    risk: Floats
    observed: Floats

    def at(self, risk: Floats) -> Floats:
        return np.interp(risk, self.risk, self.observed)


def smooth(sample: Sample, risk: Floats) -> Smooth | None:
    """Local quadratic loess of the outcome on the risk, clipped to 0-1; None if too tied.

    `risk` is in rising order.
    """
    if np.count_nonzero(np.diff(risk) > 1e-12) + 1 < FEWEST_LEVELS:
        return None
    x, y, weight = risk, sample.event, sample.weights
    knots = risk
    if len(risk) > MOST_POINTS:
        x, y, weight = _binned(sample, risk)
        knots = np.union1d(x, np.linspace(x[0], x[-1], 500))
    try:
        fitted = loess(x, y, weights=weight, span=SPAN, degree=2)
        fitted.fit()
        return Smooth(knots, np.clip(fitted.predict(knots).values, 0, 1))
    except ValueError:  # a window holds too few distinct risks
        return None


def _binned(sample: Sample, risk: Floats) -> tuple[Floats, Floats, Floats]:
    """Means over bins of equal count. The two extreme rows stand alone, to keep the range."""
    starts = np.append(0, np.linspace(1, len(risk) - 1, MOST_POINTS).astype(int))
    weight = np.add.reduceat(sample.weights, starts)
    x, y = (np.add.reduceat(sample.weights * v, starts) / weight for v in (risk, sample.event))
    return np.clip(x, risk[0], risk[-1]), y, weight


def errors(sample: Sample, risk: Floats, observed: Floats) -> dict[str, Estimate]:
    """The mean (ICI), median, 90th percentile and maximum of |observed - predicted|."""
    gaps = np.abs(observed - risk)
    values = [
        sample.mean(gaps),
        *quantiles(gaps, [0.5, 0.9, 1], None if sample.weight is None else sample.weights),
    ]
    return {
        name: Estimate(value, note=NO_INTERVAL) for name, value in zip(ERRORS, values, strict=True)
    }


class Noise:
    """How much a calibration curve varies by chance.

    Loess is linear in the outcomes: fit(x) = sum(L_b(x)·mean outcome of bin b). So its variance is
    sum(L_b(x)²·v_b/n_b), with the binomial variance v_b of each bin. The library's own standard
    errors assume one variance for all risks, and take quadratic memory.
    """

    def __init__(self, cells: Cells, risk: Floats) -> None:
        self.cells = cells
        self.used = cells.rows.sum(axis=1) > 0
        self.risk = cells.means(risk)[self.used]
        self.rows, self.weight, squares = (
            table[self.used].sum(axis=1) for table in (cells.rows, cells.weight, cells.squares)
        )
        self.size = self.weight**2 / squares
        self.vertices = np.unique(ordered_quantiles(risk, np.linspace(0, 1, 9)))

    @classmethod
    def fine(cls, sample: Sample, risk: Floats) -> "Noise":
        """On bins that are narrow both where patients are dense and where they are few."""
        edges = np.union1d(group_edges(risk, 50), np.linspace(risk[0], risk[-1], 50)[1:-1])
        return cls(OrderedCells(sample, risk, edges, "right"), risk)

    def kernel(self, points: Floats) -> Floats:
        """L: the weight of each bin's mean outcome in the curve at each point.

        Loess fits only at the vertices, and joins their values and slopes by cubics.
        """
        values, slopes = self._local_fits()
        cell = np.clip(np.searchsorted(self.vertices, points) - 1, 0, len(self.vertices) - 2)
        width = np.diff(self.vertices)[cell, None]
        t = (points[:, None] - self.vertices[cell, None]) / width
        from_left = (1 - t) ** 2 * ((1 + 2 * t) * values[cell] + t * width * slopes[cell])
        from_right = t**2 * ((3 - 2 * t) * values[cell + 1] + (t - 1) * width * slopes[cell + 1])
        return from_left + from_right

    def _local_fits(self) -> tuple[Floats, Floats]:
        """The bins' weights in the value, and in the slope, of the quadratic at each vertex."""
        distance = self.risk - self.vertices[:, None]
        nearest = np.argsort(np.abs(distance), axis=1)
        last = np.argmax(self.rows[nearest].cumsum(axis=1) >= SPAN * self.rows.sum(), axis=1)
        last = np.maximum(last, min(3, len(self.risk) - 1))
        radius = np.take_along_axis(np.sort(np.abs(distance)), last[:, None], axis=1)
        scaled = distance / radius
        tricube = np.maximum(1 - np.abs(scaled) ** 3, 0) ** 3
        basis = np.stack([np.ones_like(scaled), scaled, scaled**2], axis=1)
        weighted = basis * (tricube * self.weight)[:, None]
        fits = np.linalg.pinv(weighted @ basis.swapaxes(1, 2), hermitian=True) @ weighted
        return fits[:, 0], fits[:, 1] / radius

    def band(self, curve: Smooth, points: Floats, recalibration: Floats | None) -> Estimate:
        """The curve at `points`, with its variance.

        A bin's variance is the mean of those that the curve and the logistic recalibration
        imply: the curve alone shows none where it is clipped at 0 or 1.
        """
        kernel, observed = self.kernel(points), curve.at(self.risk)
        spread = observed * (1 - observed)
        if recalibration is not None:
            logit = special.logit(np.clip(self.risk, 1e-12, 1 - 1e-12))
            pilot = special.expit(recalibration[0] + recalibration[1] * logit)
            spread = (spread + pilot * (1 - pilot)) / 2
        variance = kernel**2 @ (spread / self.size) * self._design_effect(kernel, observed)
        return Estimate(curve.at(points), variance)

    def _design_effect(self, kernel: Floats, observed: Floats) -> Floats:
        """How far repeated patients, or a stated prevalence, change the variance at each point."""
        influence = np.zeros((len(kernel), self.cells.count, 2))
        influence[:, self.used] = (kernel / self.weight)[:, :, None] * (OUTCOME - observed[:, None])
        independent = self.cells.independent_variance(influence)
        ratio = np.ones(len(kernel))
        return np.divide(self.cells.variance(influence), independent, ratio, where=independent > 0)

    def perfect_errors(self, smoothed: bool, random: np.random.Generator) -> dict[str, Estimate]:
        """The mean errors of a model whose risks are exactly right, in cohorts like this one."""
        kernel = self.kernel(self.risk) if smoothed else np.eye(len(self.risk))
        size = np.maximum(self.size.round().astype(int), 1)
        risk = np.clip(self.risk, 0, 1)
        noise = random.binomial(size, risk, (SIMULATIONS, len(size))) / size - risk
        effect = self._design_effect(
            kernel, kernel @ self.cells.means(self.cells.sample.event)[self.used]
        )
        noise = noise @ kernel.T * np.sqrt(effect) + kernel @ risk
        gaps = np.abs(np.clip(noise, 0, 1) - risk)
        weights = np.broadcast_to(self.weight, gaps.shape)
        points = np.quantile(gaps, [0.5, 0.9, 1], axis=1, weights=weights, method="inverted_cdf")
        values = [np.average(gaps, weights=weights), *points.mean(axis=1)]
        return {name: Estimate(value) for name, value in zip(ERRORS, values, strict=True)}
