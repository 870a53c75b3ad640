"""Studies from the files that a user hands over: bundles, and tables of figures from papers."""

import hashlib
import json
from typing import TYPE_CHECKING

from calibrant.analyses.disclosure.bundle import Bundle
from calibrant.analyses.pooling.studies import Study
from calibrant.errors import InputError

if TYPE_CHECKING:
    from calibrant.cohorts import Table


def of_bundle(bundle: Bundle, label: str) -> Study:
    if bundle.analysis != "validation":
        raise InputError(f"'{label}' is not the bundle of a validation, so it cannot be pooled.")
    content = json.dumps(bundle.model_dump(mode="json"), sort_keys=True)
    return Study.of_bundle(bundle, label=label, source="imported", cohort=_same(content))


def of_table(table: "Table") -> tuple[list[Study], list[str]]:
    """With notes on what was left out."""
    from calibrant.analyses.pooling.tables import read_studies

    rows, notes = read_studies(table)
    for figures, about in rows:
        if figures.is_impact_study:
            raise InputError(f"'{about['label']}' is an impact study. Only validations are pooled.")
        about.setdefault("cohort", _same(about["label"] + figures.model_dump_json()))
    return [Study.of_paper(figures, **about) for figures, about in rows], notes


def shared_model(bundles: list[Bundle]) -> str | None:
    models = {bundle.model.digest: bundle.model for bundle in bundles if bundle.model}
    if len(models) > 1:
        names = [f"{m.id} version {m.version} (file {m.digest[:8]})" for m in models.values()]
        raise InputError(
            f"The bundles are of different models: {' and '.join(names[:2])}. Pool each apart."
        )
    return next((model.name for model in models.values()), None)


def _same(content: str) -> str:
    """A cohort's name that only a copy of the same study shares."""
    return hashlib.sha256(content.encode()).hexdigest()[:12]
