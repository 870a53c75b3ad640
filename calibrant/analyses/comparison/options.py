"""What a comparison can be told."""

from typing import ClassVar

from pydantic import Field

from calibrant.analyses.options import AnalysisOptions, Numbers
from calibrant.settings import Text

MOST_MODELS = 20


class ComparisonOptions(AnalysisOptions):
    """Options for comparing models."""

    spellings: ClassVar = {"predicts": ("--predicts", "OUTCOME")}

    thresholds: Numbers = Field(
        default_factory=list,
        max_length=10,
        description="Risks at or above which you would act, such as 0.1 or 10%. Net benefit is "
        "compared at each. By default, the models' published thresholds.",
    )
    predicts: Text | None = Field(
        None,
        max_length=200,
        description="Add every catalog model of this outcome, such as 'Cancer diagnosis', that "
        "the cohort has the columns for.",
    )
    resamples: int | None = Field(
        None,
        ge=50,
        le=10_000,
        description="How many bootstrap resamples to draw. By default 500, and as few as 100 in "
        "a large cohort.",
    )
