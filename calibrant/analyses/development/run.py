"""Build a model, and find out how well it would really do."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from calibrant.analyses.characteristics import characteristics
from calibrant.analyses.development import verdict
from calibrant.analyses.development.effects import Effects
from calibrant.analyses.development.preparing import Study
from calibrant.analyses.development.presentation import Paper
from calibrant.analyses.development.readiness import readiness, size
from calibrant.analyses.development.resampled import NEW, Repeated, gain
from calibrant.analyses.development.result import DevelopmentResult, Removed, Rival
from calibrant.analyses.development.saving import new_model
from calibrant.analyses.development.setting import Development
from calibrant.analyses.development.stability import stability
from calibrant.analyses.fingerprint import inherited
from calibrant.analyses.options import ValidationOptions
from calibrant.analyses.refitting.assessment import Assessor, decision_thresholds, part
from calibrant.analyses.refitting.messages import failure
from calibrant.analyses.refitting.result import Assessment
from calibrant.analyses.refitting.saving import evidence
from calibrant.analyses.results import Measure, ModelRecord, TestResult, provenance
from calibrant.analyses.validation.result import ValidationResult
from calibrant.analyses.validation.run import validate
from calibrant.arrays import Flags, Floats
from calibrant.cohorts import SettingError
from calibrant.cohorts.together import take
from calibrant.equations import Model
from calibrant.progress import Progress, silent, within
from calibrant.stats.building import Built, Recipe, build, heuristic
from calibrant.stats.estimates import Estimate
from calibrant.stats.logistic import FitError
from calibrant.stats.resampling import Optimism

CORRECTED = (
    *("c_statistic", "time_auc", "discrimination_slope", "rmse", "mae", "r_squared", "oe_ratio"),
    *("mean_error", "calibration_intercept", "calibration_slope", "recalibration_intercept"),
    *("brier", "brier_scaled", "r2_nagelkerke", "r2_cox_snell"),
)
REFITTED = ("calibration_intercept", "recalibration_intercept", "r2_nagelkerke", "r2_cox_snell")
"""Each comes from a regression of its own, so a fixed model is no control for it."""


def develop(study: Study, progress: Progress = silent) -> DevelopmentResult:
    """Run on a cohort from `prepare_development`."""
    setting, options, names = Development(study), study.options, study.specification.names
    progress(0, "Imputing missing values" if setting.imputations else "Fitting the model")
    ready = readiness(setting)
    recipe, built, signal = _build(setting)
    progress(0.1, "Testing each predictor")
    tests = Effects(setting, built)
    effects = [tests.effect(index) for index in built.kept]

    repeated, rivals = Repeated(setting, recipe, built), dict(_recalibrated(setting))
    grid = decision_thresholds(setting, built.coefficients)
    optimism = repeated.bootstrap(rivals, grid, within(progress, 0.15, 0.75))
    cross_validated = repeated.cross_validate(within(progress, 0.75, 0.85))
    centres, pooled = repeated.by_centre(within(progress, 0.85, 0.9))

    progress(0.9, "Measuring performance")
    assessor = Assessor(setting, grid, optimism)
    assessment = assessor.assess(NEW, built.coefficients)
    draft = _model(setting, built)
    apparent = _validated(setting, draft, setting.fitted)
    measures, gaps = _corrected(apparent, assessment, optimism)
    found = verdict.Findings(
        built,
        signal,
        assessment,
        ready,
        size(setting, _explained(built, signal, measures)),
        [
            _rival(setting, assessor, assessment, name, coefficients)
            for name, (_, coefficients) in rivals.items()
        ],
    )
    judgement, summary = found.verdict()
    model = _model(setting, built, summary=summary, performance=evidence(assessment))
    paper, labels = Paper(setting, built), setting.design.labels if setting.design else []
    separated = [labels[column - 1] for column in built.separated]
    unshrunk = recipe.shrinkage != options.shrinkage
    cohort = replace(study.cohort, mapping=study.mapping)
    return DevelopmentResult(
        **provenance(cohort, setting.imputations)
        | {"model": ModelRecord.of(model, study.cohort.mapping)},
        options=options,
        verdict=judgement,
        summary=summary,
        cautions=[
            *study.cautions,
            *(text for rival in study.rivals for text in inherited(rival)),
            *verdict.cautions(found, separated, effects, unshrunk),
        ],
        ratio=setting.outcome.ratio,
        characteristics=characteristics(replace(study.cohort, extra={})),
        readiness=ready,
        size=found.size,
        fitting=part(setting.fitting),
        held_out=part(setting.testing) if setting.testing else None,
        terms=tests.terms(),
        effects=effects,
        tests=tests.tests(),
        removed=[Removed(name=names[i], test=TestResult.of(t)) for i, t in built.removed.items()],
        separated=separated,
        heuristic_shrinkage=signal,
        shrinkage=built.factor,
        penalty=built.penalty,
        measures=measures,
        optimism=gaps,
        assessment=assessment,
        apparent=apparent,
        tested=None if setting.held is None else _validated(setting, draft, setting.held),
        cross_validated=cross_validated,
        centres=centres,
        pooled=pooled,
        stability=stability(repeated),
        rivals=found.rivals,
        nomogram=None if judgement == "not usable" else paper.nomogram(),
        points=None if judgement == "not usable" else paper.points(summary),
        model_file=model.text,
    )


def _build(setting: Development) -> tuple[Recipe, Built, float]:
    """A model that is mostly noise is left unshrunk, so that its figures show what is wrong."""
    options, terms = setting.study.options, list(setting.terms)
    if len(terms) + 2 > (patients := setting.fitting.outcome.sample.units):
        message = f"{len(terms):,} coefficients cannot be estimated from {patients:,} patients."
        raise SettingError(f"{message} Name fewer predictors.", "predictors")
    blocks, width = setting.specification.blocks, len(setting.first)
    recipe = Recipe(
        width, blocks, options.selection, options.alpha, options.shrinkage, options.seed
    )
    try:
        if repeated := sorted(set(terms) - set(setting.independent(terms, [0]))):
            raise FitError("collinearity", repeated)
        built = build(setting.fitting, recipe)
        signal = heuristic(built.overall())
        if recipe.shrinkage == "uniform" and signal < verdict.LEAST_SIGNAL:
            recipe = replace(recipe, shrinkage="none")
            built = build(setting.fitting, recipe)
    except FitError as error:
        remedy = "Leave the column out, merge rare levels, or use more patients."
        raise SettingError(f"{failure(setting, error)} {remedy}", "predictors") from None
    return recipe, built, signal


def _recalibrated(setting: Development) -> Iterator[tuple[str, tuple[int, Floats]]]:
    for index, rival in enumerate(setting.study.rivals):
        column = setting.terms.stop + index
        try:
            line = setting.fitting.regress([0, column], np.zeros(len(setting.first)))
        except FitError as error:
            message = f"{rival.model.name} cannot be recalibrated here, because of {error.cause}."
            raise SettingError(f"{message} Leave it out.", "against") from None
        yield str(index), (column, line.coefficients)


def _rival(
    setting: Development, assessor: Assessor, new: Assessment, name: str, coefficients: Floats
) -> Rival:
    """A gain's variance is that of the apparent gain over the resamples."""
    cohort, own = setting.study.rivals[int(name)], assessor.assess(name, coefficients)
    main, gains = verdict.main_measure(new), {}
    for key in (main, "brier" if main == "c_statistic" else "rmse"):
        ours, theirs = new.measures[key].estimate, own.measures[key].estimate
        drawn = assessor.optimism.replicates(gain(name), key)[0]
        if ours is None or theirs is None or len(drawn) < 2:
            gains[key] = Measure.absent("One of the models could not be corrected for optimism.")
        else:
            gains[key] = Measure.of(Estimate(ours - theirs, drawn.var(ddof=1)))
    record = ModelRecord.of(cohort.model, cohort.mapping)
    return Rival(model=record, assessment=own, gains=gains, worth=verdict.worth(gains[main]))


