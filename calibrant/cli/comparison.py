"""The command that compares models."""

from typing import Annotated, Any

import typer

import calibrant
from calibrant.analyses.comparison.options import ComparisonOptions
from calibrant.cli.output import (
    JsonOption,
    Output,
    ReportOption,
)
from calibrant.cli.parameters import CohortArgument, with_settings
from calibrant.cohorts.mapping import Mapping, ReadOptions

ModelsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="A catalog id, a model file, column:NAME or score:NAME. With fewer than two, the "
        "catalog supplies every model of the same outcome that can run.",
    ),
]


@with_settings(ComparisonOptions, Mapping, ReadOptions)
def compare(
    cohort: CohortArgument,
    models: ModelsOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    **settings: Any,
) -> None:
    """Find out which of several models is best for the same patients."""
    Output(as_json, report).deliver(calibrant.compare, cohort, models or [], **settings)
