"""Project what acting on a model's advice would change."""

from itertools import pairwise
from typing import get_args

import numpy as np

from calibrant.analyses.cautions import cautions
from calibrant.analyses.characteristics import characteristics
from calibrant.analyses.curves import DecisionCurve
from calibrant.analyses.fingerprint import proviso
from calibrant.analyses.impact.columns import NO_OUTCOME, outcomes_lacking
from calibrant.analyses.impact.copies import Setting, capacity_threshold, prepare_setting
from calibrant.analyses.impact.figures import Figures
from calibrant.analyses.impact.options import ImpactOptions
from calibrant.analyses.impact.result import Band, Comparison, ImpactResult, Rival, Subgroup
from calibrant.analyses.impact.views import Views
from calibrant.analyses.phrases import percent
from calibrant.analyses.results import Measure, ModelRecord, provenance
from calibrant.arrays import Floats
from calibrant.cohorts.mapping import Mapping
from calibrant.cohorts.table import Table
from calibrant.equations import Model
from calibrant.errors import InputError
from calibrant.progress import Progress, silent, within
from calibrant.stats.grids import decision_thresholds
from calibrant.stats.outcomes import Estimates
from calibrant.stats.pooling import pool_in
from calibrant.stats.survival import TimeToEvent

CHANGED = "the action could have changed the outcome of those who had it"
VERIFIED = "the action decided whose outcome was checked"
INFLUENCES = {
    "changed-outcome": CHANGED,
    "decided-verification": VERIFIED,
    "both": f"{CHANGED}, and decided whose outcome was checked",
}
MANY_WITHOUT_OUTCOME = 0.05


def project(
    model: Model,
    table: Table,
    mapping: Mapping,
    options: ImpactOptions,
    progress: Progress = silent,
    versus: Model | None = None,
) -> ImpactResult:
    """`versus` is the model that the option of that name refers to."""
    progress(0, "Preparing the cohort")
    setting = prepare_setting(model, table, mapping, options, versus)
    cohort, outcome = setting.cohort, setting.outcome
    if isinstance(outcome, TimeToEvent) and not outcome.follow_up.reaches_horizon:
        raise InputError("Nobody was followed to the horizon, so the events by then are unknown.")
    first, fitting = next(setting.copies()), None
    if options.capacity and options.yearly:
        fitting = capacity_threshold(setting, options.capacity / options.yearly)
    edges = options.thresholds or [fitting or 0]
    risk = first.predictions["model"].value
    grid = decision_thresholds(np.sort(risk), [*edges, *filter(None, [fitting])], [])
    views = Views(setting, grid, edges[options.boundary], np.array(edges))
    optimism, resamples = views.optimism(first, within(progress, 0.1, 0.8))
    pooled = _pooled(views, optimism, within(progress, 0.8, 1))
    points = Figures(options, grid).points(pooled["grid"])
    chosen = next(point for point in points if point.threshold == views.threshold)
    comparisons = _comparisons(setting, pooled)
    return ImpactResult(
        **provenance(cohort, setting.completions.count) | {"mapping": setting.mapping},
        options=options,
        cautions=_cautions(setting) + cautions(cohort, first.predictions["model"]),
        threshold=chosen.threshold,
        measures=chosen.measures,
        chance=chosen.chance,
        useful_range=DecisionCurve.of(grid, pooled["grid"]).useful_range(),
        capacity_threshold=fitting,
        grid=points,
        comparisons=comparisons,
        versus=versus and ModelRecord.of(versus, setting.cohorts[1].mapping),
        withheld=_withheld(options, "recalibrated" in comparisons),
        bands=_bands(views, pooled, table, risk),
        cost_of_bands=_measures(pooled.get("bands", {})).get("cost"),
        subgroups=_subgroups(views, pooled),
        fitted_here="model" in setting.fitted_here,
        resamples=resamples,
        characteristics=characteristics(cohort),
    )


def _pooled(views: Views, optimism: dict[str, Floats], progress: Progress) -> dict[str, Estimates]:
    """Only the families that every copy has, and whose optimism is known."""
    unknown = {name for name, gap in optimism.items() if np.isnan(gap).any()}
    if unknown - {"recalibrated"}:
        raise InputError(
            "A model that was fitted on this cohort could not be refitted in most resamples, so its "
            "optimism is unknown. Project a simpler update, or use other patients."
        )
    copies = []
    for index, copy in enumerate(views.setting.copies()):
        progress(index / len(views.setting.completions), "Counting what would change")
        copies.append(views.figures(copy, optimism))
    names = set.intersection(*map(set, copies)) - unknown
    sample = views.setting.outcome.sample
    return {name: pool_in(sample, [copy[name] for copy in copies]) for name in names}


def _measures(estimates: Estimates) -> dict[str, Measure]:
    return {name: Measure.of(estimate) for name, estimate in estimates.items()}


def _comparisons(setting: Setting, pooled: dict[str, Estimates]) -> dict[Rival, Comparison]:
    unrecorded = 0 if setting.practice is None else int(np.isnan(setting.practice).sum())
    return {
        name: Comparison(
            measures=_measures(pooled[name]),
            differences=_measures(pooled[f"{name} gap"]),
            rows=setting.cohort.n - unrecorded * (name == "practice"),
        )
        for name in get_args(Rival)
        if name in pooled
    }


def _withheld(options: ImpactOptions, recalibrated: bool) -> dict[str, str]:
    withheld = {}
    if reason := INFLUENCES.get(options.influence or ""):
        asked = {"practice": options.practice, "events_prevented": options.treatment_effect}
        withheld = {name: reason for name, given in asked.items() if given}
    if not recalibrated:
        withheld["recalibrated"] = "no recalibration can be fitted reliably to these predictions"
    return withheld


def _bands(views: Views, pooled: dict[str, Estimates], table: Table, risk: Floats) -> list[Band]:
    actions = views.setting.options.actions
    counts = outcomes_lacking(table, views.setting.cohort, risk, views.edges).tolist()
    return [
        Band(
            action=actions[index] if actions else None,
            lower=lower,
            upper=upper,
            measures=_measures(pooled[f"band {index}"]),
            rows=counts[index][0],
            without_outcome=counts[index][1],
        )
        for index, (lower, upper) in enumerate(pairwise([0, *views.edges, 1]))
    ]


def _subgroups(views: Views, pooled: dict[str, Estimates]) -> list[Subgroup]:
    figures = Figures(views.setting.options, np.array([views.threshold]))
    return [
        Subgroup(column=grouping.column, level=level, rows=rows, point=point)
        for index, grouping in enumerate(views.setting.groupings)
        for level, rows, point in zip(
            grouping.levels,
            np.bincount(grouping.group).tolist(),
            figures.points(pooled[f"subgroups {index}"]),
            strict=True,
        )
    ]


def _cautions(setting: Setting) -> list[str]:
    found, flow = [], setting.cohort.flow
    for name, cohort in setting.named.items():
        found += [] if name in setting.fitted_here else proviso(cohort.model)
    if reason := INFLUENCES.get(setting.options.influence or ""):
        found.append(f"In this cohort {reason}, so the events caught and missed may be too few.")
    lacking = sum(count.rows for count in flow.excluded if count.reason in NO_OUTCOME)
    if (share := lacking / (lacking + flow.analysed)) > MANY_WITHOUT_OUTCOME:
        found.append(
            f"{percent(share)} of the patients have no outcome and are left out. If they differ "
            "from the rest (see the risk bands), so will the true figures."
        )
    return found
