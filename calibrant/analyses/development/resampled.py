"""Internal validation: every step of the building is repeated, in resamples, folds or centres."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from calibrant.analyses.development.result import Centre, Pooled
from calibrant.analyses.development.setting import Development
from calibrant.analyses.inputs import grids_of
from calibrant.analyses.refitting.assessment import bootstrap, part
from calibrant.analyses.refitting.coding import as_category
from calibrant.analyses.results import Measure
from calibrant.arrays import Flags, Floats, Integers
from calibrant.cohorts import SettingError
from calibrant.progress import Progress
from calibrant.stats import meta
from calibrant.stats.building import Built, Recipe, build, dealt
from calibrant.stats.calibration import fit_intercept
from calibrant.stats.logistic import ROUGH, FitError
from calibrant.stats.outcomes import Counts, Estimates, Outcome, Performance
from calibrant.stats.pooling import pool_in
from calibrant.stats.regression import Data, Derived
from calibrant.stats.resampling import CONTROL, Judge, Optimism, judge_each

NEW = "new"
FOLD_STREAM = 5
MOST_ROWS_WITH_CONTROL = 10_000
"""In a larger cohort the Monte Carlo error that the control removes is too small to matter."""
UNFITTED = (FitError, np.linalg.LinAlgError, ZeroDivisionError)


def gain(rival: str) -> str:
    return f"gain over {rival}"


class Repeated:
    """The building of `built`, done again on other sets of the cohort's rows."""

    def __init__(self, setting: Development, recipe: Recipe, built: Built) -> None:
        self.setting, self.recipe, self.built = setting, recipe, built
        self.outcome, self.options = setting.fitting.outcome, setting.study.options
        self.draws: list[tuple[Floats, list[int]]] = []
        """Each resample's coefficients, and the blocks that it selected."""

    def bootstrap(
        self, rivals: Mapping[str, tuple[int, Floats]], thresholds: Floats, progress: Progress
    ) -> Optimism:
        """`rivals` gives each one's column and its recalibrated coefficients."""

        def fitter(data: Data) -> dict[str, Floats]:
            again = build(data, self.recipe, self.built)
            fitted = {name: data.regress([0, c], b).coefficients for name, (c, b) in rivals.items()}
            self.draws.append((again.coefficients, [] if again.exhausted else again.kept))
            return fitted | {NEW: again.coefficients}

        judge = _judge(self.outcome, thresholds, list(rivals))
        return bootstrap(self.setting, fitter, judge, self.built.coefficients, progress)

    def _without(self, left_out: Flags, copies: Sequence[Floats] | None = None) -> Floats:
        kept = Derived(copies or self.setting.fitting.copies, lambda x: x.compress(~left_out, 1))
        data = Data(self.outcome.take(~left_out), [*kept] if copies else kept, rough=bool(copies))
        with np.errstate(all="ignore"):
            return build(data, self.recipe, self.built).coefficients

    def cross_validate(self, progress: Progress) -> dict[str, Measure] | None:
        """The mean over repeats, which take the imputed copies in turn."""
        if not (folds := self.options.folds):
            return None
        if self.outcome.sample.units < 2 * folds:
            raise SettingError("The cohort is too small for so many folds. Use fewer.", "folds")
        found: list[Performance] = []
        copies, repeats = self.setting.fitting.copies, self.options.repeats
        for first, columns in zip(range(repeats), copies, strict=False):
            for repeat in range(first, repeats, len(copies)):
                progress(len(found) / repeats, "Cross-validating")
                random = np.random.default_rng([self.options.seed, FOLD_STREAM, repeat])
                with suppress(*UNFITTED):
                    found.append(self._folded(columns, dealt(self.outcome.sample, random) % folds))
        measures = {}
        for name in self.outcome.headline:
            values = [float(each[name]) for each in found if np.isfinite(each[name])]
            measures[name] = (
                Measure(
                    estimate=float(np.mean(values)), note="Folds overlap, so it has no interval."
                )
                if 2 * len(values) >= repeats
                else Measure.absent("The model could not be fitted in most of the repeats.")
            )
        return measures

    @np.errstate(all="ignore")
    def _folded(self, columns: Floats, fold: Integers) -> Performance:
        """C is taken within folds: across them, chance differences between models bias it down."""
        linear, within, nothing = np.empty(len(fold)), [], np.empty(0)
        for held in (fold == index for index in range(fold.max() + 1)):
            linear[held] = self._without(held, [columns]) @ columns[:, held]
            if 0 < self.outcome.sample.event[held].mean() < 1:
                measures = self.outcome.take(held).performance(linear[held], nothing, [None])[0]
                within.append(float(measures["c_statistic"]))
        whole = self.outcome.performance(linear, nothing, [None])[0]
        known = [c for c in within if np.isfinite(c)]
        return whole | ({"c_statistic": float(np.mean(known))} if known else {})

    def by_centre(self, progress: Progress) -> tuple[list[Centre], dict[str, Pooled]]:
        """Internal-external cross-validation, pooled by random effects."""
        if not (column := self.options.centre):
            return [], {}
        extra = self.setting.cohort.extra[column]
        extra = as_category(column, replace(extra, values=extra.values[self.setting.fitted]))
        if len(codes := np.unique(extra.values)) < 2:
            raise SettingError(f"'{column}' holds one centre, so none can be left out.", "centre")
        centres, estimates = [], defaultdict(list)
        for done, code in enumerate(codes):
            progress(done / len(codes), "Leaving out each centre")
            found = self._in_centre(held := extra.values == code)
            for name in (name for name in found if meta.can_be_pooled(found[name])):
                estimates[name].append(found[name])
            absent = Measure.absent(
                "Too few outcomes here, or no model could be fitted without it."
            )
            centres.append(
                Centre(
                    name=extra.predictor.level_names[int(code)],
                    part=part(Data(self.outcome.take(held), [])),
                    measures={
                        name: Measure.of(found[name]) if found else absent
                        for name in self.outcome.headline
                    },
                )
            )
        pooled = {name: meta.random_effects(own) for name, own in estimates.items() if own[1:]}
        return centres, {
            name: Pooled(
                centres=one.studies,
                measure=Measure.of(one.pooled),
                prediction=one.prediction if np.isfinite(one.prediction or 0).all() else None,
                i2=one.i2,
            )
            for name, one in pooled.items()
        }

    def _in_centre(self, held: Flags) -> Estimates:
        """A patient seen in this centre and another is kept out of the fitting too."""
        own, patient = self.outcome.take(held), self.outcome.sample.patient
        if held.sum() < 5 or (own.kind != "continuous" and np.ptp(own.sample.event) == 0):
            return {}
        try:
            coefficients = self._without(
                held if patient is None else np.isin(patient, patient[held])
            )
        except UNFITTED:
            return {}
        found = []
        for columns in self.setting.fitting.copies:
            predictions = own.predictions(coefficients @ columns[:, held])
            grids = grids_of(self.setting.cohort, predictions, [])
            measures = own.validation(predictions, grids).brief()
            found.append({name: measures[name] for name in own.headline})
        return pool_in(own.sample, found)


def _judge(outcome: Outcome, thresholds: Floats, rivals: list[str]) -> Judge:
    each, sample = judge_each(outcome, thresholds), outcome.sample

    def judge(fitted: Mapping[str, Floats], counts: Counts) -> dict[str, list[Performance]]:
        if not fitted:
            return {}
        skipped = CONTROL if len(sample) > MOST_ROWS_WITH_CONTROL else None
        found = dict(each({k: v for k, v in fitted.items() if k != skipped}, counts))
        for rival in rivals:
            found[gain(rival)] = [
                {name: new[name] - old[name] for name in outcome.headline}
                for new, old in zip(found[NEW], found[rival], strict=True)
            ]
        for count, measures in zip(counts, found[NEW], strict=True):
            if outcome.kind == "binary":  # where it was fitted, the intercept is right
                measures["calibration_intercept"] = (
                    0 if count is not None else intercept(fitted[NEW])
                )
        return found

    def intercept(linear: Floats) -> float:
        try:
            return float(fit_intercept(sample, linear, ROUGH).coefficients[0])
        except FitError:
            return np.nan

    return judge
