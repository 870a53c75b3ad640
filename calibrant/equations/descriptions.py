"""What a model file says about a model, apart from its equation."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from calibrant.equations.fields import (
    Count,
    Fraction,
    Horizon,
    Identifier,
    Name,
    Number,
    Printed,
    Section,
    Texts,
)
from calibrant.equations.predictors import Predictor

Version = Annotated[int, Field(ge=1, le=1_000_000)]


class Outcome(Section):
    type: Literal["binary", "time-to-event", "continuous"]
    name: Name
    horizon: Horizon | None = None
    definition: str = ""
    group: Name | None = None
    unit: Name | None = None


class Sample(Section):
    n: Count | None = None
    events: Count | None = None
    prevalence: Fraction | None = None

    @model_validator(mode="after")
    def _events_among_patients(self) -> Self:
        if self.n is not None and self.events is not None and self.events > self.n:
            raise ValueError("There are more events than patients. Check n and events.")
        return self

    @property
    def event_rate(self) -> float | None:
        """The stated prevalence, or else events / n."""
        if self.prevalence is None and self.n and self.events is not None:
            return self.events / self.n
        return self.prevalence


class Spread(Section):
    """A predictor among the study's patients: a mean in its unit, or the shares of its levels."""

    mean: Number | None = None
    sd: Annotated[Number, Field(gt=0)] | None = None
    shares: dict[Name, Fraction] = {}

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.mean is None) != bool(self.shares) or (self.shares and self.sd):
            raise ValueError("Give a mean and perhaps an sd, or else shares, as in {yes: 40%}.")
        if sum(self.shares.values()) > 1.02:
            raise ValueError("The shares add up to more than 100%.")
        return self

    def fits(self, predictor: Predictor) -> bool:
        is_number = predictor.type == "number"
        return is_number != bool(self.shares) and set(self.shares) <= set(predictor.level_names)


class Study(Sample):
    design: str = ""
    setting: str = ""
    country: str = ""
    years: str = ""
    included: str = ""
    excluded: str = ""
    case_control: bool = False
    case_mix: dict[Name, str] = {}
    predictors: dict[str, Spread] = {}
    predictors_note: str = ""
    note: str = ""

    @property
    def event_rate(self) -> float | None:
        """The share of cases in a case-control study is chosen, so it is no prevalence."""
        return self.prevalence if self.case_control else super().event_rate


class Figure(Section):
    """A published figure, written `0.79`, `[0.79, 0.70, 0.87]` or `{estimate: 0.83, se: 0.02}`."""

    estimate: Number
    lower: Number | None = None
    upper: Number | None = None
    se: Annotated[Number, Field(gt=0)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            if len(value) != 3:
                raise ValueError("Write [estimate, lower, upper], or the estimate alone.")
            return dict(zip(("estimate", "lower", "upper"), value, strict=True))
        return {"estimate": value} if isinstance(value, str | float | int) else value

    @model_validator(mode="after")
    def _inside_its_interval(self) -> Self:
        if self.lower is None and self.upper is None:
            return self
        if (
            self.lower is None
            or self.upper is None
            or not self.lower <= self.estimate <= self.upper
        ):
            raise ValueError("The estimate must lie between a lower and an upper limit.")
        return self


class Evidence(Sample):
    """How the model did in one sample."""

    label: Name
    population: Identifier | None = None
    country: str = ""
    doi: str = ""
    cohort: str = ""
    case_control: bool = False
    development: bool = False
    c_statistic: Figure | None = None
    oe_ratio: Figure | None = None
    calibration_intercept: Figure | None = None
    calibration_slope: Figure | None = None
    brier: Figure | None = None
    r_squared: Figure | None = None
    note: str = ""

    @model_validator(mode="after")
    def _c_is_a_probability(self) -> Self:
        if self.c_statistic and not 0 <= self.c_statistic.estimate <= 1:
            raise ValueError("A C statistic lies between 0 and 1.")
        return self


class Citation(Section):
    authors: Texts = []
    title: str = ""
    journal: str = ""
    year: Annotated[int, Field(ge=1800, le=2200)] | None = None
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: str = Field("", pattern=r"^(10\.[0-9]{4,9}/\S+)?$")
    pmid: str = Field("", pattern=r"^[0-9]*$")
    url: str = Field("", pattern=r"^(https?://\S+)?$")
    note: str = ""


class Provenance(Section):
    checked: Literal["paper", "implementations", "unchecked"] = "unchecked"
    statement: str = ""
    sources: Texts = []
    discrepancies: Texts = []
    licence: str = ""


class Judgement(Section):
    rating: Literal["met", "not met", "not reported", "not assessed"] = "not assessed"
    note: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_rating(cls, value: Any) -> Any:
        return {"rating": value} if isinstance(value, str) else value


def _criterion(question: str) -> Any:
    return Field(default_factory=Judgement, description=question)


class Appraisal(Section):
    by: Name
    population: Judgement = _criterion("The study population suits the intended use")
    coefficients: Judgement = _criterion("Coefficients and intercept are reported")
    coding: Judgement = _criterion("Coding and selection of predictors are described")
    interactions: Judgement = _criterion("Interactions were examined")
    validation: Judgement = _criterion("Fit was assessed and the model validated")
    overfitting: Judgement = _criterion("Overfitting was addressed")
    linearity: Judgement = _criterion("Linearity of continuous predictors was checked")

    @property
    def criteria(self) -> dict[str, Judgement]:
        fields = Appraisal.model_fields.items()
        return {f.description: getattr(self, name) for name, f in fields if f.description}


class Parent(Section):
    id: Identifier
    version: Version = 1
    digest: str = Field("", pattern=r"^([0-9a-f]{64})?$")
    relation: str = ""


class FittedOn(Sample):
    name: str = ""
    digest: str = ""
    sketch: str = Field("", pattern=r"^([0-9a-f]{64}( [0-9a-f]{64}){7})?$")
    """Noisy totals, by which an overlap of many patients is recognised."""
    smallest_group: int | None = Field(None, ge=0)
    """The fewest patients behind any fitted coefficient."""


class Update(Section):
    """How a model was made from its parents."""

    method: Name
    cohort: FittedOn | None = None
    departures: Annotated[int, Field(ge=0, le=10_000)] | None = None
    """How many coefficients were estimated beyond an intercept and a slope."""
    shrinkage: Annotated[Number, Field(ge=0, le=1)] | None = None
    """The share that a refit kept of its departures from the recalibrated parent."""
    fixed: dict[Name, str] = {}


class Example(Section):
    """A patient whose result is known from outside this project."""

    inputs: dict[Name, str | None]
    horizon: Horizon | None = None
    risk: Printed | None = None
    survival: Printed | None = None
    value: Printed | None = None
    lp: Printed | None = None
    derived: dict[Name, Printed] = {}
    tolerance: Printed | None = None
    reason: str = ""
    source: str = Field(min_length=1)

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        results = [text for text in (self.risk, self.survival, self.value) if text is not None]
        if not (results or self.lp or self.derived):
            raise ValueError("Give the expected risk, survival, value, lp or derived values.")
        if self.tolerance is None:
            return self
        if not self.reason:
            raise ValueError("A tolerance needs a 'reason'.")
        if not results or any(r.endswith("%") != self.tolerance.endswith("%") for r in results):
            raise ValueError("Write the tolerance like the result: both with % or both without.")
        return self


class Population(Section):
    """A kind of patient for whom several models compete."""

    name: Name
    area: Name
    description: str
    caution: str = ""
