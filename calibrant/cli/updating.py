"""The commands that change a model."""

from typing import Any

import calibrant
from calibrant.analyses.adjustment.options import AdjustmentOptions
from calibrant.analyses.extension.options import ExtensionOptions
from calibrant.analyses.update.options import UpdateOptions
from calibrant.cli.output import BundleOption, JsonOption, Output, ReportOption, SaveOption
from calibrant.cli.parameters import CohortArgument, ModelArgument, with_settings
from calibrant.cohorts.mapping import Mapping, ReadOptions


@with_settings(UpdateOptions, Mapping, ReadOptions)
def update(
    model: ModelArgument,
    cohort: CohortArgument,
    save: SaveOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    bundle: BundleOption = None,
    **settings: Any,
) -> None:
    """Find the smallest change that makes a model fit your patients."""
    output = Output(as_json, report, save=save, bundle=bundle)
    output.deliver(calibrant.update, model, cohort, **settings)


@with_settings(ExtensionOptions, Mapping, ReadOptions)
def extend(
    model: ModelArgument,
    cohort: CohortArgument,
    save: SaveOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    bundle: BundleOption = None,
    **settings: Any,
) -> None:
    """Test whether new predictors add to a model."""
    output = Output(as_json, report, save=save, bundle=bundle)
    output.deliver(calibrant.extend, model, cohort, **settings)


@with_settings(AdjustmentOptions)
def adjust(
    model: ModelArgument,
    save: SaveOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    **settings: Any,
) -> None:
    """Correct a model approximately from your prevalence, without patient rows."""
    Output(as_json, report, save=save).deliver(calibrant.adjust, model, **settings)
