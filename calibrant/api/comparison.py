"""Compare models on the same patients."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from calibrant.analyses.comparison import run
from calibrant.analyses.comparison.field import gather
from calibrant.analyses.comparison.options import ComparisonOptions
from calibrant.analyses.comparison.result import ComparisonResult
from calibrant.api.settings import sort_settings
from calibrant.api.validation import ModelSource
from calibrant.equations import Model, load_model
from calibrant.progress import Progress, silent, within
from calibrant.reports.progress import shows_progress


@shows_progress
def compare(
    cohort: Any,
    models: Iterable[ModelSource] | ModelSource = (),
    *,
    progress: Progress = silent,
    **settings: Any,
) -> ComparisonResult:
    """Find out which model is best for the patients in a data frame or a file.

    With fewer than two `models`, the catalog supplies those of the same outcome that can run. The
    settings are the fields of `Mapping`, `ReadOptions` and `ComparisonOptions`. A setting for a
    predictor holds for every model that has it; one written `MODEL.PREDICTOR`, for that model.
    """
    given = sort_settings(ComparisonOptions, settings)
    named = [models] if isinstance(models, str | Path | Model) else models
    loaded, table = [load_model(model) for model in named], given.read(cohort, progress)
    field = gather(loaded, table, given.mapping, given.options.predicts, within(progress, 0.2, 0.3))
    return run.compare(field, given.options, within(progress, 0.3, 1))
