"""A bundle: all that may leave a hospital. A field that is not listed here cannot be released."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from calibrant import __version__
from calibrant.analyses.disclosure.rules import FEWEST, STEP
from calibrant.analyses.results import Measure, Record
from calibrant.display import Displayed
from calibrant.equations.fields import Identifier
from calibrant.stats.estimates import Scale

FORMAT = 1
MeasureName = Literal[
    "c_statistic",
    "oe_ratio",
    "calibration_intercept",
    "calibration_slope",
    "brier",
    "uno_c",
    "time_auc",
    "rmse",
    "mean_error",
    "r_squared",
    "risk_difference",
    "odds_ratio",
]
SCALES: dict[str, Scale] = {
    **dict.fromkeys(("c_statistic", "uno_c", "time_auc"), "logit"),
    **dict.fromkeys(("oe_ratio", "odds_ratio", "rmse"), "log"),
}
"""Where an interval is formed, and studies are pooled, if not on the measure's own scale."""
RANGES = {"logit": (0, 1), "log": (0, 1e12), "linear": (-1e12, 1e12)}
EFFECTS = {"odds_ratio", "risk_difference"}
Withheld = Literal["few levels", "small level", "repeated patients", "weights", "censoring"]


def _is_rounded(count: int) -> int:
    if count < FEWEST or count % STEP:
        raise ValueError(f"A count in a bundle is above {FEWEST - 1} and rounded to {STEP}")
    return count


def _in_order(measures: dict[str, "Figure"]) -> dict[str, "Figure"]:
    """Equal bundles then have equal text, which is how a copy is recognised."""
    return {name: measures[name] for name in get_args(MeasureName) if name in measures}


Count = Annotated[int, Field(le=10**10), AfterValidator(_is_rounded)]
Words = Annotated[str, Field(max_length=400, pattern=r"^[^\x00-\x1f]*$")]
Share = Annotated[float, Field(ge=0, le=1)]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]


class Public(Record):
    model_config = ConfigDict(strict=True)


class Figure(Public):
    """An estimate with its standard error and 95% interval, or with none of the three."""

    estimate: Number
    lower: Number | None = None
    upper: Number | None = None
    se: Annotated[Number, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _inside_its_interval(self) -> Self:
        if self.lower is None and self.upper is None and self.se is None:
            return self
        if self.lower is None or self.upper is None or self.se is None:
            raise ValueError("An interval needs both its limits and a standard error")
        if not self.lower <= self.estimate <= self.upper:
            raise ValueError("The estimate lies outside its own interval")
        return self

    @property
    def measure(self) -> Measure:
        return Measure(**self.model_dump())


class ModelName(Public):
    id: Identifier
    version: Annotated[int, Field(ge=1, le=1_000_000)]
    digest: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    """The hash of the model's file. Nothing in a bundle is a hash of patients' values."""
    name: Words


class Cut(Public):
    """The four counts at a threshold."""

    threshold: Number
    tp: Count
    fp: Count
    fn: Count
    tn: Count


class Band(Public):
    """Patients of similar predicted risk. Its limits, which are patients' own risks, are not kept."""

    predicted: Number
    events: Count
    others: Count


class Trait(Public):
    """A predictor in the whole cohort: its mean and standard deviation, or its levels' counts."""

    label: Words
    unit: Words | None = None
    mean: Number | None = None
    sd: Number | None = None
    counts: Annotated[dict[Words, Count], Field(max_length=250)] = {}


class Arm(Public):
    name: Literal["control", "intervention"]
    n: Count
    events: Count


class Bundle(Displayed, Public):
    calibrant_bundle: Literal[1] = 1
    """The format's number."""
    software: Annotated[Words, Field(max_length=40)] = __version__
    analysis: Literal["validation", "update", "impact_study"]
    model: ModelName | None
    """What was validated or updated. An impact study's data do not name a model."""
    outcome_type: Literal["binary", "time-to-event", "continuous"] = "binary"
    horizon: Words | None = None
    n: Count
    events: Count | None
    prevalence: Share | None = None
    case_control: bool = False
    weighted: bool = False
    imputed: bool = False
    apparent: bool = False
    comparison: Annotated[Words, Field(max_length=40)] = ""
    """The design of an impact study."""
    descriptive: bool = False
    """Whether its difference is a plain one between before and after, which is no effect."""
    fixed: Annotated[list[Words], Field(max_length=300)] = []
    """Predictors that were given one value for everyone, which makes it a modified model."""
    measures: Annotated[dict[MeasureName, Figure], Field(min_length=1), AfterValidator(_in_order)]
    thresholds: Annotated[list[Cut], Field(max_length=50)] = []
    groups: Annotated[list[Band], Field(max_length=30)] = []
    case_mix: Annotated[list[Trait], Field(max_length=300)] = []
    arms: Annotated[list[Arm], Field(max_length=2)] = []
    withheld: Annotated[list[Withheld], Field(max_length=5)] = []
    model_file: str | None = None
    """The updated model, as it may be published."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.events is None) != (self.outcome_type == "continuous"):
            raise ValueError("Events are counted for every outcome but a continuous one")
        if self.events is not None and self.n - self.events < FEWEST:
            raise ValueError(f"It needs more than {FEWEST - 1} patients without the outcome")
        if self.model is None and self.analysis != "impact_study":
            raise ValueError("It names no model")
        if (self.model_file is None) == (self.analysis == "update"):
            raise ValueError("A bundle holds a model file if, and only if, it is of an update")
        for name, figure in self.measures.items():
            low, high = RANGES[SCALES.get(name, "linear")]
            values = (figure.lower, figure.estimate, figure.upper)
            if not all(value is None or low <= value <= high for value in values):
                raise ValueError(f"Its {name} is impossible")
        if (self.analysis == "impact_study") != bool(EFFECTS & self.measures.keys()):
            raise ValueError("Effects are the measures of an impact study, and of nothing else")
        tables = [[(cut.tp, cut.fp), (cut.fn, cut.tn)] for cut in self.thresholds]
        tables += [[(band.events, band.others) for band in self.groups]]
        tables += [[(arm.events, arm.n - arm.events) for arm in self.arms]]
        if not all(self._adds_up(table) for table in tables if table):
            raise ValueError("The counts in one of its tables do not add up to its totals")
        return self

    def _adds_up(self, cells: list[tuple[int, int]]) -> bool:
        slack, events = STEP / 2 * (len(cells) + 1), self.events or 0
        totals = zip(zip(*cells, strict=True), (events, self.n - events), strict=True)
        return all(
            min(part) >= FEWEST and abs(sum(part) - total) <= slack for part, total in totals
        )

    def dumps(self) -> str:
        shown = self.model_dump(exclude_defaults=True).keys() | {"calibrant_bundle", "software"}
        return self.model_dump_json(indent=2, include=shown) + "\n"
