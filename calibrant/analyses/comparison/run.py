"""Compare models on the same patients."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from calibrant.analyses import curves
from calibrant.analyses.cautions import cautions
from calibrant.analyses.characteristics import characteristics
from calibrant.analyses.comparison import contrasts
from calibrant.analyses.comparison.contrasts import Contest
from calibrant.analyses.comparison.field import Field
from calibrant.analyses.comparison.options import ComparisonOptions
from calibrant.analyses.comparison.result import Box, ComparisonResult, Entry
from calibrant.analyses.comparison.summary import field_cautions, summary
from calibrant.analyses.fingerprint import fitted_on
from calibrant.analyses.inputs import grids_of, outcome_of, predictions_of
from calibrant.analyses.results import Measure, ModelRecord, provenance
from calibrant.analyses.validation.scope import Scope
from calibrant.analyses.working_thresholds import working_thresholds
from calibrant.arrays import Floats
from calibrant.cohorts.joint_imputation import JointCompletions
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.progress import Progress, silent, within
from calibrant.stats import paired
from calibrant.stats.outcomes import Estimates, Outcome, Predictions
from calibrant.stats.pooling import pool_in
from calibrant.stats.resampling import streams
from calibrant.stats.sample import Sample

FEWEST_RESAMPLES_PER_COPY = 10


class _Contestant:
    """One model, measured in each completed copy."""

    def __init__(self, cohort: PreparedCohort, first: Predictions) -> None:
        self.cohort, self.scope = cohort, Scope.of(cohort)
        self.grids = grids_of(cohort, first, [])
        self._families: dict[str, list[Estimates]] = defaultdict(list)

    def measure(self, outcome: Outcome, predictions: Predictions, thresholds: Floats) -> Estimates:
        part = outcome.validation(predictions, self.grids)
        found = {"measures": self.scope.measures(part)}
        if self.cohort.kind != "continuous":
            found["distributions"] = part.distributions()  # type: ignore[attr-defined]
        if self.scope.absolute:
            found |= {"curve": part.curve(), "benefit": part.net_benefit(thresholds)}
        for name, estimates in found.items():
            self._families[name].append(estimates)
        return found["measures"] | found.get("benefit", {})

    def pooled(self, sample: Sample) -> dict[str, Estimates]:
        return {name: pool_in(sample, parts) for name, parts in self._families.items()}


@dataclass
class _Evidence:
    """What the copies give to one contest."""

    differences: list[Estimates] = field(default_factory=list)
    drawn: list[Floats] = field(default_factory=list)


class _Tournament:
    """Every model, and every difference between two, measured in each completed copy."""

    def __init__(
        self,
        cohorts: list[PreparedCohort],
        first: list[Predictions],
        thresholds: list[float],
        seed: int,
    ) -> None:
        self.outcome, self.thresholds = outcome_of(cohorts[0]), thresholds
        self.ids = [c.model.id for c in cohorts]
        self.flattered = [one.model.id for one in cohorts if fitted_on(one)]
        self.resampled = contrasts.resampled_rows(self.outcome, seed)
        self._part = self.outcome.take(self.resampled)
        self.contestants = list(map(_Contestant, cohorts, first))
        self.grid = _decision_grid(self.contestants, thresholds)
        contests = _contests(self.outcome, self.contestants, thresholds)
        self.evidence = {contest: _Evidence() for contest in contests}

    def add(
        self, copy: list[Predictions], seeds: Sequence[np.random.SeedSequence], progress: Progress
    ) -> None:
        found = []
        for place, (one, predictions) in enumerate(zip(self.contestants, copy, strict=True)):
            progress(0.4 * place / len(copy), "Measuring each model")
            found.append(one.measure(self.outcome, predictions, self.grid))
        part = [predictions.take(self.resampled) for predictions in copy]
        drawn = contrasts.departures(
            self._part, part, list(self.evidence), seeds, within(progress, 0.4, 1)
        )
        scale = np.sqrt(self._part.sample.units / self.outcome.sample.units)
        drawn = {contest: scale * values for contest, values in drawn.items()}
        for contest, evidence in self.evidence.items():
            values = np.array(
                [_value(found[model], contest, self.grid) for model in contest.models]
            )
            spread = contrasts.covariance(self.outcome, copy, contest, drawn.get(contest))
            df = np.inf if self.outcome.kind == "binary" else len(seeds) - 1
            gaps = replace(paired.differences(values, spread), df=df)
            evidence.differences.append({"gaps": gaps})
            evidence.drawn += [values[:, None] + drawn[contest]] if contest in drawn else []

    def findings(self) -> dict[str, Any]:
        """The fields of the result that come from pooling the copies."""
        pooled = [one.pooled(self.outcome.sample) for one in self.contestants]
        ranks = {c: _ranked(c, pooled) for c in self.evidence if c.threshold is None}
        ranked = next(iter(ranks.values()))
        pairs = {
            contest: contrasts.differences(
                contest,
                pool_in(self.outcome.sample, found.differences)["gaps"],
                ranked,
                self.ids,
                self.flattered,
            )
            for contest, found in self.evidence.items()
        }
        boxes: dict[int, dict[str, Box]] = defaultdict(dict)
        for contest in ranks:
            for model, box in contrasts.boxes(
                contest, np.hstack(self.evidence[contest].drawn)
            ).items():
                boxes[model][contest.measure] = box
        benefit = next((one["benefit"] for one in pooled if one.get("benefit")), None)
        return {
            "entries": [
                _entry(self.contestants[m], pooled[m], self.grid, self.thresholds, boxes[m])
                for m in ranked
            ],
            "standings": [
                contrasts.standing(
                    contest, self.ids[order[0]], pairs[contest], len(self.outcome.sample)
                )
                for contest, order in ranks.items()
            ],
            "differences": list(chain.from_iterable(pairs.values())),
            "thresholds": self.thresholds,
            "flattered": self.flattered,
            "treat_all": curves.DecisionCurve.of(self.grid, benefit).treat_all if benefit else None,
        }


def compare(
    entered: Field, options: ComparisonOptions | None = None, progress: Progress = silent
) -> ComparisonResult:
    """The resamples are shared out among the imputed copies."""
    options, cohorts = options or ComparisonOptions(), entered.cohorts
    thresholds = working_thresholds(cohorts, options.thresholds)
    completions = JointCompletions(cohorts, options.imputations, options.seed)
    progress(0, "Imputing missing values" if completions.count else "Calculating risks")
    copies = (list(map(predictions_of, cohorts, values)) for values in completions)
    first, count = next(copies), len(completions)
    tournament = _Tournament(cohorts, first, thresholds, options.seed)
    resampled = int(tournament.resampled.sum())
    wanted = options.resamples or min(max(4 * 10**6 // resampled, 100), 500)
    seeds = streams(options.seed, count * max(-(-wanted // count), FEWEST_RESAMPLES_PER_COPY))
    for index, copy in enumerate(chain([first], copies)):
        tournament.add(
            copy, seeds[index::count], within(progress, index / count, (index + 1) / count)
        )
    found = tournament.findings()
    entries, each = found["entries"], chain.from_iterable(map(cautions, cohorts, first))
    leader = cohorts[tournament.ids.index(entries[0].model.id)]
    return ComparisonResult(
        **provenance(leader, completions.count) | {"mapping": entered.mapping} | found,
        options=options,
        summary=summary(entries, found["standings"], tournament.flattered),
        cautions=[*field_cautions(cohorts, entries, tournament.flattered), *dict.fromkeys(each)],
        measures=entries[0].measures,
        resamples=len(seeds),
        resampled_rows=resampled,
        left_out=entered.left_out,
        characteristics=list(
            {c.label: c for one in cohorts for c in characteristics(one)}.values()
        ),
    )


def _decision_grid(contestants: Sequence[_Contestant], chosen: list[float]) -> Floats:
    """The longest of the models' own, with the chosen thresholds."""
    grids = [one.grids.decision for one in contestants if one.scope.absolute]
    return np.union1d(max(grids, key=lambda grid: grid.max(initial=0), default=[]), chosen)


