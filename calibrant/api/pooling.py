"""Pool validations, and write the bundles that they are shared in."""

from pathlib import Path
from typing import Any

from calibrant import cohorts
from calibrant.analyses.disclosure import Bundle, disclose, load_bundle
from calibrant.analyses.pooling import checks, imported, run
from calibrant.analyses.pooling.options import PoolingOptions
from calibrant.analyses.pooling.result import PoolingResult
from calibrant.analyses.pooling.studies import Study
from calibrant.analyses.results import Analysed
from calibrant.api.settings import sort_settings
from calibrant.cohorts.mapping import Mapping, ReadOptions
from calibrant.errors import InputError


def bundle(result: Analysed) -> Bundle:
    """What may be published of a result. `.dumps()` is the text of its file."""
    return disclose(result)


def pool(*sources: Any, **settings: Any) -> PoolingResult:
    """Pool the validations of one model by random-effects meta-analysis.

    A source is a bundle or its file, or a table of figures from papers, as a file or a data frame.
    The settings are those of `PoolingOptions` and, for tables, `ReadOptions`.
    """
    given = sort_settings(PoolingOptions, settings)
    if given.mapping != Mapping():
        raise InputError(
            "Studies are not mapped. Name the table's columns as the manual lists them."
        )
    sources = tuple(one for s in sources for one in (s if isinstance(s, list | tuple) else [s]))
    bundles, studies, cautions = list[Bundle](), list[Study](), list[str]()
    for number, source in enumerate(sources, 1):
        path = Path(source) if isinstance(source, str | Path) else None
        if isinstance(source, Bundle) or (path and _is_json(path)):
            bundles.append(load_bundle(path) if path else source)
            studies.append(
                imported.of_bundle(bundles[-1], path.stem if path else f"Study {number}")
            )
        else:
            rows, notes = _table(source, path, given.reading)
            studies, cautions = studies + rows, cautions + notes
    if not studies:
        raise InputError("There is nothing to pool. Give bundles, or a table of studies.")
    if len(bundles) == len(sources) and given.reading != ReadOptions():
        raise InputError("Settings for reading a table do not apply to bundles. Leave them out.")
    cautions += checks.cautions(studies)
    result = run.pool(
        studies, given.options, model=imported.shared_model(bundles), cautions=cautions
    )
    return result.model_copy(update={"reading": given.reading})


def _is_json(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    except OSError:
        start = b""
    return start.startswith(b"{") or path.suffix.lower() == ".json"


def _table(source: Any, path: Path | None, reading: ReadOptions) -> tuple[list[Study], list[str]]:
    try:
        return imported.of_table(cohorts.read_cohort(source, reading))
    except InputError as error:
        raise InputError(f"{path.name}: {error}" if path else str(error)) from None
