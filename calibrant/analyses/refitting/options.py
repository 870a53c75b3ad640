"""The options of every analysis that fits something to the cohort."""

from typing import ClassVar

from pydantic import Field

from calibrant.analyses.options import AnalysisOptions
from calibrant.settings import Text


class RefittingOptions(AnalysisOptions):
    spellings: ClassVar = {"hold_out": ("--hold-out", "EXPRESSION"), "name": ("--name", "TEXT")}

    bootstraps: int = Field(
        500,
        ge=20,
        le=10_000,
        description="How many resamples to repeat the fitting in, to correct its optimism.",
    )
    hold_out: Text | None = Field(
        None,
        description="Keep the rows that meet this condition out of the fitting, and judge the "
        'result on them, such as year(seen) >= 2022 or centre == "North".',
    )
    name: Text | None = Field(None, max_length=150, description="A name for the new model.")
