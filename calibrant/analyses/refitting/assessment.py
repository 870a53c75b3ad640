"""Honest figures for models that were fitted on the cohort."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from calibrant.analyses import curves
from calibrant.analyses.inputs import grids_of
from calibrant.analyses.refitting.result import Assessment, Part
from calibrant.analyses.refitting.setting import Setting
from calibrant.analyses.results import Measure
from calibrant.arrays import Floats, Integers
from calibrant.progress import Progress
from calibrant.stats.grids import Grids
from calibrant.stats.logistic import FitError
from calibrant.stats.outcomes import Estimates, Outcome, Predictions
from calibrant.stats.pooling import pool_in
from calibrant.stats.regression import Data
from calibrant.stats.resampling import CONTROL, Judge, Optimism, streams

Fitter = Callable[[Data], Mapping[str, Floats]]
"""Fits some models, and gives the coefficients of each."""


def bootstrap(
    setting: Setting, fitter: Fitter, judge: Judge, control: Floats, progress: Progress
) -> Optimism:
    """Repeat the fitting in resamples, which are spread over the imputed copies."""
    data, optimism, count = setting.fitting, Optimism(), setting.options.bootstraps
    seeds, patient = streams(setting.options.seed, count), data.outcome.sample.patient
    for index, columns in enumerate(data.copies):
        fixed = control @ columns

        def procedure(
            outcome: Outcome, rows: Integers, columns: Floats = columns, fixed: Floats = fixed
        ) -> dict[str, Floats]:
            progress(optimism.attempts / count, "Repeating the fit in resamples")
            origin = rows if patient is None else patient[rows]
            try:
                fitted = fitter(
                    Data(outcome, [columns.take(rows, axis=1)], rough=True, origin=origin)
                )
            except (FitError, np.linalg.LinAlgError):
                return {}
            linear = {id(coefficients): coefficients @ columns for coefficients in fitted.values()}
            return {name: linear[id(coefficients)] for name, coefficients in fitted.items()} | {
                CONTROL: fixed
            }

        optimism.run(data.outcome, procedure, judge, seeds[index :: len(data.copies)])
    return optimism


def part(data: Data) -> Part:
    sample = data.outcome.sample
    return Part(
        n=len(sample), events=None if data.outcome.kind == "continuous" else int(sample.event.sum())
    )


def decision_thresholds(setting: Setting, coefficients: Floats) -> Floats:
    """One grid for every model's decision curve; empty where there are no risks."""
    if setting.outcome.kind == "continuous":
        return np.empty(0)
    predictions = setting.outcome.predictions(coefficients @ setting.first)
    return grids_of(setting.cohort, predictions, setting.options.thresholds).decision


class Assessor:
    """Measures fitted models: apparent, corrected for optimism, and in any held-out rows."""

    def __init__(self, setting: Setting, thresholds: Floats, optimism: Optimism) -> None:
        self.setting, self.thresholds, self.optimism = setting, thresholds, optimism
        self._apparent: dict[str, Estimates] = {}

    def assess(
        self, name: str, coefficients: Floats, *, fitted: bool = True, cost: float = 0
    ) -> Assessment:
        """`cost` is taken off the net benefit. A model that was not fitted here needs no correction."""
        fitting, testing = self.setting.fitting, self.setting.testing
        grids, apparent, curve, benefit = self._measured(fitting, coefficients, fitted)
        measures, held_out = self._corrected(name, apparent) if fitted else apparent, None
        self._apparent[name] = apparent
        if testing:
            grids, held_out, curve, benefit = self._measured(testing, coefficients, fitted)
        elif fitted and benefit:
            benefit["net_benefit"] = self.optimism.corrected(
                name, "net_benefit", benefit["net_benefit"]
            )
        decision = None
        if benefit and np.isfinite(benefit["net_benefit"].value).all():
            benefit["net_benefit"] = replace(
                benefit["net_benefit"], value=benefit["net_benefit"].value - cost
            )
            decision = curves.DecisionCurve.of(self.thresholds, benefit)
        return Assessment(
            measures=_measures(measures),
            apparent=_measures(apparent) if fitted else None,
            held_out=_measures(held_out) if held_out else None,
            resamples=self.optimism.successes(name) if fitted else None,
            calibration_curve=curves.calibration_curve(grids, curve),
            decision_curve=decision,
        )

    def as_chosen(self, name: str, procedure: str) -> dict[str, Measure]:
        """A model that was assessed, corrected instead for the whole procedure that chose it."""
        return _measures(self._corrected(procedure, self._apparent[name]))

    def _corrected(self, name: str, apparent: Estimates) -> Estimates:
        return {key: self.optimism.corrected(name, key, value) for key, value in apparent.items()}

    def _measured(
        self, data: Data, coefficients: Floats, fitted: bool
    ) -> tuple[Grids, Estimates, Estimates, Estimates]:
        outcome, grids = data.outcome, None
        families: list[list[Estimates]] = [[], [], []]
        for predictions in self._predictions(data, coefficients, fitted):
            grids = grids or grids_of(self.setting.cohort, predictions, [])
            validation = outcome.validation(predictions, grids)
            measures = validation.brief()
            families[0].append({name: measures[name] for name in outcome.headline})
            families[1].append(validation.curve())
            families[2].append(validation.net_benefit(self.thresholds))
        assert grids is not None
        measures, curve, benefit = (pool_in(outcome.sample, family) for family in families)
        return grids, measures, curve, benefit

    def _predictions(self, data: Data, coefficients: Floats, fitted: bool) -> Iterator[Predictions]:
        """The original model's are its own, with risks of exactly 0 or 1 left as they are."""
        if fitted:
            return (data.outcome.predictions(coefficients @ columns) for columns in data.copies)
        held = self.setting.held
        own = (self.setting.predictions(copy)[0] for copy in self.setting.copies)
        return (
            own
            if held is None
            else (each.take(held if data is self.setting.testing else ~held) for each in own)
        )


def _measures(estimates: Estimates) -> dict[str, Measure]:
    return {name: Measure.of(estimate) for name, estimate in estimates.items()}
