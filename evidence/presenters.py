"""What pages show of records and of pooled evidence."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest
from django.utils.safestring import SafeString, mark_safe

from calibrant.analyses.pooling.result import PoolingResult
from calibrant.analyses.pooling.studies import Study
from calibrant.equations import fold, populations
from calibrant.reports import bundle as bundle_report
from calibrant.reports import html, pooling
from calibrant.reports.formatting import count, percentage, with_interval
from calibrant.reports.structure import Block, Report, Section, Text
from evidence.models import DOMAINS, Submission
from evidence.pools import Filters

SOURCES = {
    "computed": "Computed here",
    "imported": "Imported",
    "typed": "Typed in",
    "catalog": "From the catalog",
}


def rendered(blocks: Sequence[Block]) -> SafeString:
    return mark_safe(html.fragment(Report("", "", [Section("", blocks)])))


def filter_choices(studies: Sequence[Study], filters: Filters, *names: str) -> list[dict[str, Any]]:
    """Each filter's values among these studies, and the one in force."""
    selects = []
    for name in names:
        chosen = getattr(filters, name)
        values = {fold(v): v for v in (chosen, *(getattr(s, name) for s in studies)) if v}
        options = [
            (value, population_name(value) if name == "population" else value, key == fold(chosen))
            for key, value in sorted(values.items())
        ]
        selects.append({"name": name, "options": options})
    return selects


def population_name(key: str) -> str:
    return populations()[key].name if key in populations() else key


def c_range(studies: Sequence[Study]) -> tuple[float, float] | None:
    measures = [study.measures.get("c_statistic") for study in studies if not study.left_out()]
    found = [one.estimate for one in measures if one and one.estimate is not None]
    return (min(found), max(found)) if found else None


def synthesis(result: PoolingResult) -> SafeString:
    pooled = [pool for pool in result.pools if any(s.pooled for s in pool.measures.values())]
    blocks: list[Block] = [Text(pooling.summary(result, pool)) for pool in pooled]
    if result.studies and not pooled:
        blocks.append(Text("No population has two studies that can be pooled yet.", "note"))
    return rendered([*blocks, *pooling.pooled_table(result), *pooling.plots(result)])


def study_rows(result: PoolingResult) -> list[dict[str, Any]]:
    return [
        {
            "study": study,
            "cells": _cells(study),
            "about": " · ".join(filter(None, _about(study))),
            "left_out": left_out,
        }
        for study, left_out in zip(result.studies, pooling.omissions(result), strict=True)
    ]


def _cells(study: Study) -> list[tuple[str, str, str]]:
    """Each column's heading, its figure and any interval."""
    texts = [cell.removesuffix(")").partition(" (") for cell in pooling.study_cells(study)]
    headings = ("Patients", "Events", "C", "O/E", "Slope")
    return [(name, text[0], text[2]) for name, text in zip(headings, texts, strict=True)]


def _about(study: Study) -> list[str]:
    independence = {True: "independent", False: "by the model's developers", None: ""}
    return [
        population_name(study.population),
        study.country,
        study.years,
        "case-control" * (study.design == "case-control"),
        independence[study.independent],
        SOURCES[study.source].lower(),
        f"{study.risk_of_bias} risk of bias" if study.risk_of_bias else "",
    ]


def effects(record: Submission) -> str:
    measures, bundle = record.study.measures, record.bundle
    found = [
        f"{entry.label} {with_interval(measures[name], entry.show)}"
        for name, entry in bundle_report.EFFECTS.items()
        if name in measures
    ]
    return "; ".join(found + ["descriptive only"] * bool(bundle and bundle.descriptive))


def public_view(submission: Submission) -> dict[str, Any]:
    """All that a record shows. The submitter confirms this same view."""
    bundle = submission.bundle
    measures = [bundle_report.measure_table(submission.study.measures)]
    ratings = [
        (Submission.field(domain).verbose_name, getattr(submission, domain)) for domain in DOMAINS
    ]
    return {
        "facts": [(name, value) for name, value in _facts(submission).items() if value],
        "figures": rendered(bundle_report.blocks(bundle) if bundle else measures),
        "ratings": ratings if submission.risk_of_bias else [],
    }


def _facts(s: Any) -> dict[str, str]:
    study, bundle, paper = s.study, s.bundle, s.figures
    about = "about " if bundle else ""
    expected = paper and paper.expected
    handling = {"weighted": "weighted", "imputed": "missing predictors imputed"}
    return {
        "Submitted by": s.organisation.name,
        "Figures": s.get_source_display() + (f" (Calibrant {bundle.software})" if bundle else ""),
        "Population": s.get_population_display(),
        "Setting": s.setting,
        "Country": s.country,
        "Years": s.years,
        "Design": s.get_design_display(),
        "Comparison": bundle.comparison if bundle else "",
        "Kind of validation": s.get_validation_kind_display(),
        "By the model's developers": {True: "Yes", False: "No", None: ""}[s.developers],
        "Patients": about + count(study.n) if study.n else "",
        "Events": "" if study.events is None else about + count(study.events),
        "Expected events": f"{expected:,.10g}" if expected else "",
        "Observed risk": percentage(study.prevalence) if study.prevalence else "",
        "Horizon": study.horizon,
        "Analysis": ", ".join(w for key, w in handling.items() if getattr(bundle, key, False)),
        "Fixed for everyone": ", ".join(bundle.fixed) if bundle else "",
        "Outcome definition": s.outcome_definition,
        "Departures from the coding": s.departures or "None stated",
        "Named cohort": s.cohort,
        "Shares patients with": s.overlaps,
        "Not pooled": (study.left_out() or "").capitalize(),
        "What this version corrects": s.changes,
    }


def citation(request: HttpRequest, record: Submission) -> str:
    model = f"{record.version.name}, version {record.version.version}" if record.version else ""
    subject = record.get_subject_display()  # type: ignore[attr-defined]
    return (
        f"{record.organisation}. {subject} of {model}: {record.label}. Calibrant record "
        f"{record.code}, version {record.number}; {record.published_at:%Y}. "
        f"{request.build_absolute_uri(record.record_url)}"
    ).replace("Updated model of", "Update of", 1)
