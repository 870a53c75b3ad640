"""The options for testing added predictors."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from calibrant.analyses.options import Number
from calibrant.analyses.refitting.options import RefittingOptions
from calibrant.settings import Texts


class ExtensionOptions(RefittingOptions):
    spellings: ClassVar = RefittingOptions.spellings | {
        "add": ("--add", "COLUMN"),
        "splines": ("--spline", "COLUMN"),
        "categories": ("--category", "COLUMN"),
    }

    add: Texts = Field(
        default_factory=list,
        title="Predictors to add",
        description="The columns to test as new predictors.",
    )
    splines: Texts = Field(
        default_factory=list,
        description="Numeric columns to add as a curve (a spline with three knots) instead of a line.",
    )
    categories: Texts = Field(
        default_factory=list, description="Columns whose numbers are codes, to add as categories."
    )
    test_cost: Number = Field(
        0,
        ge=0,
        lt=1,
        description="The harm of measuring the new predictors, taken off their net benefit: 0.02 "
        "if you would do at most 50 tests to find one more event.",
    )

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.add, *self.splines, *self.categories]))

    @model_validator(mode="after")
    def _require_columns(self) -> Self:
        if not 0 < len(self.columns) <= 30:
            raise ValueError("Name between 1 and 30 columns to add")
        if both := set(self.splines) & set(self.categories):
            raise ValueError(f"'{min(both)}' cannot be both a spline and a category")
        return self
