"""The options of an intercept correction without patient rows."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from calibrant.analyses.options import Number
from calibrant.settings import Settings, Text


class AdjustmentOptions(Settings):
    spellings: ClassVar = {"means": ("--mean", "PREDICTOR=VALUE"), "name": ("--name", "TEXT")}

    prevalence: Number = Field(
        gt=0,
        lt=1,
        description="The share of your patients who have the outcome, such as 0.4 or 40%.",
    )
    means: dict[Text, Text] = Field(
        default_factory=dict,
        description="Your patients' mean of every predictor, if you know them. For a yes/no "
        "predictor give the share with yes; for a category, each share as predictor:level.",
    )
    c_statistic: Number | None = Field(
        None,
        ge=0.5,
        le=0.99,
        description="With means: the C statistic that you expect, which tells how widely risks "
        "are spread. By default, the model's published one.",
    )
    name: Text | None = Field(None, max_length=150, description="A name for the new model.")

    @model_validator(mode="after")
    def _refuse_idle(self) -> Self:
        if self.c_statistic is not None and not self.means:
            raise ValueError("The C statistic is used only together with the predictors' means")
        return self
