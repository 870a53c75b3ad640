"""Explain a model's performance in a cohort."""

from pathlib import Path
from typing import Any

from calibrant import cohorts
from calibrant.analyses.transport import run
from calibrant.analyses.transport.options import TransportOptions
from calibrant.analyses.transport.result import TransportResult
from calibrant.api.settings import sort_settings
from calibrant.api.validation import ModelSource
from calibrant.cohorts.mapping import Mapping
from calibrant.equations import load_model
from calibrant.errors import InputError
from calibrant.progress import Progress, silent, within
from calibrant.reports.progress import shows_progress


@shows_progress
def explain(
    model: ModelSource,
    cohort: Any,
    *,
    development: Any = None,
    development_mapping: Mapping | str | Path | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> TransportResult:
    """Find out why a model performs as it does here, and for whom, where and when.

    `development` is a data frame or file of the rows that the model was developed on. They are read
    with the cohort's mapping, less its filter, unless they have their own. The settings are the
    fields of `Mapping`, `ReadOptions` and `TransportOptions`.
    """
    given = sort_settings(TransportOptions, settings)
    loaded, table, options = load_model(model), given.read(cohort, progress), given.options
    prepared, rows = cohorts.prepare(loaded, table, given.mapping, options.columns), None
    if development is not None or options.development_filter:
        mapping = given.mapping.replace(filter=None)
        if development_mapping is not None:
            mapping = sort_settings(TransportOptions, {"mapping": development_mapping}).mapping
        mapping = mapping.replace(filter=options.development_filter or mapping.filter)
        theirs = table if development is None else cohorts.read_cohort(development)
        rows = run.development_rows(prepared, theirs, mapping, same_table=development is None)
    elif development_mapping is not None:
        raise InputError("A mapping for the development rows needs those rows. Give them too.")
    own_file = development is not None
    return run.explain(prepared, options, within(progress, 0.3, 1), rows, own_file=own_file)
