"""List, apply and validate models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from calibrant import analyses, cohorts
from calibrant.analyses.options import PredictionOptions, ValidationOptions
from calibrant.api.settings import sort_settings
from calibrant.equations import Model, catalog, load_model
from calibrant.progress import Progress, silent, within
from calibrant.reports.progress import shows_progress

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from calibrant.reports.models.summary import Catalog

ModelSource = str | Path | Model
"""A catalog id, a model file, `column:NAME`, `score:NAME` or a loaded model."""
ADDED = ("linear_predictor", "prediction", "reason", "note")


def models() -> "Catalog":
    """The catalog: a list of models, with `to_frame()`."""
    from calibrant.reports.models.summary import Catalog

    return Catalog(catalog())


def predict(model: ModelSource, cohort: Any, **settings: Any) -> "pd.DataFrame":
    """The cohort with `linear_predictor`, `prediction`, the `reason` for an empty one, and a `note`.

    `cohort` is a data frame or a file. The settings are those of `Mapping` and `ReadOptions`.
    Nothing is imputed.
    """
    frame = predicted_rows(model, cohort, **settings).to_pandas()
    if not isinstance(cohort, type(frame)) or len(cohort) != len(frame):
        return frame
    return cohort.assign(**{name: frame[name].to_numpy() for name in ADDED})


def predicted_rows(model: ModelSource, cohort: Any, **settings: Any) -> "pa.Table":
    given = sort_settings(PredictionOptions, settings)
    loaded, table = load_model(model), given.read(cohort)
    return cohorts.predict_rows(loaded, table, given.mapping, horizon=given.options.horizon)


@shows_progress
def validate(
    model: ModelSource, cohort: Any, *, progress: Progress = silent, **settings: Any
) -> "analyses.ValidationResult":
    """Find out whether a model works for the patients in a data frame or a file.

    The settings are the fields of `Mapping` (`outcome` is needed), `ReadOptions` and
    `ValidationOptions`, and `mapping` for a saved mapping. Bad input raises `InputError`.
    """
    given = sort_settings(ValidationOptions, settings)
    prepared = cohorts.prepare(
        load_model(model),
        given.read(cohort, progress),
        given.mapping,
    )
    return analyses.validate(prepared, given.options, within(progress, 0.3, 1))
