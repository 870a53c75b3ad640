"""A model's inputs: what each one is, how it may be written and which values it can take."""

from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from calibrant.equations.expressions import fold
from calibrant.equations.fields import TIME_UNITS, Name, Number, Section, Texts, read_number
from calibrant.equations.syntax import digits

YES_OR_NO = dict.fromkeys(("no", "n", "false", "0", "unchecked"), 0.0)
YES_OR_NO |= dict.fromkeys(("yes", "y", "true", "1", "checked"), 1.0)


class Range(NamedTuple):
    """Both ends are included. An end that is None is open."""

    low: Number | None
    high: Number | None

    def excludes(self, values: Any) -> Any:
        """False for NaN."""
        low = float("-inf") if self.low is None else self.low
        high = float("inf") if self.high is None else self.high
        return (values < low) | (values > high)

    def __str__(self) -> str:
        if self.low is None:
            return "any value" if self.high is None else f"up to {digits(self.high)}"
        return digits(self.low) + (" or more" if self.high is None else f" to {digits(self.high)}")


def _ordered(limits: Range) -> Range:
    if limits.low is not None and limits.high is not None and limits.low > limits.high:
        raise ValueError("Give the lower end first.")
    return limits


class MissingRule(Section):
    """The model's own rule for a blank: `use` this value, always or only `when` something holds."""

    use: Name
    when: str | None = None
    note: str = ""


class Predictor(Section):
    type: Literal["number", "boolean", "category"]
    label: str = ""
    definition: str = ""
    unit: Name | None = None
    synonyms: Texts = []
    levels: dict[Name, Texts] = Field({}, max_length=250)
    ambiguous_in: Texts = []
    possible: Annotated[Range, AfterValidator(_ordered)] | None = None
    development: Annotated[Range, AfterValidator(_ordered)] | None = None
    typical: Number | None = None
    conversions: dict[Name, Annotated[Number, Field(gt=0)]] = {}
    if_missing: MissingRule | None = None

    @field_validator("levels", mode="before")
    @classmethod
    def _levels_without_synonyms(cls, levels: Any) -> Any:
        if isinstance(levels, dict):
            return {level: words or [] for level, words in levels.items()}
        if isinstance(levels, list | tuple) and all(isinstance(level, str) for level in levels):
            if len(set(levels)) < len(levels):
                raise ValueError("A level is listed twice. Remove one.")
            return {level: [] for level in levels}
        return levels

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        numeric = ("unit", "possible", "development", "typical", "conversions")
        unwanted = {"number": ("levels", "ambiguous_in"), "boolean": numeric}
        for field in unwanted.get(self.type, (*numeric, "ambiguous_in")):
            if getattr(self, field) not in (None, {}, []):
                raise ValueError(f"A {self.type} has no '{field}'. Remove it, or change the type.")
        if self.type == "category" and not self.levels:
            raise ValueError("A category needs its levels, as in levels: [mild, severe].")
        if self.type == "boolean" and not set(self.levels) <= {"no", "yes"}:
            raise ValueError("A boolean's levels are yes and no, each with its synonyms.")
        if self.conversions and not self.unit:
            raise ValueError("Conversions need the unit that they convert to. Add 'unit'.")
        self._codes  # noqa: B018 - building it finds a word that is given to two levels.
        if self.if_missing and self.code(self.if_missing.use) is None:
            raise ValueError(f"if_missing uses '{self.if_missing.use}', which it cannot be.")
        return self

    @property
    def level_names(self) -> list[str]:
        return ["no", "yes"] if self.type == "boolean" else list(self.levels)

    @property
    def level_synonyms(self) -> dict[str, list[str]]:
        return {level: self.levels.get(level, []) for level in self.level_names}

    @cached_property
    def _codes(self) -> dict[str, float]:
        codes: dict[str, float] = {}
        for index, (level, synonyms) in enumerate(self.level_synonyms.items()):
            for word in synonyms if self.type == "boolean" else [level, *synonyms]:
                if codes.setdefault(_key(word), float(index)) != index:
                    raise ValueError(f"'{word}' stands for two levels. Keep it for one.")
        return codes

    def code(self, text: str) -> float | None:
        """The value for one typed entry or cell, or None if it is not understood."""
        if self.type == "number":
            return read_number(text)
        code = self._codes.get(_key(text))
        return YES_OR_NO.get(_key(text)) if code is None and self.type == "boolean" else code

    def show(self, value: float) -> str:
        """A value in words, with its unit."""
        if self.type != "number":
            return self.level_names[int(value)]
        return self.with_unit(f"{value:.12g}")

    def with_unit(self, amount: object) -> str:
        figure, more, _ = str(amount).partition(" or more")
        unit = self.unit or ""
        return f"{figure} {unit if figure == '1' else plural(unit)}".strip() + more

    @property
    def stand_in(self) -> float | None:
        """The value that the model's own rule puts in a blank."""
        return self.code(self.if_missing.use) if self.if_missing else None


def plural(unit: str) -> str:
    return unit + "s" * (unit in TIME_UNITS)


def _key(text: str) -> str:
    """`2.0` is the level `2`, and `Part solid` the level `part-solid`."""
    value = read_number(text)
    if value is not None:
        return digits(value)
    folded = fold(text)
    return folded.replace("-", " ") if folded[:1].isalpha() and folded[-1:].isalpha() else folded
