"""Change a model so that it fits local patients."""

from typing import Any

from calibrant.analyses.adjustment.options import AdjustmentOptions
from calibrant.analyses.adjustment.result import AdjustmentResult
from calibrant.analyses.adjustment.run import adjust as run_adjustment
from calibrant.analyses.extension.candidates import prepare_extension
from calibrant.analyses.extension.options import ExtensionOptions
from calibrant.analyses.extension.result import ExtensionResult
from calibrant.analyses.extension.run import extend as run_extension
from calibrant.analyses.update.options import UpdateOptions
from calibrant.analyses.update.planning import prepare_update
from calibrant.analyses.update.result import UpdateResult
from calibrant.analyses.update.run import update as run_update
from calibrant.api.settings import sort_settings
from calibrant.api.validation import ModelSource
from calibrant.equations import Model, load_model
from calibrant.progress import Progress, silent, within
from calibrant.reports.progress import shows_progress


@shows_progress
def update(
    model: ModelSource, cohort: Any, *, progress: Progress = silent, **settings: Any
) -> UpdateResult:
    """Recalibrate, revise, refit or stack a model. `result.save(path)` writes the new one.

    The settings are those of `Mapping`, `ReadOptions` and `UpdateOptions`.
    """
    others = settings.pop("stack_with", None) or []
    others = others if isinstance(others, list | tuple) else [others]
    names = [other.id if isinstance(other, Model) else str(other) for other in others]
    given = sort_settings(UpdateOptions, settings | {"stack_with": names})
    models = [load_model(each) for each in (model, *others)]
    prepared = prepare_update(models, given.read(cohort, progress), given.mapping, given.options)
    return run_update(prepared, given.options, within(progress, 0.2, 1), models)


@shows_progress
def extend(
    model: ModelSource, cohort: Any, *, progress: Progress = silent, **settings: Any
) -> ExtensionResult:
    """Test the columns in `add` as new predictors. `result.save(path)` writes the extended model.

    The settings are those of `Mapping`, `ReadOptions` and `ExtensionOptions`.
    """
    given = sort_settings(ExtensionOptions, settings)
    prepared = prepare_extension(
        load_model(model), given.read(cohort, progress), given.mapping, given.options
    )
    return run_extension(prepared, given.options, within(progress, 0.2, 1))


def adjust(model: ModelSource, **settings: Any) -> AdjustmentResult:
    """Correct the intercept approximately, from a `prevalence` and perhaps predictor `means`."""
    return run_adjustment(load_model(model), AdjustmentOptions.checked(settings))
