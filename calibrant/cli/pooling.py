"""The command that pools validations."""

from pathlib import Path
from typing import Annotated, Any

import typer

import calibrant
from calibrant.analyses.pooling.options import PoolingOptions
from calibrant.cli.output import (
    JsonOption,
    Output,
    ReportOption,
)
from calibrant.cli.parameters import with_settings
from calibrant.cohorts.mapping import ReadOptions


@with_settings(PoolingOptions, ReadOptions)
def pool(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Bundles, or a table with columns such as study, n, observed, expected, c and c_se.",
        ),
    ],
    as_json: JsonOption = False,
    report: ReportOption = None,
    **settings: Any,
) -> None:
    """Pool validations of one model, and predict how it will do in the next hospital."""
    Output(as_json, report).deliver(calibrant.pool, *files, **settings)
