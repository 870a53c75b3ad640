"""Figures as a paper reports them. They are public already, so they pass unchanged."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from calibrant.analyses.disclosure.bundle import EFFECTS, SCALES
from calibrant.analyses.results import Measure
from calibrant.settings import Settings
from calibrant.stats import meta
from calibrant.stats.estimates import Estimate

Number = Annotated[FiniteFloat, Field(ge=-1e9, le=1e9)]
Positive = Annotated[Number, Field(ge=1e-9)]
Share = Annotated[Number, Field(ge=0, le=1)]
Difference = Annotated[Number, Field(ge=-1, le=1)]
LOWER, UPPER, SE = "Lower 95% limit", "Upper 95% limit", "Standard error"
NAMES = {
    "c": "c_statistic",
    "ratio": "oe_ratio",
    "slope": "calibration_slope",
    "odds_ratio": "odds_ratio",
    "risk_difference": "risk_difference",
}
ROUNDING = 0.1
"""How far, on the log scale, a printed ratio may lie from the ratio of its printed counts."""


def _field(title: str, description: str | None = None, **limits: Any) -> Any:
    return Field(None, title=title, description=description, **limits)


class Reported(Settings):
    """One study's figures. Give what the paper prints, and leave the rest empty."""

    n: int | None = _field("Patients", ge=2, le=10**10)
    observed: int | None = _field("Observed events", ge=0, le=10**10)
    expected: Positive | None = _field("Expected events", "A number of patients, not a percentage.")
    c: Share | None = _field("C statistic")
    c_lower: Share | None = _field(LOWER)
    c_upper: Share | None = _field(UPPER)
    c_se: Annotated[Positive, Field(le=0.5)] | None = _field(SE)
    ratio: Annotated[Number, Field(ge=0)] | None = _field("O/E or E/O ratio")
    ratio_lower: Annotated[Number, Field(ge=0)] | None = _field(LOWER)
    ratio_upper: Positive | None = _field(UPPER)
    ratio_se: Positive | None = _field(SE, "Of the ratio itself, not of its logarithm.")
    ratio_is: Literal["O/E", "E/O"] | None = _field("Which way round")
    slope: Number | None = _field("Calibration slope")
    slope_lower: Number | None = _field(LOWER)
    slope_upper: Number | None = _field(UPPER)
    slope_se: Positive | None = _field(SE)
    odds_ratio: Positive | None = _field("Odds ratio", "With the model, against without it.")
    odds_ratio_lower: Positive | None = _field(LOWER)
    odds_ratio_upper: Positive | None = _field(UPPER)
    risk_difference: Difference | None = _field("Risk difference", "As a fraction, such as -0.02.")
    risk_difference_lower: Difference | None = _field(LOWER)
    risk_difference_upper: Difference | None = _field(UPPER)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        for name in ("observed", "expected"):
            if self.n and (getattr(self, name) or 0) > self.n:
                raise ValueError(f"There are more {name} events than patients")
        for name in NAMES:
            self._check_interval(name)
        if self.ratio is not None and self.ratio_is is None:
            raise ValueError("Say whether the ratio is O/E or E/O. Papers use both")
        if self.ratio_is == "E/O" and 0 in (self.ratio, self.ratio_lower):
            raise ValueError("An E/O and its limits are above 0")
        if self.expected is not None and self.observed is None:
            raise ValueError("Expected events need the observed events beside them")
        self._check_ratio()
        if not (given := set(self.measures())):
            raise ValueError("Give a C statistic, a ratio, expected events, a slope or an effect")
        if given & EFFECTS and given - EFFECTS:
            raise ValueError("Give a validation's figures or an impact study's, not both")
        return self

    def _parts(self, name: str) -> list[Any]:
        return [getattr(self, name + end, None) for end in ("", "_lower", "_upper", "_se")]

    def _check_interval(self, name: str) -> None:
        value, lower, upper, se = self._parts(name)
        title = f"'{type(self).model_fields[name].title}'"
        if value is None and (lower, upper, se) != (None, None, None):
            raise ValueError(f"{title} has limits or a standard error, but no estimate")
        if (lower is None) != (upper is None):
            raise ValueError(f"Give both limits of {title}, or neither")
        if lower is not None and not (lower <= value <= upper and lower < upper):
            raise ValueError(f"{title} does not lie between its lower and upper limits")

    def _check_ratio(self) -> None:
        if not (self.ratio and self.observed and self.expected):
            return
        counted = math.log(self.observed / self.expected) * (1 if self.ratio_is == "O/E" else -1)
        gap, reverse = (abs(math.log(self.ratio) - sign * counted) for sign in (1, -1))
        if gap > ROUNDING + 0.5 / self.expected or reverse < gap - ROUNDING / 2:
            hint = "It may be the other way round" if reverse < gap else "Check all three"
            raise ValueError(
                f"The counts give an {self.ratio_is} of {math.exp(counted):.2f}, not "
                f"{self.ratio:g}. {hint}"
            )

    @property
    def is_impact_study(self) -> bool:
        return self.odds_ratio is not None or self.risk_difference is not None

    def measures(self) -> dict[str, Measure]:
        parts = {measure: self._parts(name) for name, measure in NAMES.items()}
        value, lower, upper, se = parts["oe_ratio"]
        if value is not None and self.ratio_is == "E/O":
            parts["oe_ratio"] = [
                1 / value,
                upper and 1 / upper,
                lower and 1 / lower,
                se and se / value**2,
            ]
        if lower is None and se is None and self.observed is not None and self.expected:
            parts["oe_ratio"] = [self.observed / self.expected, None, None, None]
        return {
            name: recovered(
                name,
                Measure(estimate=value, lower=lower, upper=upper, se=se),
                self.n,
                self.observed,
            )
            for name, (value, lower, upper, se) in parts.items()
            if value is not None
        }


def recovered(name: str, measure: Measure, n: int | None, events: int | None) -> Measure:
    """The measure with a standard error: its own, else from its interval, else from the counts."""
    value, scale = measure.estimate or 0.0, SCALES.get(name, "linear")
    variances = {}
    if measure.se is not None:
        variances[""] = measure.se**2
    if measure.lower is not None and measure.upper is not None:
        variances["interval"] = meta.variance_from_interval(
            value, measure.lower, measure.upper, scale
        )
    variances["counts"] = counted_variance(name, value, n, events)
    for source, variance in variances.items():
        if meta.can_be_pooled(estimate := Estimate(value, variance, scale)):
            printed = measure.model_dump(exclude_none=True)
            note = f"The standard error was recovered from the {source}." if source else None
            return Measure.of(estimate).model_copy(update=printed | {"note": note})
    return measure.model_copy(update={"se": None})


def counted_variance(name: str, value: float, n: int | None, events: int | None) -> float:
    """The variance that the counts alone imply, or NaN."""
    formula = {"c_statistic": meta.c_variance, "oe_ratio": meta.oe_variance}.get(name)
    return formula(value, n, events) if formula and n and events and events < n else math.nan
