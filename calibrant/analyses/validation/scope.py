"""What a model and a study design allow to be measured."""

from dataclasses import dataclass
from typing import Self

from calibrant.analyses.results import Measure
from calibrant.arrays import Floats
from calibrant.cohorts.prepared import PreparedCohort
from calibrant.stats.binary_validation import BinaryValidation
from calibrant.stats.continuous import Continuous
from calibrant.stats.continuous_validation import ContinuousValidation
from calibrant.stats.estimates import Estimate
from calibrant.stats.outcomes import Estimates, Validation
from calibrant.stats.survival_validation import SurvivalValidation

RiskValidation = BinaryValidation | SurvivalValidation
HEADLINE = ("c_statistic", "oe_ratio", "calibration_intercept", "calibration_slope", "brier", "ici")
SCORE = "A score gives no risks, so its calibration and net benefit cannot be judged."
NO_BASELINE = (
    "It has no baseline survival, so it gives no risks: only its ranking and the slope of its "
    "linear predictor can be judged."
)


@dataclass(frozen=True)
class Scope:
    risks: bool
    """Whether the model predicts the outcome itself, rather than only ranking."""
    rates: bool
    slope: bool
    withheld: str
    headline: tuple[str, ...] = HEADLINE

    @classmethod
    def of(cls, cohort: PreparedCohort) -> Self:
        model = cohort.model
        if cohort.kind == "continuous":
            return cls(True, True, True, "", Continuous.headline)
        risks, rates = not model.ranks_only, cohort.uncalibrated is None
        hazards = model.outcome.type == cohort.kind == "time-to-event" and model.runnable
        if hazards and not risks and not cohort.mapping.competing:
            return cls(risks, rates, True, NO_BASELINE)
        # Sampling by outcome shifts the intercept alone; another follow-up can change the slope too.
        slope = risks and (rates or not cohort.other_follow_up)
        return cls(risks, rates, slope, (cohort.uncalibrated if risks else None) or SCORE)

    @property
    def absolute(self) -> bool:
        return self.risks and self.rates

    def measures(self, part: Validation) -> Estimates:
        """Those of one set of predictions that may be reported."""
        if not isinstance(part, RiskValidation):
            return part.measures()
        measures = part.discrimination()
        if self.rates:
            measures |= part.observed_risk()
        if self.slope:
            measures |= part.slope()
        if self.absolute:
            measures |= part.absolute() | part.errors()
        return measures

    def families(self, part: Validation, thresholds: Floats) -> dict[str, Estimates]:
        """Everything that is measured in one completed cohort."""
        families = {"measures": self.measures(part)}
        if isinstance(part, ContinuousValidation):
            return families | {"curve": part.curve(), "groups": part.grouped()}
        assert isinstance(part, RiskValidation)
        families["distributions"] = part.distributions()
        if isinstance(part, SurvivalValidation):
            families["over_time"] = part.over_time()
        if self.rates:
            families["groups"] = part.grouped()
        if self.absolute:
            families |= {"curve": part.curve(), "benefit": part.net_benefit(part.grids.decision)}
        if len(thresholds):
            table = part.at(thresholds)
            families["thresholds"] = (
                table.counts()
                | table.accuracy()
                | (table.predictive_values() if self.rates else {})
                | (table.net_benefit() if self.absolute else {})
            )
        return families

    def reported(self, estimates: Estimates) -> dict[str, Measure]:
        """The headline measures come first and are always present, if only to say why they are null."""
        withheld = dict.fromkeys(self.headline, Estimate.absent(self.withheld))
        return {name: Measure.of(estimate) for name, estimate in (withheld | estimates).items()}
