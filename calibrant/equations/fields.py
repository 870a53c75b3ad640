"""The building blocks of the model file's schema."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    model_serializer,
    model_validator,
)

from calibrant.equations.syntax import digits
from calibrant.errors import InputError

Location = tuple[str | int, ...]
NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"


class LocatedError(InputError):
    """A fault at a place in a model file, given as the keys that lead to it."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location


@contextmanager
def located(*location: str | int) -> Iterator[None]:
    """Say where in the file an error arose. Nested uses build up the path."""
    try:
        yield
    except InputError as error:
        raise LocatedError(str(error), *location, *getattr(error, "location", ())) from None


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        str_max_length=10_000,
        defer_build=True,
    )


def plain_minus(text: str) -> str:
    return text.strip().replace("−", "-").replace("–", "-")


def read_number(text: str) -> float | None:
    text = plain_minus(text)
    return float(text) if re.fullmatch(NUMBER, text) and math.isfinite(float(text)) else None


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if (parsed := read_number(value)) is None:
        raise ValueError(f"'{value[:40]}' is not a number. Write it like -0.25, with a point.")
    return parsed


def _fraction(value: Any) -> Any:
    if isinstance(value, str) and value.strip().endswith("%"):
        return float(Decimal(repr(_number(value.strip()[:-1]))) / 100)
    return _number(value)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _printed(text: str) -> str:
    _fraction(text)
    return plain_minus(text)


Number = Annotated[float, BeforeValidator(_number)]
Fraction = Annotated[float, BeforeValidator(_fraction), Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=10**10)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Identifier = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=80)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
# One number for everyone, or one for each stratum.
Numbers = Annotated[
    tuple[Number, ...],
    BeforeValidator(_listed),
    Field(min_length=1),
    PlainSerializer(lambda row: row[0] if len(row) == 1 else list(row)),
]
# A number kept as it was printed, since its digits state its precision. It may end in %.
Printed = Annotated[str, AfterValidator(_printed)]


def printed_value(text: str) -> float:
    return float(_fraction(text))


def printed_precision(text: str) -> float:
    """Half a unit of the last digit printed."""
    exponent = int(Decimal(text.removesuffix("%").strip()).as_tuple().exponent)
    return 0.5 * 10.0 ** min(exponent - 2 * text.endswith("%"), 0)


_YEARS = {"hour": 1 / 8766, "day": 1 / 365.25, "week": 7 / 365.25, "month": 1 / 12, "year": 1.0}
TIME_UNITS = tuple(_YEARS)


class Horizon(Section):
    """A length of time, written like `30 days` or `10 years`."""

    value: float = Field(gt=0)
    unit: Literal["hour", "day", "week", "month", "year"]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        match = re.fullmatch(rf"({NUMBER})[\s-]*({'|'.join(_YEARS)})s?", value.strip().lower())
        if not match:
            raise ValueError(f"'{value[:40]}' is no length of time. Write it like 30 days.")
        return {"value": match[1], "unit": match[2]}

    @classmethod
    def parse(cls, value: "Horizon | str | float") -> "Horizon":
        """A bare number counts in years."""
        try:
            return cls.model_validate(f"{value} years" if isinstance(value, int | float) else value)
        except ValueError:
            raise InputError(
                f"'{value}' is no horizon. Write it like 30 days or 5 years."
            ) from None

    @property
    def years(self) -> float:
        return self.value * _YEARS[self.unit]

    def matches(self, other: "Horizon") -> bool:
        """365 days match 1 year."""
        return math.isclose(self.years, other.years, rel_tol=1e-3)

    @model_serializer
    def __str__(self) -> str:
        return f"{digits(self.value)} {self.unit}{'' if self.value == 1 else 's'}"
