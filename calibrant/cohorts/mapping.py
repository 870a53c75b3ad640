"""What the user says about a cohort: how to read its file, and what its columns mean."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from calibrant.decoding import read_json
from calibrant.errors import InputError
from calibrant.files import write_file
from calibrant.settings import Settings, Text, Texts

MAX_MAPPING_BYTES = 2**20


DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]


class ReadOptions(Settings):
    """Corrections to how a file is read. Whatever is left out is worked out from the file."""

    sheet: Text | None = Field(None, description="The name of the workbook's sheet to read.")
    separator: Literal["comma", "semicolon", "tab", "bar", "space"] | None = Field(
        None, description="What separates the cells of a text file."
    )
    encoding: Text | None = Field(
        None, description="The file's text encoding, such as utf-8, cp1250 or shift-jis."
    )
    header_row: int | None = Field(
        None, ge=1, description="The row that holds the column headings, counting from 1."
    )


class Mapping(Settings):
    """How a cohort's columns become a model's predictors and outcome."""

    outcome: Text | None = Field(None, description="The column that holds the outcome.")
    event: Text | None = Field(
        None, description="The outcome value that means the event. Not needed for 1, yes or true."
    )
    time: Text | None = Field(
        None,
        description="The column that holds the time to the event or to last contact, or the date "
        "of it. Its unit is read from the heading, or stated as any other column's is.",
    )
    start: Text | None = Field(
        None, description="The column of dates on which follow-up began, if the time is a date."
    )
    horizon: Text | None = Field(
        None,
        description="The time by which risks are judged, such as 5 years. By default, the model's.",
    )
    competing: Texts = Field(
        default_factory=list,
        description="Outcome values after which the event cannot happen, such as another death.",
    )
    censored: Texts = Field(
        default_factory=list,
        description="Outcome values that mean only that follow-up ended, if there are several.",
    )
    columns: dict[Text, Text] = Field(
        default_factory=dict,
        description="The column for each predictor whose name does not find it.",
    )
    fixed: dict[Text, Text] = Field(
        default_factory=dict,
        description="One value for every patient, for a predictor that was not recorded. "
        "The result is marked as that of a modified model.",
    )
    units: dict[Text, Text] = Field(
        default_factory=dict,
        description="The unit that a column was recorded in, such as cm, mg/dL or percent.",
    )
    levels: dict[Text, dict[Text, Text]] = Field(
        default_factory=dict,
        description="For a predictor, the level that each of the cohort's values stands for, "
        "such as 2 for yes.",
    )
    derive: dict[Text, Text] = Field(
        default_factory=dict,
        description="New columns calculated from others, such as bmi from weight / height ^ 2. "
        "One named after a predictor is used for it.",
    )
    filter: Text | None = Field(
        None,
        description='Analyse only the rows that meet this condition, such as clinic == "surgical" '
        "and year(seen) >= 2019.",
    )
    missing_codes: Texts = Field(
        default_factory=list, description="Values that mean missing in any column, such as -99."
    )
    missing_in: dict[Text, Texts] = Field(
        default_factory=dict, description="Values that mean missing in one column only."
    )
    decimal_marks: dict[Text, DecimalMark] = Field(
        default_factory=dict,
        description="A column's decimal mark, point or comma, where 1,500 could be either.",
    )
    date_order: DateOrder | None = Field(
        None, description="How to read a date such as 03/04/2019, where the cohort does not show."
    )
    patient: Text | None = Field(
        None, description="The column that identifies the patient, if some have several rows."
    )
    design: Literal["cohort", "case-control"] = Field(
        "cohort",
        description="Whether patients were included regardless of their outcome (cohort) or "
        "chosen by it (case-control).",
    )
    weight: Text | None = Field(
        None,
        description="The column of sampling weights: how many patients each row stands for.",
    )
    prevalence: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="For a case-control sample, the share of the population with the event, "
        "such as 0.05.",
    )
    missing: Literal["impute", "drop"] = Field(
        "impute", description="Whether to impute missing predictors or drop those rows."
    )
    auxiliary: Texts = Field(
        default_factory=list, description="Other columns that help to impute missing predictors."
    )
    follow_up: Text | None = Field(
        None,
        description="The time over which the outcome was counted, such as 6 years. "
        "Needed where the model looks a year or more ahead.",
    )
    include_ineligible: bool = Field(
        False, description="Keep the patients whom the model's authors say it is not for."
    )

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        for name in self.fixed:
            if name in self.columns or name in self.derive:
                raise ValueError(
                    f"The predictor '{name}' has both a fixed value and a column. Keep one of them"
                )
        if self.weight and self.prevalence is not None:
            raise ValueError("Give either a column of weights or a prevalence, not both")
        if self.prevalence is not None and self.design != "case-control":
            raise ValueError(
                "A prevalence reweights a case-control sample. "
                "Set the design to case-control, or leave the prevalence out"
            )
        if self.auxiliary and self.missing == "drop":
            raise ValueError(
                "Auxiliary columns only help imputation. "
                "Leave them out, or impute missing values instead of dropping their rows"
            )
        return self

    def dumps(self) -> str:
        """The text of a mapping file: JSON, holding whatever differs from the defaults."""
        return self.model_dump_json(indent=2, exclude_defaults=True) + "\n"

    @classmethod
    def loads(cls, text: str | bytes) -> Self:
        """Read the text of a mapping file."""
        if len(text) > MAX_MAPPING_BYTES:
            raise InputError("The mapping file is over 1 MiB, so it is not a saved mapping.")
        return cls.checked(read_json(text, "The mapping file", "Correct it, or save it again."))

    def save(self, path: str | Path) -> None:
        write_file(path, self.dumps())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with Path(path).open("rb") as file:
                return cls.loads(file.read(MAX_MAPPING_BYTES + 1))
        except OSError as error:
            raise InputError(f"Cannot open the mapping file {path}: {error.strerror}.") from None
