"""Test new predictors against the recalibrated model, and against its refit."""

from itertools import accumulate, pairwise

import numpy as np

from calibrant.analyses.characteristics import characteristics
from calibrant.analyses.extension import changes
from calibrant.analyses.extension.candidates import Candidate, candidates
from calibrant.analyses.extension.options import ExtensionOptions
from calibrant.analyses.extension.result import Added, ExtensionResult
from calibrant.analyses.extension.summary import finding, summary
from calibrant.analyses.refitting.assessment import Assessor, bootstrap, decision_thresholds, part
from calibrant.analyses.refitting.messages import failure, too_small
from calibrant.analyses.refitting.saving import model_file
from calibrant.analyses.refitting.setting import HELD_OUT, Setting
from calibrant.analyses.results import Measure, TestResult, provenance
from calibrant.arrays import Floats
from calibrant.cohorts import PreparedCohort, SettingError
from calibrant.progress import Progress, silent, within
from calibrant.stats.logistic import FitError
from calibrant.stats.regression import Data, Regression
from calibrant.stats.updating import INTERCEPT, ORIGINAL

LINE = [INTERCEPT, ORIGINAL]


def extend(
    cohort: PreparedCohort, options: ExtensionOptions, progress: Progress = silent
) -> ExtensionResult:
    """Fit a + b·LP + new terms on a cohort from `prepare_extension`.

    The comparison is with a + b·LP, so that a new predictor gets no credit for mending calibration.
    """
    progress(0, "Fitting the new predictors")
    new = candidates(cohort, options)
    setting = Setting(
        cohort, options, [cohort.model], lambda copy: [c for one in new for c in one.columns(copy)]
    )
    if options.test_cost and setting.outcome.kind == "continuous":
        raise SettingError(
            "A measurement has no net benefit to take a cost from. Leave it out.", "test_cost"
        )
    ends = accumulate([len(one.terms) for one in new], initial=setting.terms.stop)
    places = [list(range(start, end)) for start, end in pairwise(ends)]
    every, texts = [c for own in places for c in own], [text for one in new for text in one.terms]
    line, extended = _fit(setting, every, texts)
    coefficients = {"recalibrated": line.coefficients, "extended": extended.coefficients}

    def refit(data: Data) -> dict[str, Floats]:
        return {
            name: data.regress(fit.used, fit.coefficients).coefficients
            for name, fit in zip(coefficients, (line, extended), strict=True)
        }

    thresholds = _thresholds(setting, line.coefficients)
    grid = np.union1d(decision_thresholds(setting, line.coefficients), thresholds)
    judge = changes.judge(setting.fitting.outcome, grid, thresholds)
    optimism = bootstrap(setting, refit, judge, line.coefficients, within(progress, 0.05, 0.9))
    progress(0.9, "Testing each predictor")
    added = [
        _added(setting, extended, one, own, every) for one, own in zip(new, places, strict=True)
    ]
    apparent, table = changes.apparent(setting, coefficients, judge, optimism, thresholds)
    corrected = {
        name: optimism.corrected(changes.CHANGE, name, change, controlled=False)
        for name, change in apparent.items()
    }
    benefit = corrected.pop("net_benefit", None)
    assessor = Assessor(setting, grid, optimism)
    after, main = (
        assessor.assess("extended", extended.coefficients, cost=options.test_cost),
        setting.outcome.headline[0],
    )
    names = ["intercept", "slope", *texts]
    return ExtensionResult(
        **provenance(cohort, setting.imputations),
        options=options,
        summary=summary(added, setting.outcome.ratio, main, Measure.of(corrected[main])),
        cautions=too_small(setting, len(extended.used)) + setting.cautions(),
        ratio=setting.outcome.ratio,
        added=added,
        joint_test=TestResult.of(setting.fitting.test(extended, every, line))
        if len(new) > 1
        else None,
        estimates={
            name: Measure.of(extended.estimate({c: 1}))
            for name, c in zip(names, extended.used, strict=True)
        },
        measures=after.measures,
        recalibrated=assessor.assess("recalibrated", line.coefficients),
        extended=after,
        changes={name: Measure.of(change) for name, change in corrected.items()},
        apparent_changes={name: Measure.of(apparent[name]) for name in corrected},
        thresholds=thresholds.tolist(),
        net_benefit_changes=Measure.each(
            changes.at_thresholds(benefit, grid, thresholds, options.test_cost)
        )
        if benefit and len(grid)
        else [],
        reclassification=table,
        model_file=model_file(
            setting,
            "extend",
            extended.coefficients,
            after,
            texts,
            {one.key: (one.predictor, one.recorded) for one in new if one.new},
        ),
        fitting=part(setting.fitting),
        held_out=part(setting.testing) if setting.testing else None,
        characteristics=[item for item in characteristics(cohort) if item.name != HELD_OUT],
    )


def _fit(setting: Setting, added: list[int], texts: list[str]) -> tuple[Regression, Regression]:
    start = np.eye(len(setting.first))[ORIGINAL] * (not setting.cohort.model.ranks_only)
    try:
        if repeated := sorted(set(added) - set(setting.independent(added, LINE))):
            raise FitError("collinearity", repeated)
        line = setting.fitting.regress(LINE, start)
        return line, setting.fitting.regress([*LINE, *added], line.coefficients)
    except FitError as error:
        remedy = "Merge rare levels, leave the column out, or use more patients."
        raise SettingError(f"{failure(setting, error, texts)} {remedy}", "add") from None


def _thresholds(setting: Setting, recalibrated: Floats) -> Floats:
    """The user's, else the published ones, else the cohort's own mean risk.

    That is not the share of events seen, which loss to follow-up lowers.
    """
    if setting.outcome.kind == "continuous":
        return np.empty(0)
    outcome = setting.fitting.outcome
    risk = outcome.predictions(recalibrated @ setting.first).value
    mean = float(f"{outcome.sample.mean(risk):.2g}")
    return np.unique(
        setting.options.thresholds or setting.cohort.model.thresholds or [min(mean, 0.99)]
    )


def _added(
    setting: Setting, extended: Regression, candidate: Candidate, own: list[int], every: list[int]
) -> Added:
    effects = {}
    for contrast, pair in candidate.contrasts.items():
        steps = [values[1] - values[0] for values in candidate.evaluate(np.array(pair, float))]
        effect = extended.estimate(dict(zip(own, steps, strict=True)))
        effects[contrast] = Measure.of(effect.exponentiated() if setting.outcome.ratio else effect)
    first = TestResult.of(setting.fitting.test(extended, own))
    second, collinear = _against_refit(
        setting, own, [column for column in every if column not in own]
    )
    return Added(
        column=candidate.predictor.label if candidate.new else candidate.column,
        effects=effects,
        against_recalibrated=first,
        against_refit=second,
        finding=finding(first, second, collinear),
    )


def _against_refit(setting: Setting, own: list[int], others: list[int]) -> tuple[TestResult, bool]:
    """The test with the model's own terms set free, and whether those already hold the predictor."""
    if setting.design is None:
        return TestResult(note="The model has no coefficients to refit."), False
    base = [INTERCEPT, *setting.independent([*setting.terms, ORIGINAL, *others], [INTERCEPT])]
    if not (free := setting.independent(own, base)):
        return TestResult(note="It follows exactly from the model's own predictors."), True
    try:
        larger = setting.fitting.regress([*base, *free], np.zeros(len(setting.first)))
        return TestResult.of(setting.fitting.test(larger, free)), False
    except FitError as error:
        return TestResult(note=f"No refit was possible, because of {error.cause}."), False
