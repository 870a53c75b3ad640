"""Riley's criteria for the least number of patients needed to develop or validate a model.

Each function gives the size that every criterion asks for; the largest is the answer. The papers
round the normal quantile to 1.96, and so does this module. Widths are those of 95% intervals.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from calibrant.arrays import Floats
from calibrant.stats.meta import c_variance

Sizes = dict[str, int]
Z = 1.96
OPTIMISM = 0.05
"""The most by which the apparent R² (Nagelkerke's, for risks) may exceed the adjusted one."""
RISK_MARGIN = 0.05
RELATIVE_MARGIN = 0.1
RESIDUAL_DF = 234
"""The residual degrees of freedom that put an interval for the residual SD within 10% of it."""
UNKNOWN_R2 = 0.15
"""The share of the greatest possible R² to assume when nothing is known of the predictors."""

_POINTS = np.linspace(-9, 9, 3601)
_NORMAL = special.softmax(-(_POINTS**2) / 2)


def greatest_r2(prevalence: float) -> float:
    """The Cox-Snell R² of perfect predictions: 1 - exp(2(f ln f + (1 - f) ln(1 - f)))."""
    return -math.expm1(-2 * float(special.entr(prevalence) + special.entr(1 - prevalence)))


def greatest_survival_r2(events_per_patient: float) -> float:
    """1 - exp(2(e ln e - e)), with e rounded up to whole events in 10,000 patients."""
    share = math.ceil(round(10_000 * events_per_patient, 8)) / 10_000
    return -math.expm1(2 * share * (math.log(share) - 1))


def r2_from_c(c_statistic: float, prevalence: float) -> float:
    """The Cox-Snell R² of a marker that is N(0, 1) in non-events and N(√2·probit(C), 1) in events.

    Riley, Van Calster and Collins, Stat Med 2021;40:859-864, integrated rather than simulated.
    """
    gap = math.sqrt(2) * special.ndtri(c_statistic)
    logit = special.logit(prevalence) + gap * (_POINTS - gap / 2)
    events = _NORMAL @ special.log_expit(logit + gap**2)
    others = _NORMAL @ special.log_expit(-logit)
    null = special.entr(prevalence) + special.entr(1 - prevalence)
    return -math.expm1(-2 * (prevalence * events + (1 - prevalence) * others + null))


def _against_overfitting(parameters: int, r2: float, greatest: float, shrinkage: float) -> Sizes:
    """N(S) = P/((S - 1) ln(1 - R²/S)), at the target S and at S = R²/(R² + 0.05·greatest R²)."""

    def size(factor: float) -> int:
        return math.ceil(parameters / ((factor - 1) * math.log1p(-r2 / factor)))

    return {"shrinkage": size(shrinkage), "optimism": size(r2 / (r2 + OPTIMISM * greatest))}


def develop_binary(parameters: int, prevalence: float, r2: float, shrinkage: float = 0.9) -> Sizes:
    """Riley et al., Stat Med 2019;38:1276-1296. `r2` is Cox-Snell's, below 0.95 of the greatest."""
    overall = math.ceil((Z / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence))
    sizes = _against_overfitting(parameters, r2, greatest_r2(prevalence), shrinkage)
    return sizes | {"overall_risk": overall}


def develop_survival(
    parameters: int,
    rate: float,
    mean_follow_up: float,
    horizon: float,
    r2: float,
    shrinkage: float = 0.9,
) -> Sizes:
    """The same paper. The overall risk is 1 - exp(-rate·horizon), with var(rate) = rate/time."""
    greatest = greatest_survival_r2(rate * mean_follow_up)
    margin = float(np.logaddexp(0, math.log(RISK_MARGIN) + rate * horizon)) / horizon
    overall = math.ceil((Z / margin) ** 2 * rate / mean_follow_up)
    return _against_overfitting(parameters, r2, greatest, shrinkage) | {"overall_risk": overall}


def develop_continuous(
    parameters: int, r2: float, mean: float, sd: float, shrinkage: float = 0.9
) -> Sizes:
    """Riley's criteria for a linear model, whose adjusted R² is `r2`.

    Copas's shrinkage is 1 + (P - 2)/(n ln(1 - apparent R²)). The mean outcome is wanted within 10%.
    """

    def shrinks_little(n: int) -> bool:
        unexplained = (1 - r2) * (n - parameters - 1) / (n - 1)
        return 1 + (parameters - 2) / (n * math.log(unexplained)) >= shrinkage

    def mean_is_precise(n: int) -> bool:
        margin = special.stdtrit(n - parameters - 1, 0.975) * sd * math.sqrt((1 - r2) / n)
        return margin <= RELATIVE_MARGIN * abs(mean)

    return {
        "shrinkage": _least(shrinks_little, 2 * parameters + 2),
        "optimism": math.ceil(round(1 + parameters * (1 - r2) / OPTIMISM, 8)),
        "residual_sd": RESIDUAL_DF + parameters,
        "mean_outcome": _least(mean_is_precise, parameters + 2),
    }


@dataclass(frozen=True)
class Risks:
    """The risks of a calibrated model whose linear predictor is normal."""

    mean: float
    sd: float

    @classmethod
    def matching(cls, prevalence: float, c_statistic: float) -> "Risks":
        """The distribution that has this share of events and this C statistic."""

        def centred(sd: float) -> "Risks":
            return cls(_root(lambda mean: cls(mean, sd).prevalence - prevalence, -300, 300), sd)

        return centred(_root(lambda sd: centred(sd).c_statistic - c_statistic, 1e-4, 40))

    @property
    def logits(self) -> Floats:
        return self.mean + self.sd * _POINTS

    @property
    def events(self) -> Floats:
        return _NORMAL * special.expit(self.logits)

    @property
    def prevalence(self) -> float:
        return float(self.events.sum())

    @property
    def c_statistic(self) -> float:
        events = self.events
        others = _NORMAL - events
        return float(events @ (others.cumsum() - others / 2) / (events.sum() * others.sum()))

    def accuracy(self, threshold: float) -> tuple[float, float]:
        """Sensitivity and specificity."""
        sides = np.array([self.events, _NORMAL - self.events])
        below = (sides.cumsum(axis=1) - sides / 2) / sides.sum(axis=1, keepdims=True)
        missed, cleared = (np.interp(special.logit(threshold), self.logits, b) for b in below)
        return 1 - float(missed), float(cleared)


def for_oe_ratio(prevalence: float, width: float) -> int:
    """(1 - f)/(f·s²), where 2 sinh(1.96 s) is the width around a ratio of 1.

    This and the other criteria for validating risks are from Riley et al., Stat Med 2021;40:4230-4251.
    """
    return math.ceil((1 - prevalence) / (prevalence * (math.asinh(width / 2) / Z) ** 2))


def for_slope(risks: Risks, width: float) -> int:
    """I0/(s²(I0·I2 - I1²)), where Ij is the mean of LP^j·p(1 - p)."""
    information = risks.events * special.expit(-risks.logits)
    centred = risks.logits - information @ risks.logits / information.sum()
    return math.ceil((2 * Z / width) ** 2 / (information @ centred**2))


def for_c_statistic(prevalence: float, c: float, width: float) -> int:
    return _least(lambda n: 2 * Z * math.sqrt(c_variance(c, n, n * prevalence)) <= width, 2)


def for_net_benefit(
    prevalence: float, threshold: float, sensitivity: float, specificity: float, width: float
) -> int:
    """For net benefit over prevalence. With w = (1 - f)/f · t/(1 - t), n times its variance is

    Se(1 - Se)/f + w²Sp(1 - Sp)/(1 - f) + w²(1 - Sp)²/(f(1 - f)).
    """
    w = (1 - prevalence) / prevalence * threshold / (1 - threshold)
    false_alarms = (1 - specificity) * (specificity + (1 - specificity) / prevalence)
    spread = sensitivity * (1 - sensitivity) / prevalence + w**2 * false_alarms / (1 - prevalence)
    return max(math.ceil(spread * (2 * Z / width) ** 2), 1)


def validate_continuous(
    r2: float, sd: float, r2_width: float, mean_error_width: float, slope_width: float
) -> Sizes:
    """Archer and Riley's criteria, for a calibrated model. n times each variance is 4R²(1 - R²)²
    for R², var(Y)(1 - R²) for the mean error, and (1 - R²)/R² for the slope.
    """

    def size(spread: float, width: float) -> int:
        return math.ceil(spread * (2 * Z / width) ** 2)

    return {
        "r_squared": size(4 * r2 * (1 - r2) ** 2, r2_width),
        "mean_error": size(sd**2 * (1 - r2), mean_error_width),
        "calibration_slope": size((1 - r2) / r2, slope_width) + 1,
        "residual_sd": RESIDUAL_DF + 1,
    }


def to_exclude_zero(n: int, estimate: float, margin: float) -> int | None:
    """The size at which an interval of ±margin in n rows would just exclude 0, to two figures.

    None where that is over a hundred times n: the estimate is then too near 0 to plan by.
    """
    if not abs(estimate) * 10 > margin:
        return None
    needed = max(n * (margin / estimate) ** 2, n + 1)
    step = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
    return math.ceil(needed / step) * step


def _least(holds: Callable[[int], bool], low: int) -> int:
    """The least whole number from `low` up for which a condition holds, as it does ever after."""
    high = low
    while not holds(high):
        low, high = high + 1, high * 2
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle + 1, high)
    return high


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import brentq

    return brentq(rising, low, high, xtol=1e-10)
