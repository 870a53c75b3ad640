"""The command that builds a new model."""

from typing import Any

import calibrant
from calibrant.analyses.development.options import DevelopmentOptions
from calibrant.cli.output import (
    JsonOption,
    Output,
    ReportOption,
    SaveOption,
)
from calibrant.cli.parameters import CohortArgument, with_settings
from calibrant.cohorts.mapping import Mapping, ReadOptions


@with_settings(DevelopmentOptions, Mapping, ReadOptions)
def develop(
    cohort: CohortArgument,
    save: SaveOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    **settings: Any,
) -> None:
    """Build a new model on your patients, and validate it internally."""
    Output(as_json, report, save=save).deliver(calibrant.develop, cohort, **settings)
