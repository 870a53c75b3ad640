from dataclasses import dataclass
from typing import Any

from django import forms
from pydantic import Field

from calibrant.analyses.development.options import DevelopmentOptions
from calibrant.cohorts.flow import PatientFlow
from calibrant.progress import Progress
from calibrant.settings import Text
from cohorts.analysis_kinds import AnalysisKind, Given, NextStep, Pick, next_steps, register
from cohorts.models import Analysis
from cohorts.option_forms import OptionsForm

STEPS = {
    "question": ("predicts", "population", "outcome_type"),
    "predictors": ("predictors",),
    "coding": ("splines", "logs", "categories", "per", "knots", "references", "predictor_units"),
    "specification": ("interactions", "selection", "alpha", "forced"),
    "estimation": ("shrinkage", "imputations"),
    "performance": ("thresholds", "against"),
    "validation": ("bootstraps", "folds", "repeats", "centre", "hold_out", "split", "seed"),
    "presentation": ("name",),
}
AMONG_PREDICTORS = ("splines", "logs", "categories", "forced")


class OptionsAndUnits(DevelopmentOptions):
    """Options for developing a model."""

    predictor_units: dict[Text, Text] = Field(
        default_factory=dict,
        title="Units",
        description="Units that the headings do not give, such as sbp = mmHg.",
    )


class StepsForm(OptionsForm):
    """Every option has its place in a step, and the codings offer only the ticked predictors."""

    def full_clean(self) -> None:
        super().full_clean()
        if predictors := self["predictors"].value():
            for name in AMONG_PREDICTORS:
                field, shown = self.fields[name], [*predictors, *(self[name].value() or [])]
                assert isinstance(field, forms.MultipleChoiceField)
                field.widget.choices = [one for one in field.widget.choices if one[0] in shown]

    @property
    def steps(self) -> dict[str, dict[str, Any]]:
        return {
            step: {
                "fields": [self[name] for name in names],
                "used": any(self[name].errors or self._is_given(name) for name in names),
            }
            for step, names in STEPS.items()
        }


def prepare(given: Given) -> Any:
    from calibrant.analyses.development.preparing import prepare_development

    options = DevelopmentOptions.checked(given.options.model_dump(exclude={"predictor_units"}))
    mapping = given.mapping.replace(units=given.mapping.units | given.options.predictor_units)
    return prepare_development(given.table, mapping, options, given.others)


@dataclass(frozen=True)
class Tried:
    n: int
    events: int
    flow: PatientFlow
    readiness: Any
    cautions: list[str]


def trial(given: Given) -> Tried:
    from calibrant.analyses.development.readiness import readiness
    from calibrant.analyses.development.setting import Development

    study = prepare(given)
    cohort = study.cohort
    return Tried(
        cohort.n, cohort.events, cohort.flow, readiness(Development(study)), study.cautions
    )


def run(given: Given, progress: Progress) -> Any:
    from calibrant.analyses.development.run import develop

    return develop(prepare(given), progress)


DEVELOPMENT = register(
    AnalysisKind(
        name="development",
        title="Model development",
        verb="Develop",
        question="Would a model of our own do better?",
        manual="development",
        start="updating:develop",
        path="develop/",
        api_path="/developments",
        options=OptionsAndUnits,
        run=run,
        trial=trial,
        finding=lambda result: result.verdict,
        needs_model=False,
        picks=dict.fromkeys(("predictors", "centre", *AMONG_PREDICTORS), Pick.COLUMN)
        | {"against": Pick.MODEL},
        unfolded=tuple(name for names in STEPS.values() for name in names),
        form=StepsForm,
        screen="updating/develop.html",
        template="updating/result.html",
        preload=("calibrant.analyses.development.run",),
    )
)


def build_anew(analysis: Analysis, result: Any) -> list[NextStep]:
    if analysis.kind not in ("update", "extension") or not analysis.cohort.ready:
        return []
    text = "If no update will do, build a model of your own, and see whether it beats this one."
    columns = (
        [] if analysis.model is None or analysis.model.supplied else result.mapping.columns.values()
    )
    given: dict[str, Any] = {
        "option-against": analysis.version.reference if analysis.version else analysis.reference,
        "option-predictors": list(dict.fromkeys(columns)),
    }
    url = analysis.start_url(DEVELOPMENT.start, model=None, **given)
    return [NextStep("Develop a new model", text, url)]


next_steps.insert(0, build_anew)
