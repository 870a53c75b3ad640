"""The options of each analysis: the one source of their defaults, help text and checks."""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat

from calibrant.settings import Settings, Text, as_list


def _number(value: Any) -> Any:
    """Read 10% as 0.1, exactly."""
    if isinstance(value, str) and value.strip().endswith("%"):
        try:
            return float(Decimal(value.strip()[:-1]) / 100)
        except InvalidOperation:
            pass
    return value


def _around_one(limits: tuple[float, float]) -> tuple[float, float]:
    if not 0 < limits[0] < 1 < limits[1]:
        raise ValueError(
            "Give one limit between 0 and 1 and then one above 1, such as 0.8 and 1.25"
        )
    return limits


Number = Annotated[FiniteFloat, BeforeValidator(_number)]
Numbers = Annotated[list[Number], BeforeValidator(as_list)]
ValidationKind = Literal["temporal", "geographical", "other-setting", "fully-external"]


class AnalysisOptions(Settings):
    """What every analysis of a cohort can be told."""

    thresholds: Numbers = Field(
        default_factory=list,
        max_length=50,
        description="Risks at or above which you would act, such as 0.1 or 10%; for a point "
        "score, its cut-offs. By default, the model's published thresholds.",
    )
    imputations: int | None = Field(
        None,
        ge=2,
        le=1000,
        description="How many times to impute missing predictors. By default, once for each per "
        "cent of incomplete rows, and at least 10 times.",
    )
    seed: int = Field(
        1,
        ge=0,
        lt=2**32,
        description="Starts the random draws. The same seed gives the same result.",
    )


class ValidationOptions(AnalysisOptions):
    """Options for validating a model."""

    adequate: Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(_around_one)] = Field(
        (0.8, 1.25),
        description="Calibration is called adequate when the intervals of the observed/expected "
        "ratio and of the slope both lie between these limits.",
    )
    kind: ValidationKind | None = Field(
        None,
        title="Kind of validation",
        description="How these patients differ from those the model was developed on: temporal "
        "(the same place, later), geographical (another place), other-setting (such as primary "
        "care), or fully-external (another place and other investigators).",
    )


class PredictionOptions(Settings):
    """Options for applying a model."""

    horizon: Text | None = Field(
        None, description="When to predict for, such as 2 years, if the model offers a choice."
    )
