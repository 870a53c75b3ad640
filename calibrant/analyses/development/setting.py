"""The columns that a new model is built on: ones, its candidate terms, then each rival's prediction."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from calibrant.analyses.development.preparing import Study
from calibrant.analyses.inputs import predictions_of
from calibrant.analyses.refitting.setting import Setting
from calibrant.arrays import Flags, Floats
from calibrant.cohorts import SettingError
from calibrant.cohorts.imputation import Completed, Completions
from calibrant.cohorts.joint_imputation import JointCompletions
from calibrant.equations import design
from calibrant.stats.building import dealt
from calibrant.stats.calibration import bounded

SPLIT_STREAM = 4


class _WithRivals(Completions):
    """Each copy's `extra` holds the rivals' linear predictors, from the same imputed values."""

    def __init__(self, study: Study) -> None:
        self.rivals, options = study.rivals, study.options
        cohorts = [study.cohort, *study.rivals]
        self.joint = JointCompletions(cohorts, options.imputations, options.seed)
        super().__init__(study.cohort, self.joint.count, options.seed)

    def __iter__(self) -> Iterator[Completed]:
        for own, *others in self.joint:
            linear = [
                bounded(predictions_of(rival, values).linear_predictor)
                for rival, values in zip(self.rivals, others, strict=True)
            ]
            yield Completed(own, {str(index): values for index, values in enumerate(linear)})


class Development(Setting):
    def __init__(self, study: Study) -> None:
        self.study, self.specification = study, study.specification
        if study.options.centre and np.isnan(study.cohort.extra[study.options.centre].values).any():
            message = f"Some rows have no value of '{study.options.centre}'. Filter them out."
            raise SettingError(message, "centre")
        super().__init__(study.cohort, study.options, [])
        if study.rivals:
            self.copies = _WithRivals(study)
            self.imputations, self.added = self.copies.count, lambda copy: [*copy.extra.values()]
            self.fitting = self._data(None if self.held is None else ~self.held)
            self.testing = None if self.held is None else self._data(self.held)

    def _held_out(self) -> Flags | None:
        if not (share := self.study.options.split):
            return super()._held_out()
        turn = dealt(self.outcome.sample, np.random.default_rng([self.options.seed, SPLIT_STREAM]))
        held = np.floor((turn + 1) * share) > np.floor(turn * share)
        outcomes = self.cohort.event if self.cohort.measured is None else self.cohort.measured
        if any(rows.sum() < 3 or np.ptp(outcomes[rows]) == 0 for rows in (held, ~held)):
            raise SettingError("The cohort has too few outcomes to split. Leave it out.", "split")
        return held

    @cached_property
    def values(self) -> dict[str, Floats]:
        """The predictors in the fitting rows of the first copy."""
        return {key: values[self.fitted] for key, values in next(iter(self.copies)).values.items()}

    def columns_at(self, key: str, values: Floats) -> Floats:
        """The columns for patients who differ in one predictor, and are typical in the rest."""
        typical = {
            one.key: np.full(len(values), float(one.coding.reference))
            for one in self.specification.variables
        }
        terms = design(self.cohort.model, typical | {key: values})
        assert terms is not None
        rivals = np.zeros((len(self.study.rivals), len(values)))
        return np.vstack([np.ones(len(values)), terms.matrix.T, rivals])
