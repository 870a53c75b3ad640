"""Analyse a study of a model in use."""

from typing import Any

import numpy as np

from calibrant.analyses.impact_study import designs, series
from calibrant.analyses.impact_study.designs import ARMS, Layout
from calibrant.analyses.impact_study.options import Design, ImpactStudyOptions
from calibrant.analyses.impact_study.paired import paired
from calibrant.analyses.impact_study.reading import Study, read_study
from calibrant.analyses.impact_study.result import Arm, ImpactStudyResult
from calibrant.analyses.phrases import counted, percent
from calibrant.analyses.results import Measure, ModelRecord, TestResult
from calibrant.arrays import Flags
from calibrant.cohorts.errors import SettingError
from calibrant.cohorts.mapping import Mapping
from calibrant.cohorts.table import Table
from calibrant.equations import Model
from calibrant.errors import InputError
from calibrant.progress import Progress, silent
from calibrant.stats import trials
from calibrant.stats.outcomes import Estimates
from calibrant.stats.paired import p_values
from calibrant.stats.robust import OneCluster

FEW_DEGREES_OF_FREEDOM = 4
FEW_EVENTS = 10
MANY_EXCLUDED = 0.05


def analyse(
    model: Model | None,
    table: Table,
    mapping: Mapping,
    options: ImpactStudyOptions,
    progress: Progress = silent,
) -> ImpactStudyResult:
    """`model` is the one that was in use. It is recorded, and plays no part in the figures."""
    progress(0, "Reading the study")
    study = read_study(table, mapping, options)
    progress(0.5, "Estimating the effect")
    try:
        found = {"design": "paired"} | paired(study) if options.paired else _compare(study, options)
    except OneCluster:
        raise InputError(
            "The comparison rests on a single cluster, so the effect of the model cannot be told "
            "from whatever else happened there. It needs at least two clusters on each side."
        ) from None
    except trials.Confounded:
        raise SettingError(
            "The covariates (with any periods) determine the arm, so its effect cannot be told "
            "from theirs. Leave out the covariate that repeats the arm or the cluster.",
            "covariates",
        ) from None
    cluster, cautions = study.patients.cluster, found.pop("cautions", [])
    return ImpactStudyResult(
        **found,
        model=model and ModelRecord.of(model, Mapping()),
        n=round(study.patients.count.sum()),
        events=study.total(study.values["outcome"] == 1),
        clusters=None if cluster is None else int(cluster[-1]) + 1,
        adherence=_adherence(study),
        cautions=[*cautions, *_cautions(study, found)],
        cohort_digest=study.digest,
        reading=table.reading.chosen,
        mapping=mapping,
        options=options,
        flow=study.flow,
    )


def _compare(study: Study, options: ImpactStudyOptions) -> dict[str, Any]:
    layout, patients, event = Layout(study), study.patients, study.values["outcome"]
    design = designs.choose_design(layout, options)
    by_period = design != "before-after" and study.periods is not None
    factors = [*study.factors, *[layout.period] * by_period]
    designs.check_size(study, 2 + len(study.numbers) + sum(int(codes.max()) for codes in factors))
    full = trials.Comparison(event, layout.arm, patients, study.numbers, factors)
    adjusted = full.effects() if factors else {}
    if patients.cluster is None:
        crude = trials.crude(event, layout.arm, patients.count)
    else:
        crude = trials.Comparison(event, layout.arm, patients).effects()
    main, found = adjusted or crude, _particulars(design, layout)
    measures, tested, of = _measures(main), main["risk_difference"], "risk difference"
    if design == "before-after" and not found["descriptive"]:
        found["series"], measures, tested = series.segmented(layout)
        of = "change in level"
    elif tested.variance < 1e-20:
        raise InputError(
            "The clusters in each arm have identical results, so chance cannot be judged."
        )
    icc = full.linear.intra_cluster_correlation() if options.cluster else np.nan
    limited = patients.cluster is not None or "series" in found
    return found | {
        "measures": measures | {"number_needed": _number_needed(measures["risk_difference"])},
        "test": TestResult(p=float(p_values(tested)), method=f"Wald test of the {of}"),
        "df": tested.df if limited else None,
        "crude": _measures(crude),
        "adjusted": _measures(adjusted),
        "adjusted_for": ["period"] * by_period + study.adjusted_for,
        "icc": icc if np.isfinite(icc) else None,
        **{name: _arm(study, layout.arm == code) for code, name in enumerate(ARMS)},
    }


