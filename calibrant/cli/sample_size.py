"""The command that plans a study."""

from typing import Annotated, Any

import typer

import calibrant
from calibrant.analyses.sample_size.options import SampleSizeOptions
from calibrant.cli.output import (
    JsonOption,
    Output,
    ReportOption,
)
from calibrant.cli.parameters import with_settings


@with_settings(SampleSizeOptions, without=["purpose"])
def sample_size(
    purpose: Annotated[str, typer.Argument(metavar="PURPOSE", help="validation or development.")],
    as_json: JsonOption = False,
    report: ReportOption = None,
    **settings: Any,
) -> None:
    """Work out how many patients it takes to validate or develop a model."""
    Output(as_json, report).deliver(calibrant.sample_size, purpose, **settings)
