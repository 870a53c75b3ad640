"""Every way in which a projection sorts the patients, and the figures that come of each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calibrant.analyses.impact.copies import Copy, Setting
from calibrant.analyses.impact.figures import DEFAULTS, Figures
from calibrant.arrays import Floats, Integers
from calibrant.progress import Progress
from calibrant.stats.consequences import Sets, Sorting, correction, sets_of
from calibrant.stats.estimates import Estimate, Numbers
from calibrant.stats.outcomes import Counts, Estimates, Performance
from calibrant.stats.resampling import Optimism, streams

RESAMPLES = 200
AMPLE = 500
"""With this many of each outcome for each coefficient, optimism is below the bootstrap's own noise."""
RIVALS = ("versus", "recalibrated")


@dataclass(frozen=True)
class Views:
    setting: Setting
    grid: Floats
    threshold: float
    edges: Floats
    """Of the risk bands."""

    @cached_property
    def recorded(self) -> Integers | None:
        """Group 0 is the rows in which practice is recorded, if it can fairly be compared with."""
        practice = self.setting.practice
        fair = practice is not None and self.setting.options.influence == "neither"
        return np.isnan(practice).astype(np.intp) if practice is not None and fair else None

    def sortings(self, risks: Mapping[str, Floats]) -> dict[str, Sorting]:
        """Those that depend on a model, and so share any optimism of its."""
        found = {
            name: Sorting.among(risks[name] >= self.threshold, 2)
            for name in RIVALS
            if name in risks
        }
        if "model" not in risks:
            return found
        flagged, bands = risks["model"] >= self.threshold, len(self.edges) + 1
        found |= {
            "grid": Sorting.at(risks["model"], self.grid),
            "model": Sorting.among(flagged, 2),
            "bands": Sorting.among(np.searchsorted(self.edges, risks["model"], "right"), bands),
        }
        for index, grouping in enumerate(self.setting.groupings):
            groups = len(grouping.levels)
            found[f"subgroups {index}"] = Sorting.among(flagged, 2, grouping.group, groups)
        if self.recorded is not None:
            found["recorded"] = Sorting.among(flagged, 2, self.recorded)
        return found

    def figures(self, copy: Copy, optimism: Mapping[str, Floats]) -> dict[str, Estimates]:
        """Families of estimates in one completed copy, corrected by each sorting's optimism."""
        outcome, options = self.setting.outcome, self.setting.options
        risks = copy.risks(outcome)
        sets = {name: sets_of(outcome, one) for name, one in self.sortings(risks).items()}

        def corrected(name: str) -> tuple[Sets, Numbers]:
            gap = optimism.get(name)
            return sets[name], 0 if gap is None else correction(gap, sets[name].totals)

        chosen = Figures(options, np.array([self.threshold]))
        found = {"grid": Figures(options, self.grid).in_full(*corrected("grid"))}
        found |= {name: chosen.in_full(*corrected(name)) for name in sets if "subgroups" in name}
        found |= self._bands(*corrected("bands"))
        for name in DEFAULTS:
            found[name], found[f"{name} gap"] = chosen.default(name, *corrected("model"))
        ours, flagged = chosen.of(*corrected("model")), 2 * (risks["model"] >= self.threshold)
        for name in set(RIVALS) & set(sets):
            found[name] = chosen.of(*corrected(name), tested=name == "recalibrated")
            crossed = sets_of(outcome, Sorting.among(flagged + (risks[name] >= self.threshold), 4))
            found[f"{name} gap"] = chosen.differences(ours, found[name], crossed)
        if self.recorded is not None and self.setting.practice is not None:
            done = (self.setting.practice == 1).astype(np.intp)
            theirs = sets_of(outcome, Sorting.among(done, 2, self.recorded))
            crossed = sets_of(outcome, Sorting.among(flagged + done, 4, self.recorded))
            found["practice"] = chosen.of(theirs, tested=False)
            ours = chosen.of(*corrected("recorded"))
            found["practice gap"] = chosen.differences(ours, found["practice"], crossed)
        return found

    def _bands(self, sets: Sets, shift: Numbers) -> dict[str, Estimates]:
        options, each = self.setting.options, np.eye(len(self.edges) + 1)[:, :, None, None]
        found = {
            f"band {index}": {
                "patients": sets.ratio(band, 1, "proportion", shift),
                "events": sets.ratio(band * [0, 1], 1, "proportion", shift),
                "risk": sets.ratio(band * [0, 1], band, "proportion", shift),
            }
            for index, band in enumerate(each)
        }
        if options.costed and options.actions:
            missed = np.append(True, self.edges < self.threshold) * (options.missed_cost or 0)
            cost = np.outer(missed, [0, 1]) + np.c_[options.action_costs or [0]]
            cost = cost + (options.model_cost or 0.0)
            found["bands"] = {"cost": sets.ratio(cost[:, None], shift=shift)}
        return found

    def optimism(self, first: Copy, progress: Progress) -> tuple[dict[str, Floats], int]:
        """Harrell's optimism in the totals of each sorting (NaN if unknown), and the resamples."""
        setting, bootstrap = self.setting, Optimism()
        coefficients = max([2, *(len(refit.columns) for refit in first.refits.values())])
        events = setting.cohort.events
        if min(events, setting.cohort.n - events) >= AMPLE * coefficients:
            return {}, 0
        copies = len(setting.completions)
        seeds = streams(setting.options.seed, max(RESAMPLES, copies))
        for index, copy in enumerate(setting.copies()):
            for at in range(index, len(seeds), copies):
                progress(bootstrap.attempts / len(seeds), "Correcting for optimism")
                bootstrap.run(setting.outcome, copy.risks, self._judge, seeds[at : at + 1])
        sortings = self.sortings(self._fitted(first.risks(setting.outcome)))
        nothing = {
            name: Estimate(np.zeros((*s.members.shape[:2], 2))) for name, s in sortings.items()
        }
        gaps = {
            name: -bootstrap.corrected(name, "totals", zero).value for name, zero in nothing.items()
        }
        return gaps, len(seeds)

    def _fitted(self, risks: Mapping[str, Floats]) -> dict[str, Floats]:
        names = [*self.setting.fitted_here, "recalibrated"]
        return {name: risks[name] for name in names if name in risks}

    def _judge(self, risks: Mapping[str, Floats], counts: Counts) -> dict[str, list[Performance]]:
        outcome = self.setting.outcome
        return {
            name: [{"totals": sets_of(outcome, sorting, count).totals} for count in counts]
            for name, sorting in self.sortings(self._fitted(risks)).items()
        }
