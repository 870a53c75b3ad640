"""Differences between models on the same patients, and allowance for making many of them."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from calibrant.arrays import Floats
from calibrant.stats.case_mix import observed_concordance
from calibrant.stats.discrimination import Ranking, placements
from calibrant.stats.estimates import Estimate
from calibrant.stats.sample import Sample


def concordance_covariance(sample: Sample, rankings: Sequence[Ranking]) -> Floats:
    """DeLong's cov(V1)/n1 + cov(V0)/n0 for several C statistics, or else their sandwich."""
    if not sample.simple:
        each = [observed_concordance(sample, one).influence for one in rankings]
        return sample.covariance(np.array(each))
    places, events = np.array([placements(sample, one) for one in rankings]), sample.event == 1
    sides = [places[:, rows] for rows in (events, ~events)]
    if min(side.shape[1] for side in sides) < 2:
        return np.full((len(places), len(places)), np.nan)
    return np.atleast_2d(np.add(*(np.cov(side) / side.shape[1] for side in sides)))


def mean_covariance(sample: Sample, values: Floats) -> Floats:
    """The covariance of the means of k x n row values, such as squared errors."""
    return sample.covariance(values - np.array([[sample.mean(row)] for row in values]))


def differences(values: Floats, covariance: Floats) -> Estimate:
    """Each estimate minus each other, as k x k arrays. var(a - b) = var(a) + var(b) - 2cov(a, b)."""
    own = np.diag(covariance)
    total = own[:, None] + own
    variance = total - 2 * covariance
    return Estimate(values[:, None] - values, np.where(variance < 1e-12 * total, 0, variance))


@np.errstate(all="ignore")
def p_values(estimate: Estimate) -> Floats:
    """Two-sided, against 0. An estimate without variance is no evidence, and has none."""
    z = np.where(estimate.variance > 0, np.abs(estimate.value) / np.sqrt(estimate.variance), np.nan)
    return 2 * special.stdtr(estimate.df, -z)


def holm(p: Floats) -> Floats:
    """Holm's adjustment: the i-th smallest of m p-values times m - i + 1, never falling.

    NaN is not a test, and stays NaN.
    """
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
