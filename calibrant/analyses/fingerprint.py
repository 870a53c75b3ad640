"""Recognise the patients that a model was fitted on."""

from collections.abc import Mapping

import numpy as np

from calibrant.analyses import sketch
from calibrant.arrays import Flags, Floats
from calibrant.cohorts.canonical import canonical_order
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.equations import Model

HERE = "fitted on these patients, or on many of them"


def fingerprint(
    cohort: PreparedCohort, inputs: Mapping[str, Floats], fitted: Flags
) -> dict[str, str]:
    """What the file of a model with these inputs, made from the `fitted` rows, keeps of them.

    The noise is seeded by every value of the cohort: equal cohorts give equal files, and any two
    that differ have unrelated noise, which subtraction cannot remove.
    """
    everything = {**inputs, **cohort.outcomes, " fitted": fitted.astype(float)}
    secret = int(canonical_order(everything, [], cohort.patient)[2], 16)
    own = {name: values[fitted] for name, values in inputs.items()}
    patient = None if cohort.patient is None else cohort.patient[fitted]
    return {"digest": _digest(cohort, inputs), "sketch": sketch.sketch(own, patient, secret)}


def fitted_on(cohort: PreparedCohort) -> bool:
    """Whether the model's file shows that it was fitted on these very rows, or on many of them."""
    fitted = cohort.model.update.cohort if cohort.model.update else None
    if fitted is None:
        return False
    if fitted.sketch and fitted.n:
        z = sketch.evidence(fitted.sketch, fitted.n, cohort.values, cohort.patient)
        if z > sketch.CRITICAL:
            return True
    return bool(fitted.digest) and fitted.digest == _digest(cohort, cohort.values)


def is_private(model: Model) -> bool:
    """Whether the file came straight from a fit. One typed from a paper is already public."""
    fitted = model.update.cohort if model.update else None
    return fitted is not None and (
        bool(fitted.digest or fitted.sketch) or fitted.smallest_group is not None
    )


def proviso(model: Model) -> list[str]:
    """The caution for a model that was fitted on patient rows, where `fitted_on` finds none of them."""
    fitted = model.update.cohort if model.update else None
    if fitted is None:
        return []
    source = f"the cohort “{fitted.name}”" if fitted.name else "a local cohort"
    return [
        f"“{model.name}” was fitted on {source}. Its figures here hold only if none of these "
        "patients was in that cohort: any who were will flatter it. Calibrant cannot rule that "
        "out, so check it yourself."
    ]


def inherited(cohort: PreparedCohort) -> list[str]:
    """The caution for a model that an analysis builds on, or sets against one that it fits."""
    if not fitted_on(cohort):
        return proviso(cohort.model)
    return [
        f"“{cohort.model.name}” was itself {HERE}. The correction for optimism does not cover that "
        "fit, so every figure that draws on it is flattered. Use other patients, or a model that "
        "was made without these."
    ]


def _digest(cohort: PreparedCohort, inputs: Mapping[str, Floats]) -> str:
    """One hash of the outcomes and a model's inputs in all the complete rows.

    Unlike the cohort's digest it is the same whether incomplete rows are imputed or dropped, and
    whatever other columns an analysis reads.
    """
    columns = {**inputs, **cohort.outcomes}
    complete = ~np.logical_or.reduce([np.isnan(values) for values in columns.values()])
    *_, digest = canonical_order({name: own[complete] for name, own in columns.items()}, [], None)
    return digest
