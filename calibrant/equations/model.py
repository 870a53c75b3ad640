"""The model file's schema."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from calibrant.display import Displayed
from calibrant.equations.descriptions import (
    Appraisal,
    Citation,
    Evidence,
    Example,
    Outcome,
    Parent,
    Provenance,
    Study,
    Update,
    Version,
)
from calibrant.equations.fields import (
    Fraction,
    Horizon,
    Identifier,
    Name,
    Numbers,
    Section,
    Texts,
)
from calibrant.equations.predictors import Predictor

if TYPE_CHECKING:
    from calibrant.equations.equation import Equation

Terms = Annotated[dict[str, Numbers], Field(max_length=1000)]
Table = Annotated[dict[Name, Numbers], Field(max_length=250)]


class Definition(Section):
    """A derived variable: an expression, a number for each stratum, a sum, or a table."""

    expression: str | None = None
    by_stratum: Numbers | None = None
    intercept: Numbers | None = None
    terms: Terms = {}
    of: str | None = None
    bands: Table = {}
    values: Table = {}
    interpolate: Table = {}

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return {"by_stratum": value}
        return {"expression": value} if isinstance(value, str) else value

    @model_serializer(mode="wrap")
    def _to_short_form(self, in_full: Any) -> Any:
        return self.expression or in_full(self)

    @model_validator(mode="after")
    def _is_one_kind(self) -> "Definition":
        given = {field for field, value in self if value}
        tables = ({"of", kind} for kind in ("bands", "values", "interpolate"))
        if given not in [
            {"expression"},
            {"by_stratum"},
            {"terms"},
            {"intercept", "terms"},
            *tables,
        ]:
            raise ValueError(
                "Give an expression; or 'terms' and perhaps an 'intercept'; "
                "or 'of' with one of 'bands', 'values' and 'interpolate'."
            )
        return self


class Model(Displayed, Section):
    """A prediction model. Make one with `load_model` or `parse_model`, which check it."""

    format: Literal["1"]
    id: Identifier
    version: Version = 1
    changes: str = ""
    name: Name
    summary: str = ""
    area: Name | None = None
    setting: Name | None = None
    populations: list[Identifier] = []
    outcome: Outcome
    thresholds: list[Annotated[Fraction, Field(gt=0, lt=1)]] = []

    gives: Literal["survival", "score"] | None = None
    unavailable: str = ""
    described_predictors: Texts = []
    predictors: dict[str, Predictor] = Field({}, max_length=150, validate_default=True)
    strata: dict[Name, str] = Field({}, max_length=32)
    derived: dict[str, Definition] = Field({}, max_length=500)
    intercept: Numbers | None = None
    terms: Terms = {}
    centre: Numbers | None = None
    baseline_survival: dict[Horizon, Numbers] = Field({}, max_length=100)
    risk: Definition | None = None
    not_for: dict[Name, str] = Field({}, max_length=50)
    outside_study: dict[Name, str] = Field({}, max_length=50)

    example_defaults: dict[Name, str] = {}
    examples: list[Example] = Field([], max_length=100)
    study: Study = Field(default_factory=Study)
    performance: list[Evidence] = []
    validations: list[Evidence] = []
    citations: list[Citation] = []
    provenance: Provenance = Field(default_factory=Provenance)
    appraisal: Appraisal | None = None
    notes: Texts = []
    parents: list[Parent] = Field([], max_length=50)
    update: Update | None = None

    _text: str = PrivateAttr("")

    @field_validator("predictors")
    @classmethod
    def _complete(cls, given: dict[str, Predictor], info: ValidationInfo) -> dict[str, Predictor]:
        """Label each predictor. An entry without an equation takes the prediction as its input."""
        if info.data.get("unavailable") and not given:
            outcome = info.data.get("outcome")
            if info.data.get("gives") == "score" or (outcome and outcome.type == "continuous"):
                return {"score": supplied_input("score")}
            return {"risk": supplied_input("risk")}
        return {
            name: p if p.label else p.model_copy(update={"label": readable(name)})
            for name, p in given.items()
        }

    @field_validator("study")
    @classmethod
    def _describes_predictors(cls, study: Study, info: ValidationInfo) -> Study:
        known = info.data.get("predictors")
        for name, spread in study.predictors.items() if known is not None else ():
            if name not in (known or {}) or not spread.fits((known or {})[name]):
                raise ValueError(
                    f"Under predictors, '{name}' must be one of the model's, with a mean if it is "
                    "a number and otherwise with shares of its own levels."
                )
        return study

    @property
    def text(self) -> str:
        return self._text

    @cached_property
    def digest(self) -> str:
        return text_digest(self._text)

    @cached_property
    def equation(self) -> "Equation":
        from calibrant.equations.compiler import compile_model

        return compile_model(self)

    @property
    def supplied(self) -> bool:
        """The cohort holds the prediction or score itself."""
        return bool(self.unavailable)

    @property
    def runnable(self) -> bool:
        return not self.unavailable

    @property
    def ranks_only(self) -> bool:
        return self.gives == "score"

    @cached_property
    def inputs(self) -> dict[str, Predictor]:
        """The predictors that the equation, the eligibility rules or the missing rules use."""
        return {name: p for name, p in self.predictors.items() if name in self.equation.inputs}

    @property
    def horizons(self) -> list[Horizon]:
        return list(self.baseline_survival) or [h for h in [self.outcome.horizon] if h]

    @property
    def kind(self) -> str:
        """The form of the model, in the words that the catalog filters by."""
        if self.supplied:
            return "described only"
        if self.ranks_only or (self.risk and self.risk.of):
            return "point score"
        if self.baseline_survival:
            return "survival"
        return "linear" if self.outcome.type == "continuous" else "logistic"

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        fields = ("text", *Model.model_fields)
        return isinstance(other, Model) and all(
            getattr(self, f) == getattr(other, f) for f in fields
        )

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A changed copy compiles its own equation. Its text and digest stay the original's."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in ("equation", "inputs"):
            copy.__dict__.pop(cached, None)
        return copy

    def __repr__(self) -> str:
        return f"<Model {self.id} version {self.version}: {self.name}>"


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def readable(name: str) -> str:
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]


def supplied_input(name: str) -> Predictor:
    if name == "score":
        return Predictor(type="number", label="Score")
    limits: Any = (0, 1)
    return Predictor(
        type="number",
        label="Predicted risk",
        unit="fraction",
        possible=limits,
        conversions={"%": 0.01},
    )
