"""How risks move when a predictor is added (Pencina's IDI and NRI)."""

import numpy as np

from calibrant.arrays import Floats
from calibrant.stats.estimates import Estimate
from calibrant.stats.outcomes import Estimates, Performance
from calibrant.stats.sample import Sample


def movements(old: Floats, new: Floats, thresholds: Floats) -> dict[str, Floats]:
    """Each row's rise in risk, whether it changes category (1, 0 or -1), and whether it moves at all."""
    crossed = sum((new >= cut) * 1.0 - (old >= cut) for cut in thresholds)
    rise = new - old
    return {"idi": rise, "nri": np.sign(crossed), "nri_continuous": np.sign(rise.round(12))}


def values(sample: Sample, moves: dict[str, Floats]) -> Performance:
    """`improvement` without its variances, for a resample."""
    events = sample.weights * sample.event
    others = sample.weights - events
    events, others = events / events.sum(), others / others.sum()
    found: Performance = {"idi": (events - others) @ moves["idi"]}
    for name in ("nri", "nri_continuous"):
        found |= {f"{name}_events": events @ moves[name], f"{name}_others": -others @ moves[name]}
    return found


def improvement(sample: Sample, old: Floats, new: Floats, thresholds: Floats) -> Estimates:
    """IDI = the mean rise in risk of events less that of non-events.

    The NRI of events is the share moved up less the share moved down, and that of non-events the
    reverse: between the categories that the thresholds make, and in any amount (continuous).
    """
    moves = movements(old, new, thresholds)
    rise = moves.pop("idi")
    events, others = (_mean_among(sample, rise, outcome, ddof=1) for outcome in (1, 0))
    found = {"idi": _estimate(sample, events[0] - others[0], events[1] - others[1])}
    for name, move in moves.items():
        found[f"{name}_events"] = _estimate(sample, *_mean_among(sample, move, 1))
        found[f"{name}_others"] = _estimate(sample, *_mean_among(sample, -move, 0))
    return found


def _mean_among(
    sample: Sample, values: Floats, outcome: int, ddof: int = 0
) -> tuple[float, Floats]:
    """The mean among events or non-events, and its influence."""
    among = sample.event == outcome
    weight, size = among / sample.mean(among * 1.0), int(among.sum())
    mean = sample.mean(weight * values)
    return mean, weight * (values - mean) * np.sqrt(size / max(size - ddof, 1))


def _estimate(sample: Sample, value: float, influence: Floats) -> Estimate:
    return Estimate(value, sample.variance(influence) / (sample.correction if sample.simple else 1))


def table(sample: Sample, old: Floats, new: Floats, thresholds: Floats) -> Floats:
    """Unweighted counts by outcome (non-events first), old category and new category."""
    size = len(thresholds) + 1
    before, after = (np.searchsorted(thresholds, risk, side="right") for risk in (old, new))
    cell = (sample.event.astype(np.intp) * size + before) * size + after
    return np.bincount(cell, minlength=2 * size * size).reshape(2, size, size).astype(float)
