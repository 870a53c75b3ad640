"""The ways to update a model, and the closed test that chooses among them.

Every updated model is a vector of coefficients on the same columns: the intercept's ones, the
original linear predictor, and then the model's own terms.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import null_space

from calibrant.arrays import Floats
from calibrant.stats import hypotheses
from calibrant.stats.building import heuristic
from calibrant.stats.hypotheses import Test
from calibrant.stats.logistic import FitError
from calibrant.stats.regression import Data, Regression

INTERCEPT, ORIGINAL = 0, 1
ALPHA = 0.05


@dataclass(frozen=True)
class Plan:
    """Which columns each step may fit."""

    width: int
    has_original: bool = True
    """False for a score, which gives no predictions until it is recalibrated."""
    revised: list[int] = field(default_factory=list)
    refitted: list[int] = field(default_factory=list)
    published: Floats = field(default_factory=lambda: np.empty(0))
    """The original linear predictor as coefficients of the intercept and the `refitted` columns."""


@dataclass
class Ladder:
    """The steps that could be fitted, and why the others could not."""

    coefficients: dict[str, Floats] = field(default_factory=dict)
    regressions: dict[str, Regression] = field(default_factory=dict)
    failures: dict[str, FitError] = field(default_factory=dict)
    tests: dict[str, Test] = field(default_factory=dict)
    """Each simpler step against the `largest` one."""
    largest: str = "recalibrate"
    unshrunk: Floats | None = None
    shrinkage: float | None = None

    @property
    def selected(self) -> str:
        """Vergouwe's closed test: the simplest step that is not clearly worse than the largest."""
        return next((step for step, test in self.tests.items() if test.p >= ALPHA), self.largest)

    def attempt(self, step: str, data: Data, used: list[int], base: Floats) -> Regression | None:
        try:
            self.regressions[step] = data.regress(used, base)
        except FitError as error:
            self.failures[step] = error
            return None
        self.coefficients[step] = self.regressions[step].coefficients
        return self.regressions[step]


def climb(data: Data, plan: Plan, previous: Ladder | None = None) -> Ladder:
    """Fit every step. A resample starts from the `previous` fit to the whole cohort."""
    ladder, original = Ladder(), np.eye(plan.width)[ORIGINAL] * plan.has_original

    def attempt(step: str, used: list[int], base: Floats) -> Regression | None:
        known = previous.regressions.get(step) if previous else None
        return ladder.attempt(step, data, used, known.coefficients if known else base)

    if plan.has_original:
        ladder.coefficients["original"] = original
        attempt("intercept", [INTERCEPT], original)
    line = attempt("recalibrate", [INTERCEPT, ORIGINAL], original)
    if line is None or not plan.has_original or "intercept" in ladder.failures:
        return ladder
    if plan.revised:
        attempt("revise", [INTERCEPT, ORIGINAL, *plan.revised], line.coefficients)
    flat, used = np.zeros(plan.width), [INTERCEPT, *plan.refitted]
    if plan.refitted:
        flat[used] = line.coefficients[ORIGINAL] * plan.published
        flat[INTERCEPT] += line.coefficients[INTERCEPT]
    if plan.refitted and (refit := attempt("refit", used, flat)):
        ladder.largest = "refit"
        ladder.tests = _closed_tests(data, ladder, plan.published)
        _shrink(data, ladder, refit.coefficients - flat)
    else:
        ladder.tests = _closed_tests(data, ladder, np.array([0.0, 1.0]))
    return ladder


def _closed_tests(data: Data, ladder: Ladder, published: Floats) -> dict[str, Test]:
    """The largest step against the original, a new intercept, and a new intercept and slope.

    With k coefficients they have k + 1, k and k - 1 degrees of freedom (Vergouwe et al. 2017).
    """
    largest, size = ladder.regressions[ladder.largest], len(published)
    tests = {}
    for step, df in {"original": size, "intercept": size - 1, "recalibrate": size - 2}.items():
        if df == 0:
            continue
        if data.has_likelihood and step != "original":
            tests[step] = hypotheses.likelihood_ratio(
                largest.log_likelihood, ladder.regressions[step].log_likelihood, df
            )
        elif data.has_likelihood and data.outcome.likelihood_tests_intercept:
            given = data.outcome.log_likelihood(next(iter(data.copies))[ORIGINAL])
            tests[step] = hypotheses.likelihood_ratio(largest.log_likelihood, given, df)
        else:
            free = np.stack([np.eye(size)[INTERCEPT], published])[: size - df]
            tests[step] = largest.wald(null_space(free).T if len(free) else np.eye(size), published)
    return tests


def _shrink(data: Data, ladder: Ladder, departures: Floats) -> None:
    """Keep max(0, 1 - df/χ²) of the refit's departures from the recalibrated model."""
    test, line = ladder.tests["recalibrate"], ladder.coefficients["recalibrate"]
    ladder.unshrunk = line + departures
    ladder.shrinkage = heuristic(test)
    ladder.coefficients["refit"] = data.regress(
        [INTERCEPT], line + ladder.shrinkage * departures
    ).coefficients


def stack(data: Data, width: int) -> Floats:
    """Stacked regression on the linear predictors in columns 1 and up, with no negative weight.

    Lawson and Hanson's active set: a model joins while it would get a positive weight, and the
    weights move towards each new fit only as far as they all stay non-negative.
    """

    def fit(active: list[int]) -> Floats:
        return data.regress([INTERCEPT, *active], np.zeros(width)).coefficients

    def joining(active: list[int]) -> tuple[list[int], Floats] | None:
        for column in range(1, width):
            try:
                if column not in active and (trial := fit([*active, column]))[column] > 1e-9:
                    return [*active, column], trial
            except FitError as error:
                if error.cause == "separation":
                    raise
        return None

    active: list[int] = []
    weights = fit(active)
    for _ in range(3 * width):
        if not (found := joining(active)):
            break
        active, trial = found
        while negative := [column for column in active if trial[column] <= 0]:
            share = min(weights[column] / (weights[column] - trial[column]) for column in negative)
            weights = weights + share * (trial - weights)
            active = [column for column in active if weights[column] > 1e-12]
            trial = fit(active)
        weights = trial
    return weights
