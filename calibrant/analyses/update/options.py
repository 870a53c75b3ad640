"""The options of an update."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from calibrant.analyses.refitting.options import RefittingOptions
from calibrant.settings import Texts


class UpdateOptions(RefittingOptions):
    spellings: ClassVar = RefittingOptions.spellings | {
        "method": ("--method", "METHOD"),
        "revise": ("--revise", "PREDICTOR"),
        "stack_with": ("--with", "MODEL"),
    }

    method: Literal["auto", "intercept", "recalibrate", "revise", "refit"] = Field(
        "auto",
        description="The change to make: intercept, recalibrate (intercept and slope), revise "
        "(chosen coefficients too) or refit (all of them). With auto, a closed test picks the "
        "smallest that the data call for. Every step is shown either way.",
    )
    revise: Texts = Field(
        default_factory=list, description="The predictors whose coefficients to revise."
    )
    stack_with: Texts = Field(
        default_factory=list,
        max_length=9,
        description="Other models of the same outcome, to combine with this one by stacked regression.",
    )

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.method == "revise" and not self.revise:
            raise ValueError("To revise coefficients, name the predictors to revise")
        if self.stack_with and (self.revise or self.method != "auto"):
            raise ValueError(
                "Stacking is a method of its own. Leave out the method and the predictors to revise"
            )
        return self
