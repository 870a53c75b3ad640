"""The commands for what a model would change, and what it did change."""

from pathlib import Path
from typing import Annotated, Any

import typer

import calibrant
from calibrant.analyses.impact.options import ImpactOptions
from calibrant.analyses.impact_study.options import MAPPING_SETTINGS, ImpactStudyOptions
from calibrant.cli.output import BundleOption, JsonOption, Output, ReportOption, SummaryOption
from calibrant.cli.parameters import CohortArgument, ModelArgument, with_settings
from calibrant.cohorts.mapping import Mapping, ReadOptions


@with_settings(ImpactOptions, Mapping, ReadOptions)
def impact(
    model: ModelArgument,
    cohort: CohortArgument,
    as_json: JsonOption = False,
    report: ReportOption = None,
    summary: SummaryOption = None,
    **settings: Any,
) -> None:
    """Project what acting on a model's advice would change for a cohort's patients."""
    Output(as_json, report, summary).deliver(calibrant.impact, model, cohort, **settings)


@with_settings(
    ImpactStudyOptions,
    Mapping,
    ReadOptions,
    without=set(Mapping.model_fields) - {*MAPPING_SETTINGS},
)
def impact_study(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A file of the study's patients, or of counts.")
    ],
    as_json: JsonOption = False,
    report: ReportOption = None,
    summary: SummaryOption = None,
    bundle: BundleOption = None,
    **settings: Any,
) -> None:
    """Estimate what using a model changed, from a trial or a before-and-after study."""
    output = Output(as_json, report, summary, bundle=bundle)
    output.deliver(calibrant.impact_study, data, **settings)