def _contests(
    outcome: Outcome, contestants: Sequence[_Contestant], thresholds: list[float]
) -> list[Contest]:
    """The main measure for all; overall error and net benefit for those whose values can be judged."""
    main = outcome.headline[0]
    judged = tuple(index for index, one in enumerate(contestants) if one.scope.absolute)
    contests = [Contest(main, tuple(range(len(contestants))))]
    if len(judged) > 1:
        contests += [Contest(m, judged) for m in outcome.headline[1:] if m in contrasts.ERRORS]
        contests += [Contest("net_benefit", judged, threshold) for threshold in thresholds]
    return contests


def _value(found: Estimates, contest: Contest, grid: Floats) -> float:
    value = found[contest.measure].value
    return value if contest.threshold is None else value[grid.searchsorted(contest.threshold)]


def _ranked(contest: Contest, pooled: Sequence[dict[str, Estimates]]) -> list[int]:
    """The best first."""
    values = np.array([pooled[m]["measures"][contest.measure].value for m in contest.models])
    order = np.argsort(-contest.sign * values.round(12), kind="stable")
    return [contest.models[place] for place in order]


def _entry(
    one: _Contestant,
    pooled: dict[str, Estimates],
    grid: Floats,
    chosen: list[float],
    boxes: dict[str, Box],
) -> Entry:
    model, benefit = one.cohort.model, pooled.get("benefit")
    each = Measure.each(benefit["net_benefit"]) if benefit else []
    return Entry(
        model=ModelRecord.of(model, one.cohort.mapping),
        measures={name: Measure.of(estimate) for name, estimate in pooled["measures"].items()},
        withheld=None if one.scope.absolute else one.scope.withheld,
        net_benefit=[each[place] for place in grid.searchsorted(chosen)] if each else [],
        boxes=boxes,
        calibration_curve=curves.calibration_curve(one.grids, pooled["curve"])
        if "curve" in pooled
        else None,
        roc_curve=curves.roc_curve(pooled["distributions"]) if "distributions" in pooled else None,
        decision_curve=curves.DecisionCurve.of(grid, benefit).model if benefit else None,
    )