def _particulars(design: Design, layout: Layout) -> dict[str, Any]:
    found: dict[str, Any] = {"design": design, "periods": layout.labels, "descriptive": False}
    if design == "stepped-wedge":
        found["steps"] = layout.steps()
    if design == "before-after" and (reason := series.why_no_series(layout)):
        caution = (
            f"{reason}, so no allowance could be made for a trend or for chance swings over time. "
            "The difference is a description, and its interval is too narrow for an effect."
        )
        found |= {"descriptive": True, "cautions": [caution]}
    return found


def _measures(estimates: Estimates) -> dict[str, Measure]:
    """With very few clusters, the limits of a risk difference could pass what is possible."""
    measures = {name: Measure.of(estimate) for name, estimate in estimates.items()}
    one = measures.get("risk_difference")
    if one and one.lower is not None and one.upper is not None:
        limits = {"lower": max(one.lower, -1.0), "upper": min(one.upper, 1.0)}
        measures["risk_difference"] = one.model_copy(update=limits)
    return measures


def _number_needed(difference: Measure) -> Measure:
    """1/|risk difference|, with the reciprocals of its limits (Altman)."""
    if abs(difference.estimate or 0) < 1e-12:
        return Measure.absent("The arms do not differ.")
    number = 1 / abs(difference.estimate or 0)
    if not difference.excludes(0):
        return Measure(estimate=number, note="The interval includes no effect, so has no limit.")
    lower, upper = sorted(1 / abs(limit or 0) for limit in (difference.lower, difference.upper))
    return Measure(estimate=number, lower=lower, upper=upper)


def _arm(study: Study, rows: Flags) -> Arm:
    patients, event = study.patients.take(rows), study.values["outcome"]
    return Arm(
        n=study.total(rows),
        events=study.total(rows & (event == 1)),
        clusters=None if patients.cluster is None else len(np.unique(patients.cluster)),
        risk=Measure.of(patients.share(event[rows])),
    )


def _adherence(study: Study) -> dict[str, dict[str, Measure]]:
    """In the control arm, agreement with advice that was never shown is the yardstick."""
    values, everyone = study.values, np.ones(len(study.patients.count), bool)
    if "arm" in values:
        groups = {name: (values["arm"] == code, "action") for code, name in enumerate(ARMS)}
    else:
        groups = {name: (everyone, name) for name in ("before", "after")}
    found = {}
    for name, (rows, action) in groups.items():
        shares = {}
        if "advice" in values:
            advice = values["advice"]
            shares["followed"] = agreed = 1 - np.abs(advice - values[action])
            shares["acted_when_advised"] = np.where(advice == 1, agreed, np.nan)
            shares["withheld_when_advised"] = np.where(advice == 0, agreed, np.nan)
        elif "followed" in values and name != "before":
            shares["followed"] = values["followed"]
        if shares and not np.isnan(shares["followed"][rows]).all():
            some = study.patients.take(rows)
            found[name] = _measures({key: some.share(one[rows]) for key, one in shares.items()})
    return found


def _cautions(study: Study, found: dict[str, Any]) -> list[str]:
    cautions = []
    if (df := found["df"]) and df < FEW_DEGREES_OF_FREEDOM:
        cautions.append(
            f"So few clusters carry the comparison ({df:.1f} degrees of freedom) that the intervals "
            "are themselves unreliable."
        )
    arms = [found[name] for name in ARMS if name in found]
    if arms and (fewest := min(min(a.events, a.n - a.events) for a in arms)) < FEW_EVENTS:
        cautions.append(
            f"One arm has only {counted(fewest, 'patient')} with, or without, the outcome, so the "
            "intervals are rough."
        )
    lost = sum(count.rows for count in study.flow.excluded if count.reason.endswith("missing"))
    if (share := lost / (lost + study.flow.analysed)) > MANY_EXCLUDED:
        cautions.append(
            f"{percent(share)} of the rows were excluded for a missing value. If those patients "
            "differ between the arms, the comparison is biased."
        )
    return cautions
