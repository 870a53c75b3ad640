"""What a planned study expects, and how precise it should be."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from calibrant.analyses.options import Number
from calibrant.analyses.phrases import listed
from calibrant.settings import Settings

Purpose = Literal["validation", "development"]
OutcomeType = Literal["binary", "time-to-event", "continuous"]
Share = Annotated[Number, Field(ge=1e-5, le=1 - 1e-5)]
Positive = Annotated[Number, Field(ge=1e-6, le=1e9)]
Width = Annotated[Number, Field(ge=1e-3, le=10)]


class Plan(NamedTuple):
    """The settings that a kind of study needs, and those that it can also use."""

    needed: tuple[str, ...]
    usual: tuple[str, ...]
    further: tuple[str, ...]

    @property
    def settings(self) -> tuple[str, ...]:
        return (*self.needed, *self.usual, *self.further)


_WIDTHS = ("oe_width", "slope_width", "c_width", "benefit_width")
PLANS: dict[tuple[str, str], Plan] = {
    ("validation", "binary"): Plan(
        ("prevalence", "c_statistic"),
        ("threshold",),
        (*_WIDTHS, "lp_mean", "lp_sd", "sensitivity", "specificity"),
    ),
    ("validation", "continuous"): Plan(
        ("r_squared", "sd"), (), ("r_squared_width", "mean_error_width", "slope_width")
    ),
    ("development", "binary"): Plan(
        ("parameters", "prevalence"), ("c_statistic",), ("r_squared", "shrinkage")
    ),
    ("development", "time-to-event"): Plan(
        ("parameters", "rate", "mean_follow_up", "horizon"), ("r_squared",), ("shrinkage",)
    ),
    ("development", "continuous"): Plan(
        ("parameters", "mean", "sd"), ("r_squared",), ("shrinkage",)
    ),
}
NO_FORMULA = (
    "There is no formula for validating against censored follow-up. Plan it as a binary outcome, "
    "with the risk by the horizon as the prevalence, and treat the answer as a lower limit: "
    "patients lost before the horizon tell less"
)


def _setting(title: str, description: str, default: float | None = None) -> Any:
    return Field(default, title=title, description=description)


class SampleSizeOptions(Settings):
    """Options for planning a study. One that the kind of study does not use is refused."""

    spellings: ClassVar = {
        "outcome_type": ("--outcome-type", "TYPE"),
        "threshold": ("--threshold", "RISK"),
    }

    purpose: Purpose = Field(description="Whether a model is to be validated or developed.")
    outcome_type: OutcomeType = Field(
        "binary", description="The kind of outcome: binary, time-to-event or continuous."
    )
    parameters: Annotated[int, Field(ge=1, le=100_000)] | None = _setting(
        "Candidate parameters",
        "How many coefficients will be considered. A category of 4 levels counts as 3.",
    )
    prevalence: Share | None = _setting(
        "Prevalence", "The share of patients expected to have the outcome, such as 0.2 or 20%."
    )
    c_statistic: Annotated[Number, Field(ge=0.51, le=0.99)] | None = _setting(
        "C statistic", "The C statistic that you expect, from this model or a similar one."
    )
    r_squared: Annotated[Number, Field(ge=1e-6, le=0.999)] | None = _setting(
        "R²", "The adjusted R² that you expect. For risks it is Cox-Snell's, not Nagelkerke's."
    )
    rate: Positive | None = _setting("Event rate", "Events per patient per year of follow-up.")
    mean_follow_up: Positive | None = _setting("Mean follow-up", "In years.")
    horizon: Positive | None = _setting("Horizon", "How many years ahead the model will predict.")
    mean: Annotated[Number, Field(ge=-1e9, le=1e9)] | None = _setting(
        "Mean outcome", "The mean of a continuous outcome."
    )
    sd: Positive | None = _setting("SD of the outcome", "Its standard deviation.")
    shrinkage: Annotated[Number, Field(ge=0.5, le=0.999)] = _setting(
        "Shrinkage", "The calibration slope that the new model should reach in new patients.", 0.9
    )
    threshold: Share | None = _setting(
        "Risk threshold", "The risk at which you would act, if net benefit is to be estimated."
    )
    oe_width: Width = _setting("Width for O/E", "The full width of its 95% interval.", 0.2)
    slope_width: Width = _setting("Width for the slope", "The full width of its 95% interval.", 0.2)
    c_width: Width = _setting("Width for C", "The full width of its 95% interval.", 0.1)
    benefit_width: Width = _setting(
        "Width for net benefit", "The same for net benefit divided by prevalence.", 0.2
    )
    r_squared_width: Width = _setting("Width for R²", "The full width of its 95% interval.", 0.1)
    mean_error_width: Positive | None = _setting(
        "Width for the mean error", "In the outcome's unit. By default, a fifth of its SD."
    )
    lp_mean: Annotated[Number, Field(ge=-15, le=15)] | None = _setting(
        "Mean linear predictor",
        "The mean of the predicted log odds, if known. By default it follows from prevalence and C.",
    )
    lp_sd: Annotated[Number, Field(ge=0.01, le=20)] | None = _setting(
        "SD of the linear predictor", "Their standard deviation."
    )
    sensitivity: Share | None = _setting(
        "Sensitivity", "At the threshold, if known. By default it follows from the risks."
    )
    specificity: Share | None = _setting("Specificity", "At the threshold, if known.")

    @property
    def plan(self) -> Plan:
        return PLANS[self.purpose, self.outcome_type]

    @model_validator(mode="after")
    def _fit_the_study(self) -> Self:
        if (self.purpose, self.outcome_type) not in PLANS:
            raise ValueError(NO_FORMULA)
        given = {name for name in self.model_fields_set if getattr(self, name) is not None}
        study = f"the {self.purpose} of a model of a {self.outcome_type} outcome"
        if lacking := [name for name in self.plan.needed if name not in given]:
            raise ValueError(f"To plan {study}, give {_named(lacking)}")
        if idle := sorted(given - {"purpose", "outcome_type", *self.plan.settings}):
            raise ValueError(f"Leave out {_named(idle)}, which would have no effect on {study}")
        for pair in (["lp_mean", "lp_sd"], ["sensitivity", "specificity"]):
            if len(given.intersection(pair)) == 1:
                raise ValueError(f"Give both {_named(pair)}, or neither")
        if self.threshold is None and given & {"sensitivity", "benefit_width"}:
            raise ValueError("Net benefit needs the risk threshold at which you would act. Give it")
        if {"c_statistic", "r_squared"} <= given:
            raise ValueError("Give either a C statistic or an R², not both")
        return self

    @model_serializer(mode="wrap")
    def _only_what_is_used(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        used = {"purpose", "outcome_type", *self.plan.settings}
        used -= {"benefit_width"} if self.threshold is None else set()
        return {name: value for name, value in dump(self).items() if name in used}


def _named(settings: list[str]) -> str:
    return listed([f"'{name.replace('_', ' ')}'" for name in settings])
