"""Find out why a model performs as it does in a cohort, and for whom, where and when."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat

import numpy as np

from calibrant.analyses.cautions import cautions
from calibrant.analyses.characteristics import characteristics
from calibrant.analyses.fingerprint import HERE, fitted_on, proviso
from calibrant.analyses.inputs import grids_of, outcome_of, predictions_of
from calibrant.analyses.results import Measure, provenance
from calibrant.analyses.transport import effects, groups, partitions, population, split
from calibrant.analyses.transport.diagnosis import Findings, diagnose
from calibrant.analyses.transport.options import TransportOptions
from calibrant.analyses.transport.over_time import over_time
from calibrant.analyses.transport.result import CaseMix, Grouping, Time, TransportResult
from calibrant.analyses.validation.scope import Scope
from calibrant.analyses.working_thresholds import working_thresholds
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.imputation import Completed, Completions, imputation_count
from calibrant.cohorts.mapping import Mapping
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.cohorts.table import Table
from calibrant.cohorts.together import Shared
from calibrant.errors import InputError
from calibrant.progress import Progress, silent, within
from calibrant.stats.estimates import Estimate
from calibrant.stats.outcomes import Estimates
from calibrant.stats.pooling import pool, pool_in, rubin

APPARENT = f"The model was {HERE}, which flatters its fit here."
TOO_SMALL = (
    "The predictors' effects were not tested. That takes at least "
    f"{effects.EVENTS_PER_TERM} events for each term of the equation."
)


def development_rows(
    cohort: PreparedCohort, table: Table, mapping: Mapping, *, same_table: bool
) -> PreparedCohort:
    """The patients on whom the model was developed, from the cohort's own table or another."""
    try:
        rows = Shared(table, mapping).prepare(cohort.model)
    except InputError as error:
        raise SettingError(f"In the development rows: {error}", "development_filter") from None
    if rows.digest == cohort.digest or (same_table and np.isin(rows.rows, cohort.rows).any()):
        raise SettingError(
            "Some rows are both analysed and counted as development rows. Filter the development "
            "rows out of the cohort.",
            "filter",
        )
    if rows.kind != cohort.kind or min(rows.n, cohort.n) < 2 * partitions.FEWEST_ROWS:
        raise InputError(
            "The development rows and the cohort need the same kind of outcome, and at least "
            f"{2 * partitions.FEWEST_ROWS} rows each."
        )
    return rows


def explain(
    cohort: PreparedCohort,
    options: TransportOptions | None = None,
    progress: Progress = silent,
    development: PreparedCohort | None = None,
    *,
    own_file: bool = False,
) -> TransportResult:
    """`cohort` has `options.columns` as extras. They help to impute, and are never imputed.

    `own_file` records that the `development` rows came from another table.
    """
    options, scope, outcome = options or TransportOptions(), Scope.of(cohort), outcome_of(cohort)
    if not scope.absolute and options.adequate != TransportOptions().adequate:
        raise InputError(f"Leave out the limits for adequate calibration. {scope.withheld}")
    cohort = replace(cohort, extra={k: replace(v, auxiliary=True) for k, v in cohort.extra.items()})
    thresholds = working_thresholds([cohort], options.thresholds)
    parts, period = divisions(cohort, options)
    count = imputation_count(cohort, options.imputations)
    no_split, no_effects = split.obstacle(cohort), effects.obstacle(cohort)
    tests, completions = (
        effects.EffectTests(cohort, outcome),
        Completions(_for_imputing(cohort), count, options.seed),
    )
    copies, measured, splits = [], [], []
    for index, copy in enumerate(completions):
        progress(0.5 * index / len(completions), "Testing the predictors' effects")
        copies.append(predictions := predictions_of(cohort, copy.values))
        if index == 0:
            grids = grids_of(cohort, predictions, [])
        measured.append(found := scope.measures(outcome.validation(predictions, grids)))
        if not no_split:
            splits.append(split.concordances(outcome, predictions, found["calibration_slope"]))
        if not no_effects:
            tests.add(copy.values, predictions)

    overall = pool_in(outcome.sample, measured)
    error_sd = float(overall["error_sd"].value) if "error_sd" in overall else None
    measures = {name: Measure.of(one) for name, one in groups.with_level(overall, error_sd).items()}
    progress(0.5, "Comparing with the development population")
    mix, before = _development(cohort, completions, development, options.seed, bool(splits))
    assessor = groups.Assessor(cohort, copies, grids, measures, thresholds, options.adequate)
    subgroups, centres, time = _groupings(
        assessor, parts, period, options, within(progress, 0.6, 1)
    )
    findings = Findings(
        n=cohort.n,
        limits=options.adequate,
        measures=measures,
        withheld=None if scope.absolute else scope.withheld,
        case_mix=mix.model_copy(update={"own_file": own_file}),
        split=split.split(pool_in(outcome.sample, splits), before) if splits else None,
        effects=None if no_effects else tests.pooled(),
        subgroups=subgroups,
        centres=centres,
        time=time,
    )
    shared = ("measures", "case_mix", "split", "effects", "subgroups", "centres", "time")
    return TransportResult(
        **provenance(cohort, count),
        **{name: getattr(findings, name) for name in shared},
        options=options,
        diagnosis=diagnose(findings),
        headline=[name for name in outcome.headline if name in measures],
        thresholds=thresholds,
        withheld=list(filter(None, [no_split, no_effects or (not findings.effects and TOO_SMALL)])),
        cautions=([APPARENT] if fitted_on(cohort) else proviso(cohort.model))
        + cautions(cohort, copies[0]),
        characteristics=characteristics(cohort),
    )


