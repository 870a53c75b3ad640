"""Paired differences between models, and the spread of their measures over resamples."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from calibrant.analyses.comparison.result import Box, Difference, Standing
from calibrant.analyses.results import Measure
from calibrant.arrays import Flags, Floats, Integers
from calibrant.progress import Progress
from calibrant.stats import paired
from calibrant.stats.binary import Binary
from calibrant.stats.classification import benefits
from calibrant.stats.estimates import Estimate
from calibrant.stats.outcomes import Outcome, Performance, Predictions
from calibrant.stats.resampling import resample
from calibrant.stats.sample_size import to_exclude_zero
from calibrant.stats.survival import TimeToEvent

ERRORS = ("brier", "rmse", "mae")
"""The measures of which less is better."""
PERCENTILES = (2.5, 25, 50, 75, 97.5)
COUNTS_AT_ONCE = 10**7
ENOUGH_ROWS, ENOUGH_EVENTS = 20_000, 1_000


@dataclass(frozen=True)
class Contest:
    """A measure, and the places of the models that have it."""

    measure: str
    models: tuple[int, ...]
    threshold: float | None = None

    @property
    def sign(self) -> int:
        return -1 if self.measure in ERRORS else 1


def resampled_rows(outcome: Outcome, seed: int) -> Flags:
    """All the rows; or, of a large cohort, enough random patients to show how the measures vary."""
    sample = outcome.sample
    events = sample.event.sum()
    rarer = len(sample) if outcome.kind == "continuous" else min(events, len(sample) - events)
    share = max(ENOUGH_ROWS / sample.units, ENOUGH_EVENTS / max(rarer, 1))
    if share > 0.5 or sample.weight is not None:  # A few heavy rows can decide a variance.
        return np.ones(len(sample), bool)
    drawn = np.random.default_rng([seed, 5]).random(len(sample)) < share
    return drawn if sample.patient is None else drawn[sample.patient]


def departures(
    outcome: Outcome,
    predictions: Sequence[Predictions],
    contests: Sequence[Contest],
    streams: Sequence[np.random.SeedSequence],
    progress: Progress,
) -> dict[Contest, Floats]:
    """For each contest, models x resamples: how far each resample's figure is from the sample's."""
    thresholds = [contest.threshold for contest in contests if contest.threshold]
    judges = [_judge(outcome, one, np.array(thresholds)) for one in predictions]
    with np.errstate(all="ignore"):
        found = [judge([np.ones(len(outcome.sample), np.intp)]) for judge in judges]
    step = min(max(COUNTS_AT_ONCE // len(outcome.sample), 1), 100)
    for start in range(0, len(streams), step):
        progress(start / len(streams), "Resampling")
        counts = [resample(outcome.sample, one).counts for one in streams[start : start + step]]
        with np.errstate(all="ignore"):  # a small cohort's resample can lack an outcome
            for own, judge in zip(found, judges, strict=True):
                own += judge(counts)
    drawn = {}
    for contest in (one for one in contests if one.measure in found[one.models[0]][0]):
        values = np.array([[one[contest.measure] for one in found[m]] for m in contest.models])
        values = values[..., thresholds.index(contest.threshold)] if contest.threshold else values
        values = values[:, 1:] - values[:, :1]
        drawn[contest] = values[:, np.isfinite(values).all(axis=0)]
    return drawn


def _judge(
    outcome: Outcome, predictions: Predictions, thresholds: Floats
) -> Callable[[Sequence[Integers]], list[Performance]]:
    """Only what is contested: no slope is fitted."""
    linear = predictions.linear_predictor
    if isinstance(outcome, TimeToEvent):
        return lambda counts: outcome.scores(linear, [(0, 1)], thresholds, counts)[0]
    if not isinstance(outcome, Binary):
        return lambda counts: outcome.performance(linear, thresholds, counts)
    # Its differences have formulas, so only what the box plots show is resampled.
    sample = outcome.sample
    pairs, errors = (
        predictions.ranking().pairs(sample.event),
        (sample.event - predictions.value) ** 2,
    )

    def judge(count: Integers) -> Performance:
        weight = count if sample.weight is None else sample.counted(count).weights
        return {"c_statistic": pairs.area(weight), "brier": errors @ weight / weight.sum()}

    return lambda counts: list(map(judge, counts))


def covariance(
    outcome: Outcome, predictions: Sequence[Predictions], contest: Contest, drawn: Floats | None
) -> Floats:
    """Of the contestants' estimates: by formula for a yes-or-no outcome, else over the resamples."""
    sample, own = outcome.sample, [predictions[model] for model in contest.models]
    if not isinstance(outcome, Binary):
        enough = drawn is not None and drawn.shape[1] > 1
        return np.cov(drawn) if drawn is not None and enough else np.full([len(own)] * 2, np.nan)
    if contest.measure == "c_statistic":
        return paired.concordance_covariance(sample, [one.ranking() for one in own])
    risks = np.array([one.value for one in own])
    if contest.threshold is None:
        return paired.mean_covariance(sample, (sample.event - risks) ** 2)
    gain = benefits(np.array([contest.threshold]))[0][sample.event.astype(np.intp)]
    return paired.mean_covariance(sample, (risks >= contest.threshold) * gain)


def boxes(contest: Contest, drawn: Floats) -> dict[int, Box]:
    if not drawn.size:
        return {}
    merit = (contest.sign * drawn).round(12)
    best = merit == merit.max(axis=0)
    shares = (best / best.sum(axis=0)).mean(axis=1)
    return {
        model: Box(percentiles=np.percentile(values, PERCENTILES).tolist(), best=share)
        for model, values, share in zip(contest.models, drawn, shares, strict=True)
    }


def differences(
    contest: Contest,
    pooled: Estimate,
    ranked: Sequence[int],
    ids: Sequence[str],
    flattered: Collection[str],
) -> list[Difference]:
    """Every pair once, the higher-ranked model first. No test is fair to a `flattered` one's rival."""
    places = [contest.models.index(model) for model in ranked if model in contest.models]
    first, second = np.array(list(combinations(places, 2))).T
    df = np.broadcast_to(pooled.df, pooled.value.shape)[first, second]
    pairs = Estimate(pooled.value[first, second], pooled.variance[first, second], df=df)
    fair = np.array([ids[model] not in flattered for model in contest.models])
    p = np.where(fair[first] & fair[second], paired.p_values(pairs), np.nan)
    return [
        Difference(
            measure=contest.measure,
            threshold=contest.threshold,
            first=ids[contest.models[a]],
            second=ids[contest.models[b]],
            difference=measure,
            p=None if np.isnan(plain) else plain,
            adjusted_p=None if np.isnan(plain) else adjusted,
        )
        for a, b, measure, plain, adjusted in zip(
            first, second, Measure.each(pairs), p, paired.holm(p), strict=True
        )
    ]


def standing(contest: Contest, leader: str, pairs: Sequence[Difference], n: int) -> Standing:
    level = [pair for pair in pairs if leader in (pair.first, pair.second) and not pair.clear]
    critical = -float(ndtri(0.025 / max(sum(not pair.clear for pair in pairs), 1)))
    needed = [
        to_exclude_zero(n, pair.difference.estimate or 0, critical * (pair.difference.se or np.inf))
        if pair.p is not None
        else None
        for pair in level
    ]
    return Standing(
        measure=contest.measure,
        leader=leader,
        level=[pair.second if pair.first == leader else pair.first for pair in level],
        rows_needed=max(filter(None, needed)) if needed and all(needed) else None,
    )
