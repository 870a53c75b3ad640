"""The interrupted time series of a before-and-after study."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from calibrant.analyses.impact_study.designs import Layout
from calibrant.analyses.impact_study.result import Series
from calibrant.analyses.results import Measure
from calibrant.arrays import Floats
from calibrant.errors import InputError
from calibrant.stats.estimates import Estimate
from calibrant.stats.logistic import FitError
from calibrant.stats.robust import Regression
from calibrant.stats.segmented import TERMS, Segmented, contrasts_at, risks_around

FEWEST_PERIODS = 6
FEWEST_EVENTS = 1
"""On average in a period, on each side of the change."""


def why_no_series(layout: Layout) -> str | None:
    periods, study = layout.study.periods, layout.study
    if periods is None:
        return "No period was named"
    sides = [layout.arm == code for code in (0, 1)]
    lengths = [len(np.unique(layout.period[rows])) for rows in sides]
    if min(lengths) < FEWEST_PERIODS:
        return f"A trend needs {FEWEST_PERIODS} periods on each side of the change"
    if periods.names is not None:
        return "The periods are not numbers, months, quarters or dates, so their order is unknown"
    if periods.coded:
        return (
            "The periods look like codes for dates, whose spacing is unknown (number them 1, 2, 3)"
        )
    for rows, length in zip(sides, lengths, strict=True):
        fewer = min(study.total(rows & (study.values["outcome"] == code)) for code in (0, 1))
        if fewer < FEWEST_EVENTS * length:
            return "The periods are too short, with under one event each"
    return None


@dataclass(frozen=True)
class _Errors:
    """Clusters share a period's shocks, and each has a drift of its own: the wider interval holds."""

    fit: Segmented
    clustered: Regression | None

    def of(self, contrast: Floats) -> Estimate:
        found = [(self.fit.variance(contrast), float(self.fit.df))]
        found += [self.clustered.uncertainty(contrast)] if self.clustered else []
        value = self.fit.coefficients @ contrast
        return max((Estimate(value, variance, df=df) for variance, df in found), key=_margin)

    def effects(self, time: float) -> dict[str, Measure]:
        """The fitted risk against the earlier trend carried on."""
        base, change = contrasts_at(time)
        without, odds, with_it = self.of(base), self.of(change), self.of(base + change)
        margins = np.array([_margin(one) for one in (without, odds, with_it)])
        low, high = risks_around(np.array([without.value, odds.value]), margins)
        risk = special.expit([without.value, with_it.value])
        slopes = risk * (1 - risk)
        spread = self.of(slopes[1] * (base + change) - slopes[0] * base).variance
        return {
            "risk_difference": _within(risk[1] - risk[0], high - low, np.sqrt(spread)),
            "risk_ratio": _within(risk[1] / risk[0], high / low),
            "odds_ratio": Measure.of(odds.exponentiated()),
        }


def _margin(estimate: Estimate) -> float:
    return float(estimate.interval()[1] - estimate.value)


def _within(value: float, rim: Floats, se: float | None = None) -> Measure:
    if not np.isfinite(rim).all():
        return Measure(estimate=value, note="The trend is too uncertain to give an interval.")
    return Measure(estimate=value, lower=rim.min(), upper=rim.max(), se=se)


def segmented(layout: Layout) -> tuple[Series, dict[str, Measure], Estimate]:
    """The series, the effects at the moment of the change, and the change in level to be tested."""
    study, period = layout.study, layout.period
    count, event = study.patients.count, study.values["outcome"]
    time = layout.times - layout.times[period[layout.arm == 1].min()]
    size, events = np.bincount(period, count), np.bincount(period, count * event)
    try:
        fit = Segmented(time, events.astype(float), size.astype(float))
    except FitError:
        raise InputError(
            "On one side of the change the events all fall at one end, so no trend fits. Use longer "
            "periods, or leave the period out for a plain description."
        ) from None
    risk, b, clustered = fit.fitted[period], fit.coefficients, None
    if (cluster := study.patients.cluster) is not None:
        columns = fit.columns[:, period]
        clustered = Regression(b, columns, event - risk, risk * (1 - risk), count, cluster)
    errors = _Errors(fit, clustered)
    coefficients = dict(zip(TERMS, map(errors.of, np.eye(len(TERMS))), strict=True))
    series = Series(
        time=time.tolist(),
        unit=study.periods.unit if study.periods else "period",
        patients=size.round().tolist(),
        events=events.round().tolist(),
        fitted=fit.fitted.tolist(),
        carried_on=special.expit(b[0] + b[1] * time).tolist(),
        coefficients={name: Measure.of(one) for name, one in coefficients.items()},
        at_end=errors.effects(time[-1]),
        dispersion=fit.dispersion,
        autocorrelation=fit.autocorrelation,
    )
    return series, errors.effects(0), coefficients["level"]