def _model(setting: Development, built: Built, **details: object) -> Model:
    used, b = built.selected.used[1:], built.coefficients
    terms = {setting.specification.terms[column - 1]: float(b[column]) for column in used}
    return new_model(setting, b[0], terms, setting.first[used], points=None, **details)


def _validated(setting: Development, model: Model, rows: Flags) -> ValidationResult:
    """The saved equation, run as any model would be, on the copies that were imputed already."""
    values = {key: setting.cohort.values[key] for key in model.inputs}
    whole = replace(setting.cohort, model=model, values=values, recorded=values, extra={})
    copies = ({key: copy.values[key][rows] for key in values} for copy in setting.copies)
    options = ValidationOptions(thresholds=setting.options.thresholds, seed=setting.options.seed)
    return validate(
        take(whole, np.flatnonzero(rows)), options, imputed=(setting.imputations, copies)
    )


def _corrected(
    apparent: ValidationResult, assessment: Assessment, optimism: Optimism
) -> tuple[dict[str, Measure], dict[str, float]]:
    """Every measure that the resamples gave, less its optimism; and that optimism."""
    measures, gaps = {}, {}
    for name in (name for name in CORRECTED if name in optimism.measures(NEW)):
        if (seen := apparent.measures.get(name)) is None or seen.estimate is None:
            continue
        shift = optimism.corrected(NEW, name, Estimate(0.0), controlled=name not in REFITTED).value
        if np.isfinite(shift):
            gaps[name], ends = (
                -float(shift),
                seen.model_dump(include={"estimate", "lower", "upper"}),
            )
            moved = {end: float(value + shift) for end, value in ends.items() if value is not None}
            measures[name] = seen.model_copy(update=moved)
    return measures | assessment.measures, gaps


def _explained(built: Built, signal: float, measures: dict[str, Measure]) -> float:
    """The R² to expect in new patients. A Cox model's is 1 - exp(-χ²/n), shrunk (Riley et al.)."""
    if found := measures.get("r2_cox_snell") or measures.get("r_squared"):
        return found.estimate or 0
    return signal * -np.expm1(-built.overall().statistic / len(built.data.outcome.sample))
