"""The options for developing a model, in the order of the steps that they belong to."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from calibrant.analyses.options import Number, Numbers
from calibrant.analyses.refitting.options import RefittingOptions
from calibrant.settings import Text, Texts

MOST_PREDICTORS = 100


class DevelopmentOptions(RefittingOptions):
    """Options for developing a model."""

    spellings: ClassVar = RefittingOptions.spellings | {
        "predicts": ("--predicts", "TEXT"),
        "population": ("--population", "TEXT"),
        "outcome_type": ("--outcome-type", "TYPE"),
        "predictors": ("--predictor", "COLUMN"),
        "per": ("--per", "COLUMN=AMOUNT"),
        "splines": ("--spline", "COLUMN"),
        "knots": ("--knots", "COLUMN=KNOTS"),
        "logs": ("--log", "COLUMN"),
        "categories": ("--category", "COLUMN"),
        "references": ("--reference", "COLUMN=LEVEL"),
        "interactions": ("--interaction", "COLUMN*COLUMN"),
        "selection": ("--selection", "RULE"),
        "forced": ("--force", "COLUMN"),
        "centre": ("--centre", "COLUMN"),
        "against": ("--against", "MODEL"),
    }

    predicts: Text | None = Field(
        None,
        max_length=150,
        title="What it predicts",
        description="The outcome in words, such as death within 30 days.",
    )
    population: Text | None = Field(
        None,
        max_length=1000,
        title="Whom it is for",
        description="The patients that the cohort stands for, in words.",
    )
    outcome_type: Literal["binary", "time-to-event", "continuous"] | None = Field(
        None,
        description="Binary gives a logistic model, time-to-event a Cox model and continuous a "
        "linear one. By default it is read from the outcome's column.",
    )
    predictors: Texts = Field(
        default_factory=list,
        max_length=MOST_PREDICTORS,
        description="The columns to predict from, chosen before looking at the outcome. By "
        "default, every other column of numbers or categories.",
    )
    per: dict[Text, Annotated[Number, Field(ge=1e-9, le=1e9)]] = Field(
        default_factory=dict,
        title="Scales",
        description="The step that a straight-line effect is given for, such as sbp = 10.",
    )
    splines: Texts = Field(
        default_factory=list,
        description="Numeric predictors to fit as a curve (a restricted cubic spline).",
    )
    knots: dict[Text, Text] = Field(
        default_factory=dict,
        description="A spline's number of knots, from 3 to 7, or their places with spaces "
        "between, such as age = 40 55 70. By default, 4.",
    )
    logs: Texts = Field(
        default_factory=list,
        title="Logarithms",
        description="Numeric predictors to fit by their natural logarithm.",
    )
    categories: Texts = Field(
        default_factory=list, description="Predictors whose numbers are codes for categories."
    )
    references: dict[Text, Text] = Field(
        default_factory=dict,
        title="Reference levels",
        description="The level that a category's others are compared with, such as smoking = "
        "never. By default, the commonest.",
    )
    interactions: Texts = Field(
        default_factory=list,
        max_length=50,
        description="Pairs of predictors whose effects depend on each other, such as age*sex.",
    )
    selection: Literal["none", "likelihood-ratio", "aic"] = Field(
        "none",
        title="Backward elimination",
        description="none keeps every predictor, and is usually best. likelihood-ratio and aic "
        "remove the weakest one at a time.",
    )
    alpha: Number = Field(
        0.05,
        gt=0,
        lt=1,
        title="Level for elimination",
        description="Elimination by likelihood ratio removes a predictor whose p is above this.",
    )
    forced: Texts = Field(
        default_factory=list,
        title="Forced in",
        description="Predictors that elimination may not remove.",
    )
    shrinkage: Literal["uniform", "ridge", "none"] = Field(
        "uniform",
        description="How to stop predictions being too extreme: one factor for all coefficients, "
        "or a ridge penalty chosen by cross-validation.",
    )
    thresholds: Numbers = Field(
        default_factory=list,
        max_length=50,
        description="Risks at or above which you would act, such as 0.1 or 10%.",
    )
    bootstraps: int = Field(
        200,
        ge=20,
        le=10_000,
        description="How many resamples to repeat every step in, for optimism and stability.",
    )
    folds: int | None = Field(
        None, ge=2, le=50, description="Also cross-validate, in this many folds, such as 10."
    )
    repeats: int = Field(10, ge=1, le=100, description="How often to repeat the cross-validation.")
    split: Annotated[Number, Field(ge=0.05, le=0.9)] | None = Field(
        None,
        title="Random split",
        description="Keep this share of patients, such as 30%, out of the fitting and judge the "
        "model on them. It wastes data: the bootstrap is better.",
    )
    centre: Text | None = Field(
        None,
        description="The column of centres. Each is left out in turn and judges the model that "
        "the others give.",
    )
    against: Texts = Field(
        default_factory=list,
        max_length=10,
        title="Published models to beat",
        description="Models to recalibrate on the same patients, to see whether building anew "
        "was worth it.",
    )

    @model_validator(mode="after")
    def _refuse_idle_settings(self) -> Self:
        faults = {
            "The level 'alpha' is only for elimination by likelihood ratio": self.alpha != 0.05
            and self.selection != "likelihood-ratio",
            "Without backward elimination every predictor stays, so none need be forced in": bool(
                self.forced and self.selection == "none"
            ),
            "Ridge takes the place of backward elimination": self.shrinkage == "ridge"
            and self.selection != "none",
            "Repeats are for cross-validation, which needs a number of folds": self.repeats != 10
            and not self.folds,
            "Rows are held out either at random or by a condition": self.split and self.hold_out,
        }
        for fault in (fault for fault, present in faults.items() if present):
            raise ValueError(f"{fault}. Change one of the settings")
        return self
