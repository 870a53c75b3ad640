"""What the user says about the decision that a model would guide."""

from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from calibrant.analyses.options import AnalysisOptions, Number, Numbers
from calibrant.settings import Text, Texts

Influence = Literal["neither", "changed-outcome", "decided-verification", "both"]
Cost = Annotated[Number, Field(ge=0, le=1e12)]
LONGEST_NAME = 60


class ImpactOptions(AnalysisOptions):
    """Options for projecting the impact of a model."""

    spellings: ClassVar[dict[str, tuple[str, str]]] = {
        "decision": ("--decision", "NAME"),
        "actions": ("--action", "NAME"),
        "yearly": ("--yearly", "PATIENTS"),
        "capacity": ("--capacity", "PATIENTS"),
        "practice": ("--practice", "COLUMN"),
        "influence": ("--influence", "ANSWER"),
        "versus": ("--versus", "MODEL"),
        "subgroups": ("--subgroup", "COLUMN"),
        "action_costs": ("--action-cost", "COST"),
        "model_cost": ("--model-cost", "COST"),
        "missed_cost": ("--missed-cost", "COST"),
    }

    decision: Text | None = Field(
        None, description="What is done for a patient who is flagged, such as biopsy."
    )
    thresholds: Numbers = Field(
        default_factory=list,
        title="Threshold",
        max_length=8,
        description="The risk at or above which you would act, such as 10%. Several make risk "
        "bands, which need an action each.",
    )
    yearly: int | None = Field(
        None,
        title="Patients a year",
        gt=0,
        le=10**10,
        description="How many patients like these you see in a year.",
    )
    actions: Texts = Field(
        default_factory=list,
        description="For risk bands, the action in each from the lowest up, such as watch, PET, "
        "resect. The summary is of the last, unless the decision names another.",
    )
    capacity: int | None = Field(
        None,
        gt=0,
        description="How many patients a year you can act on. The lowest threshold that fits is "
        "shown, and used if you give none.",
    )
    practice: Text | None = Field(
        None,
        title="Current practice",
        description="The column that records whether this was really done, to compare with.",
    )
    acted: Texts = Field(
        default_factory=list,
        title="Values that mean it was done",
        description="The values of the column of current practice that mean it was done. Not "
        "needed for 1 or yes.",
    )
    influence: Influence | None = Field(
        None,
        title="Did acting shape the outcome?",
        description="Could the action, where taken, have changed the outcome, or did it decide "
        "whose outcome was checked? Or both, or neither. "
        "Needed for current practice and for a treatment effect.",
    )
    versus: Text | None = Field(
        None,
        title="Another model",
        description="Another model to compare with, at the same threshold.",
    )
    subgroups: Texts = Field(
        default_factory=list,
        max_length=10,
        description="Columns by whose values to show the figures.",
    )
    treatment_effect: Number | None = Field(
        None,
        gt=0,
        le=1,
        description="The share of events that acting prevents (its relative risk reduction), such "
        "as 25%.",
    )
    test_harm: Number | None = Field(
        None,
        title="Harm of the test",
        ge=0,
        lt=1,
        description="The harm of gathering what the model needs, in events caught for each "
        "patient: 0.01 if you would assess at most 100 patients to catch one.",
    )
    action_costs: Annotated[Numbers, Field(max_length=9)] = Field(
        default_factory=list,
        title="Cost of acting",
        description="The cost of acting on one patient; for risk bands, one for each action.",
    )
    model_cost: Cost | None = Field(
        None, title="Cost of the test", description="The cost of applying the model to one patient."
    )
    missed_cost: Cost | None = Field(
        None,
        title="Cost of a missed event",
        description="The extra cost of each event in a patient who was not flagged.",
    )

    @property
    def costed(self) -> bool:
        return bool(self.action_costs) or (self.model_cost, self.missed_cost) != (None, None)

    @property
    def boundary(self) -> int:
        """Which of the thresholds the summary is of."""
        names = [action.casefold() for action in self.actions[1:]]
        return names.index(self.decision.casefold()) if self.decision and names else -1

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        self._check_bands()
        if any(not 0 < len(name) <= LONGEST_NAME for name in [self.decision or "-", *self.actions]):
            raise ValueError(f"Give each action a name of up to {LONGEST_NAME} characters")
        if self.capacity and not self.yearly:
            raise ValueError("A capacity needs the number of patients a year. Give both")
        if self.capacity and self.yearly and self.capacity >= self.yearly:
            raise ValueError(
                "The capacity covers every patient, so it limits nothing. Leave it out"
            )
        if self.acted and not self.practice:
            raise ValueError("Name the column of current practice that those values belong to")
        if (self.practice or self.treatment_effect) and not self.influence:
            raise ValueError(
                "Say whether the action, where it was taken in this cohort, could have changed the "
                "outcome or decided whose outcome was checked. Set 'influence' to neither, "
                "changed-outcome, decided-verification or both"
            )
        if self.action_costs and len(self.action_costs) != (len(self.actions) or 1):
            raise ValueError("Give one cost of acting or, for risk bands, one for each action")
        if any(not 0 <= cost <= 1e12 for cost in self.action_costs):
            raise ValueError("A cost is a number from 0 to a trillion")
        return self

    def _check_bands(self) -> None:
        count = len(self.thresholds)
        if not count and (self.actions or not self.capacity):
            raise ValueError(
                "Give the threshold: the risk at or above which you would act, such as 10%. "
                "Or give a capacity, to find the threshold that fits it"
            )
        if any(not 0 < threshold < 1 for threshold in self.thresholds):
            raise ValueError(
                "A threshold is a risk strictly between 0 and 1. Write ten in a hundred as 0.1 or 10%"
            )
        if any(low >= high for low, high in pairwise(self.thresholds)):
            raise ValueError("Give the thresholds in rising order, each once")
        if (count > 1 or self.actions) and len(self.actions) != count + 1:
            raise ValueError(
                f"That makes {count + 1} risk bands. Name an action for each, from the lowest up "
                "(such as watch, PET, resect), or keep one threshold and no actions"
            )
        names = [action.casefold() for action in self.actions[1:]]
        if self.decision and names and self.decision.casefold() not in names:
            raise ValueError("With risk bands, the decision is one of the actions above the lowest")
