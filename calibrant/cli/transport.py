"""The command that explains a model's performance."""

from pathlib import Path
from typing import Annotated, Any

import typer

import calibrant
from calibrant.analyses.transport.options import TransportOptions
from calibrant.cli.output import (
    JsonOption,
    Output,
    ReportOption,
)
from calibrant.cli.parameters import CohortArgument, ModelArgument, with_settings
from calibrant.cohorts.mapping import Mapping, ReadOptions


@with_settings(TransportOptions, Mapping, ReadOptions)
def explain(
    model: ModelArgument,
    cohort: CohortArgument,
    development: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The rows that the model was developed on."),
    ] = None,
    development_mapping: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Their mapping, if it is not the cohort's."),
    ] = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    **settings: Any,
) -> None:
    """Find out why a model performs as it does here, and for whom, where and when."""
    settings |= {"development": development, "development_mapping": development_mapping}
    Output(as_json, report).deliver(calibrant.explain, model, cohort, **settings)
