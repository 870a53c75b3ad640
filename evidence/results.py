"""What a private result's page gains: its place among the others, and the way to share it."""

from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse

from calibrant.analyses.disclosure.release import RELEASES
from calibrant.analyses.pooling.result import PoolingResult
from calibrant.analyses.pooling.studies import POOLED, Study
from calibrant.reports import pooling
from calibrant.reports.structure import Text
from cohorts.analysis_kinds import NextStep
from cohorts.models import Analysis
from evidence.pools import Filters, pooled, studies_of
from evidence.presenters import rendered


def next_steps(analysis: Analysis, result: Any) -> list[NextStep]:
    public = analysis.version.is_published if analysis.version else not analysis.reference
    if result.analysis not in RELEASES or not public:
        return []
    text = (
        "Add this to the public evidence, without any patient's data. You will see exactly what "
        "would be published before anything is sent."
    )
    url = reverse("evidence:from_result", args=[analysis.pk])
    return [NextStep("Prepare a submission", text, url, "post")]


def own_place(request: HttpRequest, analysis: Analysis, result: Any) -> str:
    version = analysis.version
    if result.analysis != "validation" or not (version and version.is_published):
        return ""
    measures = {n: m for n, m in result.measures.items() if n in POOLED and m.estimate is not None}
    own = Study(label="Your cohort", source="computed", measures=measures)
    others = pooled(version.name, studies_of(version), Filters())
    charts = pooling.plots(others, own)
    if not charts:
        return ""
    # A fixed predictor or another horizon makes a different model, which the range is not for.
    places = [] if result.model.modified else _places(own, others, result.model.horizon)
    context = {"version": version, "body": rendered([*map(Text, places), *charts])}
    return render_to_string("evidence/own_place.html", context)


def _places(own: Study, others: PoolingResult, horizon: str | None) -> list[str]:
    sentences = []
    for pool in others.pools:
        if others.studies[pool.studies[0]].horizon != horizon:
            continue
        for name, measure in own.measures.items():
            summary = pool.measures[name].pooled
            if summary and summary.prediction and measure.estimate is not None:
                low, high = summary.prediction
                outside = "below" if measure.estimate < low else "above"
                place = "within" if low <= measure.estimate <= high else outside
                word = pooling.word(name).removeprefix("the ")
                sentences.append(
                    f"{pool.name}: your {word} of {measure.estimate:.2f} lies {place} "
                    f"the range expected of a new hospital, {low:.2f} to {high:.2f}."
                )
    return sentences
