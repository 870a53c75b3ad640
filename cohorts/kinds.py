from typing import Any

from django.urls import reverse

from cohorts import analysis_kinds
from cohorts.actions import analyses, cohorts, reading, retention, strays
from cohorts.analysis_kinds import NextStep
from cohorts.models import Analysis
from jobs import kinds
from jobs.kinds import JobKind


def run_again(analysis: Analysis, result: Any) -> list[NextStep]:
    elsewhere = NextStep(
        "Use another cohort",
        "Repeat this on next year's export or another clinic's, with the same mapping.",
        analysis.start_url(analysis.definition.start, same_cohort=False),
    )
    if not analysis.cohort.ready:
        return [elsewhere]
    change = "Set your own thresholds, look at part of the cohort, or correct a column."
    other = "See which other models this cohort has the columns for."
    return [
        NextStep("Change the settings", change, analysis.again_url),
        NextStep("Try another model", other, reverse("cohorts:detail", args=[analysis.cohort.pk])),
        elsewhere,
    ]


for name, run in ((cohorts.READ, reading.read), (cohorts.KEEP, reading.keep)):
    kinds.register(JobKind(name, run, reading.refuse, "cohorts:detail", reading.lock_by_id))
kinds.register(JobKind(analyses.ANALYSE, analyses.analyse, analyses.refuse, "results:detail"))
kinds.upkeep += [strays.hourly, cohorts.upkeep, retention.enforce]
kinds.preloads += [
    "calibrant.analyses.loading",
    "calibrant.cohorts.files.workbooks",
    "calibrant.cohorts.identifiers",
    "calibrant.cohorts.preparing",
    "calibrant.cohorts.reading",
    "cohorts.contents",
    "pyarrow.parquet",
]
analysis_kinds.next_steps.append(run_again)
