"""A cohort as columns to refit on, split into the rows for fitting and any that are held out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calibrant.analyses.cautions import cautions
from calibrant.analyses.fingerprint import inherited
from calibrant.analyses.inputs import check_risks, outcome_of, predictions_of
from calibrant.analyses.refitting.options import RefittingOptions
from calibrant.arrays import Flags, Floats
from calibrant.cohorts import Mapping, PreparedCohort, SettingError
from calibrant.cohorts.imputation import Completed, Completions, imputation_count
from calibrant.equations import Design, Model, design
from calibrant.equations.derivation import input_names
from calibrant.errors import InputError
from calibrant.stats.calibration import bounded
from calibrant.stats.logistic import redundant
from calibrant.stats.outcomes import Outcome, Predictions
from calibrant.stats.regression import Data

HELD_OUT = "held out"
MOST_CACHED_BYTES = 2**28


def prepare_refitting(
    prepare: Callable[[Mapping, Sequence[str]], PreparedCohort],
    mapping: Mapping,
    options: RefittingOptions,
    extra: Sequence[str] = (),
) -> PreparedCohort:
    """Prepare a cohort, with the hold-out condition as one more column."""
    if not options.hold_out:
        return prepare(mapping, extra)
    derived = mapping.replace(derive=mapping.derive | {HELD_OUT: options.hold_out})
    try:
        cohort = prepare(derived, [*extra, HELD_OUT])
    except SettingError as error:
        if HELD_OUT in str(error):
            raise SettingError(
                f"The hold-out condition cannot be used. {error}", "hold_out"
            ) from None
        raise
    return replace(cohort, mapping=cohort.mapping.replace(derive=mapping.derive))


class Columns:
    """The k x n matrix of each imputed copy, rebuilt on every pass unless all are small enough to keep."""

    def __init__(
        self, copies: Completions, build: Callable[[Completed], Floats], rows: Flags | None
    ) -> None:
        self.copies, self.build, self.rows = copies, build, rows
        self._kept: list[Floats] = []

    def __len__(self) -> int:
        return len(self.copies)

    def __contains__(self, item: object) -> bool:
        return any(item is columns for columns in self._kept)

    def __iter__(self) -> Iterator[Floats]:
        if len(self._kept) == len(self):
            yield from self._kept
            return
        for index, copy in enumerate(self.copies):
            columns = self.build(copy)
            columns = columns if self.rows is None else columns.compress(self.rows, axis=1)
            if index == len(self._kept) and (
                len(self) == 1 or columns.nbytes * len(self) < MOST_CACHED_BYTES
            ):
                self._kept.append(columns)
            yield columns


@dataclass
class Setting:
    """The columns are ones, each parent's linear predictor, the model's own terms, then `added`."""

    cohort: PreparedCohort
    options: RefittingOptions
    parents: Sequence[Model]
    added: Callable[[Completed], list[Floats]] = lambda copy: []

    def __post_init__(self) -> None:
        if self.cohort.uncalibrated:
            raise InputError(
                f"A model cannot be refitted to this cohort. {self.cohort.uncalibrated}"
            )
        if self.cohort.kind == "time-to-event" and self.cohort.model.outcome.horizon is None:
            message = (
                "State the unit of the time column, since the new model must state its horizon."
            )
            raise SettingError(message, "units")
        self.outcome: Outcome = outcome_of(self.cohort)
        if self.outcome.kind == "continuous" and self.options.thresholds:
            raise SettingError(
                "Thresholds are risks, and this outcome is a measurement. Leave them out.",
                "thresholds",
            )
        check_risks(self.options.thresholds)
        self.imputations = imputation_count(self.cohort, self.options.imputations)
        self.held = self._held_out()
        self.copies = Completions(self.cohort, self.imputations, self.options.seed)
        self.fitting = self._data(None if self.held is None else ~self.held)
        self.testing = None if self.held is None else self._data(self.held)

    @property
    def fitted(self) -> Flags:
        return np.ones(self.cohort.n, bool) if self.held is None else ~self.held

    def _data(self, rows: Flags | None) -> Data:
        return Data(
            self.outcome if rows is None else self.outcome.take(rows),
            Columns(self.copies, self._columns, rows),
        )

    def predictions(self, copy: Completed) -> list[Predictions]:
        """Each parent's own."""
        own = zip(self.parents, self._inputs(copy.values), strict=True)
        return [predictions_of(self.cohort, values, parent) for parent, values in own]

    def _inputs(self, values: dict[str, Floats]) -> list[dict[str, Floats]]:
        """Each parent's. Several were prepared as one model that has all their inputs."""
        return [
            {name: values[names[name]] for name in parent.inputs if names[name] in values}
            for parent, names in zip(self.parents, input_names(self.parents), strict=True)
        ]

    def cautions(self) -> list[str]:
        """About the cohort, and about any parent that was itself fitted on patient rows."""
        found, copy = [], next(iter(self.copies))
        for parent, values in zip(self.parents, self._inputs(self.cohort.values), strict=True):
            found += inherited(replace(self.cohort, model=parent, values=values))
        return found + cautions(self.cohort, self.predictions(copy)[0])

    def _columns(self, copy: Completed) -> Floats:
        own = self._design(copy)
        linear = [bounded(each.linear_predictor) for each in self.predictions(copy)]
        return np.vstack(
            [np.ones(self.cohort.n), *linear, *(own.matrix.T if own else []), *self.added(copy)]
        )

    def _design(self, copy: Completed) -> Design | None:
        model = self.cohort.model
        if (
            len(self.parents) > 1
            or model.supplied
            or (model.outcome.type != self.cohort.kind and not model.ranks_only)
        ):
            return None
        return design(model, copy.values)

    @cached_property
    def first(self) -> Floats:
        """The fitting rows' columns in the first copy, from which plans are made."""
        return next(iter(self.fitting.copies))

    @cached_property
    def design(self) -> Design | None:
        return self._design(next(iter(self.copies)))

    @property
    def terms(self) -> range:
        start = 1 + len(self.parents)
        return range(start, start + (len(self.design.terms) if self.design else 0))

    def independent(self, wanted: Collection[int], given: Sequence[int]) -> list[int]:
        """Those of the wanted columns that add something to the given ones and to each other."""
        order = [*given, *wanted]
        repeated = {order[index] for index in redundant(self.first[order])}
        return [column for column in wanted if column not in repeated]

    @cached_property
    def refit(self) -> tuple[list[int], Floats]:
        """The terms that a refit can estimate, and the original linear predictor in those terms.

        None can if the linear predictor is no sum of two or more of them on this outcome's scale.
        """
        free = self.independent(self.terms, [0])
        columns = self.first[[0, *free]]
        published = np.linalg.lstsq(columns.T, self.first[1])[0]
        exact = np.allclose(published @ columns, self.first[1], rtol=0, atol=1e-6)
        return (free, published) if exact and len(free) > 1 else ([], np.empty(0))

    def _held_out(self) -> Flags | None:
        if not self.options.hold_out:
            return None
        values = self.cohort.extra[HELD_OUT].values
        held, patient = values == 1, self.cohort.patient
        if np.isnan(values).any():
            problem = (
                f"cannot be decided in {np.isnan(values).sum():,} rows, which lack a value. "
                "Filter them out"
            )
        elif not np.isin(values, [0, 1]).all():
            problem = "is not a condition. Write one like year(seen) >= 2022"
        elif held.all() or not held.any():
            problem = f"is met by {'every' if held.any() else 'no'} row. Choose one that splits the cohort"
        elif self.cohort.kind != "continuous" and any(
            np.ptp(self.cohort.event[rows]) == 0 for rows in (held, ~held)
        ):
            problem = "leaves one part of the cohort with a single outcome. Choose another"
        elif patient is not None and len(np.intersect1d(patient[held], patient[~held])):
            problem = "puts some patients on both sides. Choose one that keeps each patient's rows together"
        else:
            return held
        raise SettingError(f"The hold-out condition {problem}.", "hold_out")
