"""The evidence as a table, with one row for each validation."""

import io
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from calibrant.analyses.pooling.studies import Study
from calibrant.cohorts import write_csv
from calibrant.reports.pooling import omissions
from evidence.pools import Filters, Validated, pooled

ABOUT = (
    *("population", "setting", "country", "years", "design", "weighted", "kind", "horizon"),
    *("independent", "risk_of_bias", "cohort", "apart", "source", "doi", "url"),
    *("n", "events", "prevalence"),
)
STEMS = {"c_statistic": "c", "oe_ratio": "oe", "calibration_slope": "slope"}
ENDS = {"estimate": "", "lower": "_lower", "upper": "_upper", "se": "_se"}
COLUMNS = [
    "model",
    "study",
    *ABOUT,
    *(s + e for s in STEMS.values() for e in ENDS.values()),
    "note",
]


def studies_csv(models: Iterable[Validated], filters: Filters) -> bytes:
    """`calibrant pool` reads one model's rows back, and gives the site's figures."""
    rows = []
    for model in models:
        result = pooled(model.name, model.studies, filters)
        for study, note in zip(result.studies, omissions(result), strict=True):
            rows.append([model.id, *_cells(study), note])
    texts = {
        name: [None if row[i] is None else str(row[i]) for row in rows]
        for i, name in enumerate(COLUMNS)
    }
    file = io.BytesIO()
    write_csv(
        pa.table({name: pa.array(cells, pa.large_string()) for name, cells in texts.items()}), file
    )
    return file.getvalue()


def _cells(study: Study) -> list[Any]:
    figures = [getattr(study.measures.get(name), part, None) for name in STEMS for part in ENDS]
    return [study.label, *(getattr(study, name) for name in ABOUT), *figures]
