"""The one solver behind every logistic fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import special

from calibrant.arrays import Floats
from calibrant.stats.sample import Sample

EXACT = 1e-7
ROUGH = 0.05
"""Tolerances: the largest move in any row's linear predictor that counts as the last step.

The error left after that step is about its square, so `ROUGH` is enough for one resample.
"""
MOST_STEPS = 25
BLOCK = 8192  # rows whose products stay in the processor's cache


class FitError(ArithmeticError):
    """The likelihood has no single maximum. `columns` are the ones to blame."""

    def __init__(self, cause: Literal["separation", "collinearity"], columns: list[int]) -> None:
        super().__init__(cause)
        self.cause, self.columns = cause, columns


@dataclass(frozen=True)
class Fit:
    """A fitted logistic model. Its covariance allows for the way the rows were sampled."""

    coefficients: Floats
    linear_predictor: Floats
    information: Floats
    columns: Floats
    sample: Sample

    @cached_property
    def log_likelihood(self) -> float:
        return log_likelihood(self.sample.event, self.linear_predictor, self.sample.weights)

    @cached_property
    def covariance(self) -> Floats:
        """The inverse information, or with weights or repeated patients the sandwich."""
        bread = np.linalg.inv(self.information).astype(float)
        if self.sample.simple:
            return bread
        residual = self.sample.event - special.expit(self.linear_predictor)
        return bread @ self.sample.covariance(self.columns * residual * len(self.sample)) @ bread


def log_losses(event: Floats, linear_predictor: Floats) -> Floats:
    """Each row's -ln P(outcome), without overflow at any risk."""
    return (
        np.log1p(np.exp(-np.abs(linear_predictor)))
        + np.maximum(linear_predictor, 0)
        - event * linear_predictor
    )


def log_likelihood(event: Floats, linear_predictor: Floats, weight: Floats) -> float:
    return -float(weight @ log_losses(event, linear_predictor))


def fit(
    sample: Sample,
    columns: Floats,
    *,
    offset: Floats | None = None,
    start: Floats | None = None,
    penalty: Floats | None = None,
    tolerance: float = EXACT,
) -> Fit:
    """Maximise the weighted likelihood of logit P(event) = offset + b·columns by Newton's method.

    `columns` is k x n and holds the intercept's ones, if any. `penalty` takes sum(penalty·b²)/2
    off the log likelihood. Raises `FitError` where no finite, unique maximum exists.
    """
    b = np.zeros(len(columns)) if start is None else np.asarray(start, float)
    predictor = b @ columns if offset is None else b @ columns + offset
    step = np.zeros_like(b)
    for count in range(MOST_STEPS):
        gradient, information = _derivatives(sample, columns, predictor)
        if penalty is not None:
            gradient, information = gradient - penalty * b, information + np.diag(penalty)
        if (solution := newton_step(information, gradient, first=count == 0)) is None:
            if count == 0:
                raise FitError("collinearity", redundant(columns))
            break
        step, move = solution, solution @ columns
        largest = max(move.max(), -move.min())
        if largest > 1.5:
            share = _safe_share(sample, predictor, move, b, step, penalty)
            step, move = step * share, move * share
        b, predictor = b + step, predictor + move
        if largest < tolerance:
            return Fit(b, predictor, information, columns, sample)
    if repeated := redundant(columns):
        raise FitError("collinearity", repeated)
    drift = np.abs(step) * columns.std(axis=1)
    raise FitError("separation", np.flatnonzero(drift > drift.max() / 10).tolist())


def newton_step(information: Floats, gradient: Floats, *, first: bool) -> Floats | None:
    """None where the information is singular. Rounding can hide that, so the first step looks closely."""
    try:
        if (
            first
            and (
                np.linalg.cholesky(information).diagonal() ** 2 < 1e-13 * information.diagonal()
            ).any()
        ):
            return None
        step = np.linalg.solve(information, gradient).astype(float, copy=False)
    except np.linalg.LinAlgError:
        return None
    return step if np.isfinite(step).all() else None


@np.errstate(over="ignore")
def risk_of(linear_predictor: Floats) -> Floats:
    """`special.expit`, three times as fast."""
    return 1 / (1 + np.exp(-linear_predictor))


def _derivatives(sample: Sample, columns: Floats, predictor: Floats) -> tuple[Floats, Floats]:
    gradient, information = np.zeros(len(columns)), np.zeros((len(columns), len(columns)))
    for first in range(0, len(predictor), BLOCK):
        rows = slice(first, first + BLOCK)
        block = columns[:, rows]
        risk = risk_of(predictor[rows])
        residual, variance = sample.event[rows] - risk, risk * (1 - risk)
        if sample.weight is not None:
            residual *= sample.weights[rows]
            variance *= sample.weights[rows]
        gradient += block @ residual
        information += (block * variance) @ block.T
    return gradient, information


def _safe_share(
    sample: Sample, predictor: Floats, move: Floats, b: Floats, step: Floats, penalty: Floats | None
) -> float:
    """Halve a long step until the likelihood no longer falls.

    A step that moves no row by more than 1.5 always raises it, and is not checked.
    """

    def objective(share: float) -> float:
        value = log_likelihood(sample.event, predictor + share * move, sample.weights)
        return value if penalty is None else value - float(penalty @ (b + share * step) ** 2) / 2

    # Far from the answer a full step can land where every risk is 0 or 1 and nothing can be learnt.
    share, before = min(1.0, 5 / float(np.abs(move).mean())), objective(0)
    while objective(share) < before and share > 1e-12:
        share /= 2
    return share


def redundant(columns: Floats) -> list[int]:
    """The columns that are, to rounding, linear combinations of earlier ones."""
    gram = columns @ columns.T
    size = np.diag(gram).copy()
    found = []
    for index in range(len(gram)):
        if gram[index, index] <= 1e-11 * size[index]:
            found.append(index)
        else:
            gram = gram - np.outer(gram[index], gram[index]) / gram[index, index]
    return found
