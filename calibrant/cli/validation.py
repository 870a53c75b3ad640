"""The commands that apply and judge a model."""

import sys
from typing import Any

import typer

import calibrant
from calibrant.analyses.options import PredictionOptions, ValidationOptions
from calibrant.cli.output import (
    BundleOption,
    JsonOption,
    Output,
    ReportOption,
    SaveMappingOption,
)
from calibrant.cli.parameters import CohortArgument, ModelArgument, with_settings
from calibrant.cohorts.mapping import Mapping, ReadOptions

ANALYSIS_ONLY = (
    "outcome",
    "event",
    "time",
    "start",
    "competing",
    "censored",
    "patient",
    "design",
    "weight",
    "prevalence",
    "missing",
    "auxiliary",
    "follow_up",
)


@with_settings(PredictionOptions, Mapping, ReadOptions, without=ANALYSIS_ONLY)
def predict(model: ModelArgument, cohort: CohortArgument, **settings: Any) -> None:
    """Print the cohort as CSV with each patient's prediction. Nothing is imputed."""
    from calibrant.api.validation import predicted_rows
    from calibrant.cohorts import write_csv

    write_csv(predicted_rows(model, cohort, **settings), sys.stdout.buffer)
    if settings.get("fixed"):
        typer.echo(
            f"These are a modified model's predictions: --set fixed {', '.join(settings['fixed'])}.",
            err=True,
        )


@with_settings(ValidationOptions, Mapping, ReadOptions)
def validate(
    model: ModelArgument,
    cohort: CohortArgument,
    as_json: JsonOption = False,
    report: ReportOption = None,
    save_mapping: SaveMappingOption = None,
    bundle: BundleOption = None,
    **settings: Any,
) -> None:
    """Find out whether a model works for the patients in a cohort."""
    output = Output(as_json, report, save_mapping=save_mapping, bundle=bundle)
    output.deliver(calibrant.validate, model, cohort, **settings)
