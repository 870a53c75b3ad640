"""Project what a model would change, and measure what it did change."""

from typing import TYPE_CHECKING, Any

from calibrant.analyses.impact.options import ImpactOptions
from calibrant.analyses.impact_study.options import Design, ImpactStudyOptions
from calibrant.api.settings import sort_settings
from calibrant.api.validation import ModelSource
from calibrant.equations import load_model
from calibrant.equations.files import catalog_ids
from calibrant.errors import InputError
from calibrant.progress import Progress, silent, within
from calibrant.reports.progress import shows_progress

if TYPE_CHECKING:
    from calibrant.analyses.impact.result import ImpactResult
    from calibrant.analyses.impact_study.result import ImpactStudyResult


@shows_progress
def impact(
    model: ModelSource,
    cohort: Any,
    *,
    threshold: float | str | None = None,
    versus: ModelSource | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> "ImpactResult":
    """Project what acting on a model's advice would change for the patients in a cohort.

    The settings are the fields of `Mapping` (`outcome` is needed), `ReadOptions` and
    `ImpactOptions`. Give one `threshold`, or `thresholds` and `actions` for risk bands.
    """
    from calibrant.analyses.impact.run import project

    settings = _renamed(settings, "threshold", threshold, "thresholds")
    other = None if versus is None else load_model(versus)
    named = versus if isinstance(versus, str) else other and other.id
    given = sort_settings(ImpactOptions, settings | {"versus": named})
    loaded, table = load_model(model), given.read(cohort, progress)
    return project(loaded, table, given.mapping, given.options, within(progress, 0.2, 1), other)


@shows_progress
def impact_study(
    data: Any,
    *,
    model: ModelSource | None = None,
    design: Design | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> "ImpactStudyResult":
    """Estimate what using a model changed, from a data frame or file of patients or counts.

    The settings are `outcome`, and the fields of `ImpactStudyOptions` and `ReadOptions`. `model`
    only records which model was in use, and may be just a name.
    """
    from calibrant.analyses.impact_study.run import analyse

    known = not isinstance(model, str) or model in catalog_ids() or model.endswith(".yaml")
    loaded = load_model(model) if model and known else None
    settings = _renamed(settings, "design", design, "study_design")
    given = sort_settings(ImpactStudyOptions, settings | {"model": loaded.id if loaded else model})
    table = given.read(data, progress)
    return analyse(loaded, table, given.mapping, given.options, within(progress, 0.2, 1))


def _renamed(settings: dict[str, Any], short: str, value: Any, field: str) -> dict[str, Any]:
    if value is not None and settings.get(field) is not None:
        raise InputError(f"Give either '{short}' or '{field}', not both.")
    return settings if value is None else settings | {field: value}
