"""The bootstrap: resamples of whole patients, and the optimism of whatever is fitted in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calibrant.arrays import Floats, Integers
from calibrant.stats.estimates import Estimate
from calibrant.stats.outcomes import Counts, Line, Outcome, Performance
from calibrant.stats.sample import Sample

BOOTSTRAP_STREAM = 2
CONTROL = "control"
RATIOS = ("oe_ratio", "calibration_slope")
"""These are biased in a resample even for a fixed model, so the control is not applied to them."""


@dataclass(frozen=True)
class Resample:
    """How often each patient was drawn. `owner` is the patient of each row, if some have several."""

    drawn: Integers
    owner: Integers | None

    @cached_property
    def counts(self) -> Integers:
        """How often each row was drawn."""
        return self.drawn if self.owner is None else self.drawn[self.owner]

    @cached_property
    def rows(self) -> Integers:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def patient(self) -> Integers | None:
        """The patient of each drawn row. One drawn twice counts as two."""
        if self.owner is None:
            return None
        copy = np.arange(len(self.rows)) - np.repeat(
            self.counts.cumsum() - self.counts, self.counts
        )
        return (self.drawn.cumsum() - self.drawn)[self.owner[self.rows]] + copy


def streams(seed: int, count: int) -> list[np.random.SeedSequence]:
    """A stream for each resample, so that none depends on how many came before it."""
    return np.random.SeedSequence([seed, BOOTSTRAP_STREAM]).spawn(count)


def resample(sample: Sample, stream: np.random.SeedSequence) -> Resample:
    """Draw patients with replacement."""
    random, n = np.random.default_rng(stream), len(sample)
    if sample.patient is None:
        return Resample(np.bincount(random.integers(n, size=n), minlength=n), None)
    present = np.flatnonzero(np.bincount(sample.patient))
    return Resample(
        np.bincount(random.choice(present, len(present)), minlength=present[-1] + 1), sample.patient
    )


Procedure = Callable[[Outcome, Integers], Mapping[str, Floats]]
"""Fits models to some rows, and gives each one's linear predictor for every row of the cohort.

It is given those rows' outcomes and their positions. A model that cannot be fitted is left out.
"""
Judge = Callable[[Mapping[str, Floats], Counts], Mapping[str, list[Performance]]]
"""Measures named linear predictors under each of some counts, as `Outcome.performance` does."""


def judge_each(outcome: Outcome, thresholds: Floats) -> Judge:
    """Models that differ only by an intercept and a slope are ranked and recalibrated once."""

    def judge(fitted: Mapping[str, Floats], counts: Counts) -> dict[str, list[Performance]]:
        families: dict[str, dict[str, Line]] = {}
        for name in sorted(fitted, key=lambda name: name != CONTROL):
            for first, members in families.items():
                if line := _line(fitted[first], fitted[name]):
                    members[name] = line
                    break
            else:
                families[name] = {name: (0, 1)}
        found: dict[str, list[Performance]] = {}
        for first, members in families.items():
            lines = list(dict.fromkeys(members.values()))
            measured = outcome.along(fitted[first], lines, thresholds, counts)
            found |= {name: measured[lines.index(line)] for name, line in members.items()}
        return found

    return judge


def _line(x: Floats, y: Floats) -> Line | None:
    """The rising line that takes x to y, if there is one."""
    if x is y:
        return 0, 1
    low, high = x.argmin(), x.argmax()
    if not (x[high] - x[low] > 1e-6 and y[high] - y[low] > 1e-6):
        return None
    slope = float((y[high] - y[low]) / (x[high] - x[low]))
    intercept = float(y[low] - slope * x[low])
    return (intercept, slope) if np.abs(intercept + slope * x - y).max() < 1e-11 else None


class Optimism:
    """Harrell's bootstrap: repeat the fitting in each resample, and see how much better each model
    looks there than in the original rows. The mean of that gap is taken off the apparent figure.

    A procedure may also return, under `CONTROL`, a linear predictor that it does not refit. That
    one's gap averages zero but shares the luck of each resample, so subtracting it removes most of
    the Monte Carlo error, and a step that cannot change the ranking leaves C exactly as it was.
    """

    def __init__(self) -> None:
        self.attempts = 0
        self._found: dict[str, dict[int, list[Performance]]] = defaultdict(dict)

    def run(
        self,
        outcome: Outcome,
        procedure: Procedure,
        judge: Judge,
        seeds: Iterable[np.random.SeedSequence],
    ) -> None:
        """Add resamples. Call it for each imputed copy, with that copy's share of the streams."""
        for stream in seeds:
            self.attempts += 1
            drawn = resample(outcome.sample, stream)
            with np.errstate(all="ignore"), suppress(ZeroDivisionError):  # it may lack an outcome
                fitted = procedure(outcome.take(drawn.rows, drawn.patient), drawn.rows)
                for name, pair in judge(fitted, [drawn.counts, None]).items():
                    self._found[name][self.attempts] = pair

    def successes(self, model: str) -> int:
        return len(self._found[model])

    def measures(self, model: str) -> list[str]:
        """The names of what was measured."""
        return list(next(iter(self._found[model].values()), [{}])[0])

    def replicates(self, model: str, measure: str) -> tuple[Floats, Floats]:
        """A measure in each resample, and in the original rows, where it is defined in both."""
        pairs = _finite(self._pairs(model, measure, self._found[model]))
        return (pairs[:, 0], pairs[:, 1]) if len(pairs) else (pairs, pairs)

    def corrected(
        self, model: str, measure: str, apparent: Estimate, *, controlled: bool = True
    ) -> Estimate:
        """The apparent estimate less its optimism. The interval moves with it (location shift).

        A difference between two models is not `controlled`: the luck has cancelled in it already.
        """
        attempts = self._found[model]
        pairs = self._pairs(model, measure, attempts)
        if controlled and self._found[CONTROL] and measure not in RATIOS:
            pairs = pairs - self._pairs(CONTROL, measure, attempts)
        if len(pairs := _finite(pairs)) < max(self.attempts / 2, 1):
            return Estimate(
                np.full(np.shape(apparent.value), np.nan),
                note="It could not be fitted in most resamples, so its optimism is unknown.",
            )
        return replace(apparent, value=apparent.value - (pairs[:, 0] - pairs[:, 1]).mean(axis=0))

    def _pairs(self, model: str, measure: str, attempts: Iterable[int]) -> Floats:
        return np.array(
            [[side[measure] for side in self._found[model][attempt]] for attempt in attempts]
        )


def _finite(pairs: Floats) -> Floats:
    return pairs[np.isfinite(pairs).all(axis=tuple(range(1, pairs.ndim)))]
