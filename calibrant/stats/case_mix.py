"""How far the spread of a cohort's patients, and not the model, decides its concordance."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from calibrant.arrays import Floats
from calibrant.stats import logistic
from calibrant.stats.building import dealt
from calibrant.stats.discrimination import Ranking, concordance, placements
from calibrant.stats.estimates import Estimate
from calibrant.stats.sample import Sample

GRID = 1024
FOLDS = 5
MEMBERSHIP_PENALTY = 1.0


@dataclass(frozen=True)
class Concordance:
    """A concordance, and each row's influence on it."""

    value: float
    influence: Floats


def observed_concordance(sample: Sample, ranking: Ranking) -> Concordance:
    place = placements(sample, ranking)
    c = sample.mean(place)
    share = np.where(sample.event == 1, sample.prevalence, 1 - sample.prevalence)
    return Concordance(c, (place - c) / share)


def logistic_concordance(sample: Sample, ranking: Ranking, risk: Floats) -> Concordance:
    """The model-based concordance (van Klaveren et al., 2016): C if the risks were true.

    It is sum(p_i(1 - p_j)) over pairs with p_i > p_j, ties counting a half, divided by that sum
    over all pairs of different rows. Running totals give it without forming a pair.
    """
    events, others = ranking.totals(risk, sample.weights)
    below = ranking.spread(others.cumsum() - others / 2) / others.sum()
    above = 1 - ranking.spread(events.cumsum() - events / 2) / events.sum()
    own = sample.weights**2 @ (risk * (1 - risk)) / (events.sum() * others.sum())
    rate = sample.mean(risk)
    c = sample.mean(risk * below) / rate
    influence = risk * (below - c) / rate + (1 - risk) * (above - c) / (1 - rate)
    return Concordance(float((c - own / 2) / (1 - own)), influence)


def hazards_concordance(sample: Sample, linear_predictor: Floats) -> Concordance:
    """The same under proportional hazards: the mean over pairs of expit(|LP_i - LP_j|).

    Each row's weight is shared between its two neighbours on a fine grid, so the pairs are those
    of grid points, whatever the number of rows.
    """
    low, step = linear_predictor.min(), np.ptp(linear_predictor) / (GRID - 1) or 1.0
    position = (linear_predictor - low) / step
    left, weight = np.minimum(position.astype(np.intp), GRID - 2), sample.weights / len(sample)
    right_share = position - left
    mass = np.bincount(left, weight * (1 - right_share), GRID)
    mass = mass + np.bincount(left + 1, weight * right_share, GRID)
    kernel = special.expit(step * np.abs(np.arange(1 - GRID, GRID)))
    each = np.interp(position, np.arange(GRID), np.convolve(kernel, mass, "valid"))
    c, own = sample.mean(each), weight @ weight
    return Concordance(float((c - own / 2) / (1 - own)), 2 * (each - c))


def standardised_difference(here: float, there: float, variances: list[float]) -> float | None:
    """The difference of two means or shares, over the root of the mean of the known variances."""
    spread = float(np.sqrt(np.mean(variances)))
    return (here - there) / spread if spread > 0 else None


def membership(sample: Sample, columns: Floats, random: np.random.Generator) -> Estimate:
    """How well k x n columns tell which of two cohorts a row is from (Debray et al., 2015).

    `sample.event` marks one cohort. Each patient is judged by a logistic model fitted to four
    fifths of the others, so that like cohorts give 0.5 however many columns there are.
    """
    spread = columns.std(axis=1)
    varied = (columns - columns.mean(axis=1, keepdims=True))[spread > 0] / spread[spread > 0, None]
    columns = np.vstack([np.ones(len(sample)), varied])
    penalty = np.r_[0, np.full(len(varied), MEMBERSHIP_PENALTY)]
    judged, start = np.empty(len(sample)), None
    for held in dealt(sample, random) % FOLDS == np.arange(FOLDS)[:, None]:
        fit = logistic.fit(
            sample.take(~held), columns[:, ~held], start=start, penalty=penalty, tolerance=1e-3
        )
        start = fit.coefficients
        judged[held] = start @ columns[:, held]
    return concordance(sample, Ranking.of(judged.round(12)))
