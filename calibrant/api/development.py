"""Develop a new model on local patients."""

from typing import Any

from calibrant.analyses.development import run
from calibrant.analyses.development.options import DevelopmentOptions
from calibrant.analyses.development.preparing import prepare_development
from calibrant.analyses.development.result import DevelopmentResult
from calibrant.api.settings import sort_settings
from calibrant.equations import Model, load_model
from calibrant.progress import Progress, silent, within
from calibrant.reports.progress import shows_progress


@shows_progress
def develop(cohort: Any, *, progress: Progress = silent, **settings: Any) -> DevelopmentResult:
    """Build a logistic, linear or Cox model. `result.save(path)` writes its file.

    The settings are those of `Mapping`, `ReadOptions` and `DevelopmentOptions`.
    """
    rivals = settings.pop("against", None) or []
    rivals = rivals if isinstance(rivals, list | tuple) else [rivals]
    names = [rival.id if isinstance(rival, Model) else str(rival) for rival in rivals]
    given = sort_settings(DevelopmentOptions, settings | {"against": names})
    models = [load_model(rival) for rival in rivals]
    study = prepare_development(given.read(cohort, progress), given.mapping, given.options, models)
    return run.develop(study, within(progress, 0.2, 1))
