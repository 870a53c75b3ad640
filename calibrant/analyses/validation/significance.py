"""Formal tests of calibration. They are kept in the detail: in a large cohort any flaw is significant."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from calibrant.analyses.results import TestResult
from calibrant.stats import calibration, hypotheses
from calibrant.stats.binary_validation import BinaryValidation, Recalibration
from calibrant.stats.continuous_validation import ContinuousValidation
from calibrant.stats.estimates import Estimate
from calibrant.stats.hypotheses import Test
from calibrant.stats.outcomes import Validation
from calibrant.stats.pooling import rubin
from calibrant.stats.sample import Sample
from calibrant.stats.survival_validation import SurvivalValidation


@dataclass(frozen=True)
class Evidence:
    """What one completed cohort gives to the tests."""

    recalibration: Recalibration | None
    spiegelhalter: Estimate | None = None
    hosmer_lemeshow: Test | None = None

    @classmethod
    def of(cls, part: Validation) -> Self:
        if isinstance(part, SurvivalValidation | ContinuousValidation):
            line = part.departure()
            return cls(Recalibration(line.coefficients, line.covariance) if line else None)
        assert isinstance(part, BinaryValidation)
        return cls(
            part.recalibration(),
            calibration.spiegelhalter(part.sample, part.risk),
            calibration.hosmer_lemeshow(part.groups, part.risk),
        )


def calibration_tests(evidence: list[Evidence], sample: Sample) -> dict[str, TestResult]:
    plain = sample.simple and len(evidence) == 1
    tests = {
        "recalibration": _recalibration([part.recalibration for part in evidence], plain, sample.df)
    }
    if not (scores := [part.spiegelhalter for part in evidence if part.spiegelhalter]):
        return tests
    return tests | {
        "spiegelhalter": _spiegelhalter(rubin(scores), sample.df),
        "hosmer_lemeshow": _hosmer_lemeshow(evidence[0].hosmer_lemeshow, plain),
    }


def _recalibration(found: list[Recalibration | None], plain: bool, df: float) -> TestResult:
    fits = [fit for fit in found if fit]
    if len(fits) < len(found):
        return TestResult(note="There is no calibration slope to test.")
    if plain and fits[0].likelihood_ratio:
        return TestResult.of(fits[0].likelihood_ratio)
    if not all((np.diag(fit.covariance) > 1e-24).all() for fit in fits):
        return TestResult(note="The predictions fit too exactly to be tested.")
    test = hypotheses.wald([fit.departure for fit in fits], [fit.covariance for fit in fits], df)
    return TestResult.of(replace(test, method="Wald") if plain else test)


def _spiegelhalter(estimate: Estimate, df: float) -> TestResult:
    if not estimate.variance > 0:
        return TestResult(note="Not defined when every risk is 0, a half or 1.")
    z = float(estimate.value / np.sqrt(estimate.variance))
    return TestResult(
        statistic=z,
        p=float(2 * special.stdtr(min(estimate.df, df), -abs(z))),
        method="Spiegelhalter",
    )


def _hosmer_lemeshow(test: Test | None, plain: bool) -> TestResult:
    if not plain:
        return TestResult(
            note="It holds only for unweighted, independent rows with nothing imputed."
        )
    return (
        TestResult.of(test)
        if test
        else TestResult(note="A group's predicted risk is exactly 0 or 1.")
    )
