"""What the search for the cause of a poor fit can be told."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from calibrant.analyses.options import AnalysisOptions, Numbers, ValidationOptions
from calibrant.settings import Text, Texts


class TransportOptions(AnalysisOptions):
    """Options for explaining a model's performance."""

    spellings: ClassVar = {
        "subgroups": ("--subgroup", "COLUMN"),
        "centre": ("--centre", "COLUMN"),
        "date": ("--date", "COLUMN"),
        "development_filter": ("--development-filter", "EXPRESSION"),
        "period": ("--period", "PERIOD"),
    }

    subgroups: Texts = Field(
        default_factory=list,
        max_length=20,
        description="Columns to split the patients by. A number is cut into bands. Sex, age and "
        "ethnicity are always used where the model has them.",
    )
    centre: Text | None = Field(
        None, description="The column that names each patient's hospital or clinic."
    )
    date: Text | None = Field(
        None, description="The column of dates, or of years, by which to look for drift."
    )
    period: Literal["month", "quarter", "year"] | None = Field(
        None,
        description="Whether to report by month, quarter or year. By default, the shortest with "
        "enough events.",
    )
    thresholds: Numbers = Field(
        default_factory=list,
        max_length=5,
        description="Risks at or above which you would act, such as 0.1 or 10%. Each group's net "
        "benefit is given at each. By default, the model's published thresholds.",
    )
    adequate: tuple[float, float] = ValidationOptions.model_fields["adequate"]  # type: ignore[assignment]
    development_filter: Text | None = Field(
        None,
        title="Development rows",
        description="A condition that picks out the rows on which the model was developed, such as "
        'site == "A", if you have them. Filter them out of the analysed rows.',
    )

    @property
    def columns(self) -> list[str]:
        """The columns to prepare as `extra`."""
        return list(dict.fromkeys(filter(None, [*self.subgroups, self.centre, self.date])))

    @model_validator(mode="after")
    def _period_needs_dates(self) -> Self:
        if self.period and not self.date:
            raise ValueError("Periods need a column of dates. Name it, or leave the period out")
        return self
