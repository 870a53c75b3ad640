"""What happens when patients are flagged at a threshold. Flagged means prediction >= threshold."""

import numpy as np

from calibrant.arrays import Floats
from calibrant.stats.cells import OUTCOME, OrderedCells
from calibrant.stats.estimates import Estimate
from calibrant.stats.sample import Sample

EVENT, OTHER, ANYONE = OUTCOME, 1 - OUTCOME, np.ones(2)


class Thresholds:
    """The two-by-two tables at a rising series of thresholds, for rows in rising order."""

    def __init__(self, sample: Sample, ordered: Floats, thresholds: Floats) -> None:
        self.thresholds = thresholds
        count = len(thresholds) + 1
        self.cells = OrderedCells(sample, ordered, thresholds, "left")
        self.flagged = np.triu(np.ones((count - 1, count)), 1)[:, :, None]

    def counts(self) -> dict[str, Estimate]:
        """Unweighted numbers of true and false positives and negatives."""
        positive = (self.flagged * self.cells.rows).sum(axis=1)
        negative = self.cells.rows.sum(axis=0) - positive
        table = {
            "tp": positive[:, 1],
            "fp": positive[:, 0],
            "fn": negative[:, 1],
            "tn": negative[:, 0],
        }
        return {name: Estimate(count) for name, count in table.items()}

    def accuracy(self) -> dict[str, Estimate]:
        """Sensitivity, specificity and likelihood ratios, which do not depend on prevalence."""
        return {
            "sensitivity": self.cells.proportion(self.flagged, EVENT),
            "specificity": self.cells.proportion(1 - self.flagged, OTHER),
            "lr_positive": self._likelihood_ratio(self.flagged),
            "lr_negative": self._likelihood_ratio(1 - self.flagged),
        }

    def predictive_values(self) -> dict[str, Estimate]:
        return {
            "ppv": self.cells.proportion(EVENT, self.flagged * ANYONE),
            "npv": self.cells.proportion(OTHER, (1 - self.flagged) * ANYONE),
        }

    @np.errstate(all="ignore")
    def _likelihood_ratio(self, result: Floats) -> Estimate:
        """P(result | event) / P(result | no event), with its interval on the log scale."""
        top, top_influence = self.cells.ratio(result * EVENT, EVENT)
        bottom, bottom_influence = self.cells.ratio(result * OTHER, OTHER)
        ratio = top / bottom
        influence = top_influence - ratio[:, None, None] * bottom_influence
        return Estimate(ratio, self.cells.variance(influence) / bottom**2, "log")

    def net_benefit(self) -> dict[str, Estimate]:
        """TP/n - FP/n · t/(1 - t) for the model and for treating all (Vickers and Elkin)."""
        gain = benefits(self.thresholds)[:, None, :]
        strategies = {"net_benefit": self.flagged * gain, "net_benefit_all": gain}
        ratios = {name: self.cells.ratio(value, ANYONE) for name, value in strategies.items()}
        return {
            name: Estimate(value, self.cells.variance(influence))
            for name, (value, influence) in ratios.items()
        }


def benefits(thresholds: Floats) -> Floats:
    """What flagging a non-event, and an event, is worth at each threshold."""
    return EVENT - OTHER * (thresholds / (1 - thresholds))[:, None]
