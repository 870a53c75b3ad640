"""The ways of deciding that a projection compares, in each completed copy of the cohort."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calibrant.analyses.fingerprint import fitted_on
from calibrant.analyses.impact.columns import Grouping, extra_columns, read_practice
from calibrant.analyses.impact.options import ImpactOptions
from calibrant.analyses.impact.refitting import Refit
from calibrant.analyses.inputs import outcome_of, predictions_of
from calibrant.arrays import Floats, Integers
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.joint_imputation import JointCompletions
from calibrant.cohorts.mapping import Mapping as CohortMapping
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.cohorts.preparing import prepare
from calibrant.cohorts.table import Table
from calibrant.cohorts.together import Shared, merged, on_same_patients
from calibrant.equations import Model
from calibrant.errors import InputError
from calibrant.stats.outcomes import Outcome, Predictions

NAMES = ("model", "versus")


@dataclass(frozen=True)
class Copy:
    predictions: dict[str, Predictions]
    refits: dict[str, Refit]
    """For each model that was fitted on this cohort."""

    def risks(self, outcome: Outcome, rows: Integers | None = None) -> dict[str, Floats]:
        """Every row's risk under each model, with all fitting repeated in `rows` if they are given."""
        risks = {name: one.value for name, one in self.predictions.items()}
        own: Floats | None = self.predictions["model"].linear_predictor
        for name, refit in self.refits.items() if rows is not None else ():
            fitted = refit.fitted(outcome, rows)
            own = fitted if name == "model" else own
            if fitted is None:
                del risks[name]
            else:
                risks[name] = outcome.predictions(fitted).value
        if own is not None and (line := Refit.recalibration(own).fitted(outcome, rows)) is not None:
            risks["recalibrated"] = outcome.predictions(line).value
        return risks


@dataclass(frozen=True, repr=False)
class Setting:
    """The cohort, prepared for the model and for any other, with the columns that go with it."""

    cohorts: Sequence[PreparedCohort]
    mapping: CohortMapping
    options: ImpactOptions
    practice: Floats | None
    groupings: list[Grouping]
    fitted_here: list[str]
    """The models that were fitted on many of these patients."""

    @property
    def cohort(self) -> PreparedCohort:
        return self.cohorts[0]

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self.cohort)

    @cached_property
    def completions(self) -> JointCompletions:
        """Practice and subgroups help to impute predictors, but are used only as recorded."""
        helping = {name: replace(one, auxiliary=True) for name, one in self.cohort.extra.items()}
        cohorts = [replace(self.cohort, extra=helping), *self.cohorts[1:]]
        return JointCompletions(cohorts, self.options.imputations, self.options.seed)

    @property
    def named(self) -> Mapping[str, PreparedCohort]:
        return dict(zip(NAMES, self.cohorts, strict=False))

    def copies(self) -> Iterator[Copy]:
        if self.completions.count:
            return map(self._copy, self.completions)
        return iter([self._complete])

    @cached_property
    def _complete(self) -> Copy:
        return self._copy([one.values for one in self.cohorts])

    def _copy(self, inputs: Sequence[dict[str, Floats]]) -> Copy:
        values = dict(zip(NAMES, inputs, strict=False))
        predictions = {name: predictions_of(one, values[name]) for name, one in self.named.items()}
        refits = {
            name: Refit.of(self.named[name].model, values[name], predictions[name].linear_predictor)
            for name in self.fitted_here
        }
        return Copy(predictions, refits)


def prepare_setting(
    model: Model, table: Table, mapping: CohortMapping, options: ImpactOptions, versus: Model | None
) -> Setting:
    for one in filter(None, (model, versus)):
        if one.ranks_only or one.outcome.type == "continuous":
            gives = "a score that only ranks" if one.ranks_only else "a measurement"
            raise InputError(
                f"{one.name} gives {gives}, not a risk. A projection weighs events caught against "
                "needless interventions by the threshold's risk, so it needs a model that gives one."
            )
    if versus is None:
        cohorts = [prepare(model, table, mapping, extra_columns(options))]
        mapping = cohorts[0].mapping
    elif versus.digest == model.digest:
        raise SettingError("The model would be compared with itself. Choose another.", "versus")
    else:
        shared = Shared(table, mapping)
        cohorts = [shared.prepare(model, extra_columns(options)), shared.prepare(versus)]
        shared.refuse_idle_settings(cohorts)
        cohorts = on_same_patients(cohorts)
        mapping = merged(mapping, cohorts)
    for cohort in cohorts:
        if cohort.uncalibrated:
            raise InputError(f"A projection needs true numbers of events. {cohort.uncalibrated}")
    extra = cohorts[0].extra
    practice = read_practice(extra[options.practice], options.acted) if options.practice else None
    groupings = [Grouping.of(extra[name]) for name in dict.fromkeys(options.subgroups)]
    # Other columns and models can exclude rows, after which a model would not know its own cohort.
    fitted = [
        name
        for name, one in zip(NAMES, cohorts, strict=False)
        if one.model.update and fitted_on(Shared(table, mapping).prepare(one.model))
    ]
    return Setting(cohorts, mapping, options, practice, groupings, fitted)


def capacity_threshold(setting: Setting, share: float) -> float:
    """The lowest threshold of three significant figures that flags no more than `share`."""
    candidates = np.concatenate([np.arange(100, 1000) / 10**power for power in range(8, 2, -1)])
    weights, flagged = setting.outcome.sample.weights, []
    for copy in setting.copies():
        bins = np.searchsorted(candidates, copy.predictions["model"].value, "right")
        flagged.append(np.bincount(bins, weights, len(candidates) + 1)[::-1].cumsum()[-2::-1])
    fits = np.mean(flagged, axis=0) / len(weights) <= share + 1e-12
    if not fits.any():
        raise SettingError(
            "Even a threshold of 99.9% flags more patients than the capacity allows.", "capacity"
        )
    return float(candidates[np.argmax(fits)])