def _for_imputing(cohort: PreparedCohort) -> PreparedCohort:
    """Leave out a column with all of a predictor's gaps: it may be that predictor in another form.

    Each would be imputed from the other, and neither would move far from its random start.
    """
    gaps = [rows for values in cohort.values.values() if (rows := np.isnan(values)).any()]
    gaps = [rows for rows in gaps if not rows.all()]
    extra = {
        name: one
        for name, one in cohort.extra.items()
        if not any(np.isnan(one.values[rows]).all() for rows in gaps)
    }
    return replace(cohort, extra=extra)


def divisions(
    cohort: PreparedCohort, options: TransportOptions
) -> tuple[list[partitions.Partition], str]:
    """The subgroups, then any centres, then any periods; and the length of those periods."""
    parts, period = partitions.subgroups(cohort, options), ""
    if options.centre:
        parts.append(partitions.centres(cohort.extra[options.centre]))
    if options.date:
        dates = cohort.extra[options.date]
        period = partitions.choose_period(dates, options.period, effects.information(cohort))
        parts.append(partitions.periods(dates, period))
    return parts, period


def _groupings(
    assessor: groups.Assessor,
    parts: Sequence[partitions.Partition],
    period: str,
    options: TransportOptions,
    progress: Progress,
) -> tuple[list[Grouping], Grouping | None, Time | None]:
    found, time = [], None
    for index, part in enumerate(parts):
        progress(index / len(parts), "Measuring performance in each group")
        found.append(assessor.grouping(part))
    found = groups.tested(found, options.adequate)
    if options.date:
        dates = assessor.cohort.extra[options.date]
        time = over_time(assessor, dates, period, found.pop(), options.seed)
    centres = found.pop() if options.centre else None
    return found, centres, time


def _development(
    cohort: PreparedCohort,
    ours: Completions,
    rows: PreparedCohort | None,
    seed: int,
    with_c: bool,
) -> tuple[CaseMix, Estimate]:
    """The case mix there and here, and the C statistic there."""
    known = population.describe(rows) if rows else population.published(cohort)
    membership: list[Estimate] = []
    concordances: list[Estimates] = []
    if rows:
        theirs = Completions(rows, imputation_count(rows, None), seed)
        for own, other in _side_by_side(ours, theirs):
            membership.append(
                population.told_apart((cohort, rows), (own.values, other.values), seed)
            )
        for copy in theirs if with_c else ():
            predictions = predictions_of(rows, copy.values)
            concordances.append(
                split.concordances(outcome_of(rows), predictions, Estimate(1.0, 0.0))
            )
    mix = CaseMix(
        source="rows" if rows else "published" if known else None,
        note="" if rows else cohort.model.study.predictors_note,
        contrasts=population.contrasts(cohort, known),
        membership=Measure.of(rubin(membership)) if rows else None,
        development_n=rows.n if rows else None,
        development_digest=rows.digest if rows else None,
        development_mapping=rows.mapping if rows else None,
    )
    if concordances:
        return mix, pool(concordances, np.inf)["expected"]
    return mix, split.published_concordance(cohort)


def _side_by_side(ours: Completions, theirs: Completions) -> Iterator[tuple[Completed, ...]]:
    """As many pairs as the shorter imputation has copies. A complete cohort is in every pair."""
    count = min(filter(None, [ours.count, theirs.count]), default=1)
    sides = (chain.from_iterable(repeat(side)) for side in (ours, theirs))
    return (pair for _, pair in zip(range(count), zip(*sides, strict=False), strict=False))
