"""What an app supplies to get a mapping screen, a job, a result page, downloads and an API call.

Each module in an app's `kinds` package calls `register`. See `validation/kinds/validation.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.http import HttpRequest
from pydantic import BaseModel

from calibrant.cohorts.mapping import Mapping
from calibrant.progress import Progress
from cohorts.option_forms import OptionsForm
from jobs import kinds as job_kinds

if TYPE_CHECKING:
    from calibrant.cohorts import PreparedCohort, Table
    from calibrant.equations import Model
    from cohorts.models import Analysis


class Pick(Enum):
    """What an option's text, or list of texts, is chosen from."""

    COLUMN = auto()
    """A column of the cohort, or one derived from it."""
    EXTRA = auto()
    """The same, and `Given.prepare` reads it into `PreparedCohort.extra`."""
    PREDICTOR = auto()
    """An input of the model."""
    MODEL = auto()
    """A model that the user may see. Its predictors join the mapping screen."""
    COHORT = auto()
    """Another cohort of the same organisation, which `Given.table_of` opens."""


@dataclass(frozen=True)
class Given:
    """Everything that an analysis runs on."""

    model: Any
    """A `Model`, or None for a kind that needs none."""
    table: "Table"
    mapping: Mapping
    options: Any
    others: list["Model"]
    """The models that the options name. Never pass their text to `load_model`: it opens files."""
    extra: list[str]
    table_of: Callable[[UUID], "Table"]

    def prepare(self) -> "PreparedCohort":
        from calibrant.cohorts import prepare

        return prepare(self.model, self.table, self.mapping, self.extra)


@dataclass(frozen=True)
class AnalysisKind:
    name: str
    title: str
    """As a noun: "Validation"."""
    verb: str
    """For the button that runs it: "Validate"."""
    start: str
    """The name of its mapping screen's URL, as APP:NAME."""
    path: str
    """That URL: "validate/"."""
    api_path: str
    """Where the API starts one: "/validations"."""
    options: type[BaseModel]
    run: Callable[[Given, Progress], Any]
    """Returns a result that `load_result` can read back."""
    finding: Callable[[Any], str]
    """A few words about a result, for lists."""

    question: str = ""
    """What it answers, for someone who does not know its title."""
    manual: str = "methods"
    """The page of the manual that gives its methods."""
    needs_model: bool = True
    trial: Callable[[Given], Any] | None = Given.prepare
    """Tried after each change on the mapping screen, which shows its `InputError`, or else the
    `n`, `events` and `flow` of what it returns. Without a model, it alone judges the outcome."""
    rows: Callable[[Given], Any] | None = None
    """The Arrow table that an analyst can download as their own rows."""
    picks: dict[str, Pick] = field(default_factory=dict)
    unfolded: tuple[str, ...] = ()
    """Options to show in the open, as those without a default are."""
    without: tuple[str, ...] = ()
    """Options, and fields of `Mapping`, that the screen does not offer."""
    restated: tuple[str, ...] = ()
    """Options that hold for one model and cohort, and so are not carried over to others."""
    form: type[OptionsForm] = OptionsForm
    """A subclass can replace the field of an option that is too intricate to type."""
    screen: str = "cohorts/mapping.html"
    """Another can extend this one, to lay its options out in its own way."""
    template: str = "cohorts/result.html"
    """Another can extend this one, with `analysis` and `result`, and fill its blocks."""
    preload: tuple[str, ...] = ()
    """Heavy modules that `run` needs. Workers import them as they start."""

    def picked(self, options: dict[str, Any], pick: Pick) -> list[str]:
        """What the options of one sort name, in order."""
        values = [options.get(name) or [] for name, sort in self.picks.items() if sort is pick]
        return [one for value in values for one in ([value] if isinstance(value, str) else value)]


@dataclass(frozen=True)
class NextStep:
    title: str
    text: str
    url: str
    method: str = "get"


next_steps: list[Callable[["Analysis", Any], list[NextStep]]] = []
"""Each offers an analyst what could follow a result. Those of later apps are shown first."""
panels: list[Callable[[HttpRequest, "Analysis", Any], str]] = []
"""Each may return a rendered template, which is shown below the report of any result."""

_kinds: dict[str, AnalysisKind] = {}


def register(kind: AnalysisKind) -> AnalysisKind:
    _kinds[kind.name] = kind
    job_kinds.preloads.extend(kind.preload)
    return kind


def get(name: str) -> AnalysisKind:
    return _kinds[name]


def of_app(app: str = "") -> list[AnalysisKind]:
    """Those whose `start` is in an app's namespace; by default, all."""
    return [kind for kind in _kinds.values() if not app or kind.start.startswith(f"{app}:")]


def import_all(package: str) -> None:
    """Let each module of a `kinds` package register its kind."""
    for module in iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")
