"""What the user says about an impact study."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from calibrant.settings import Settings, Text, Texts

Design = Literal["randomised", "cluster", "stepped-wedge", "before-after", "paired"]
MAPPING_SETTINGS = (
    "outcome",
    "event",
    "patient",
    "derive",
    "filter",
    "missing_codes",
    "missing_in",
    "decimal_marks",
    "date_order",
)
"""The part of a `Mapping` that an impact study uses."""
COLUMN_OPTIONS = (
    "arm",
    "cluster",
    "period",
    "baseline_risk",
    "covariates",
    "before",
    "after",
    "advice",
    "action",
    "followed",
    "total",
    "count",
)
NOT_PAIRED = ("arm", "intervention", "period", "baseline_risk", "covariates", "action")


class ImpactStudyOptions(Settings):
    """Options for analysing a study of a model in use."""

    spellings: ClassVar[dict[str, tuple[str, str]]] = {
        **{name: ("--" + name.replace("_", "-"), "COLUMN") for name in COLUMN_OPTIONS},
        "covariates": ("--covariate", "COLUMN"),
        "study_design": ("--design", "DESIGN"),
        "model": ("--model", "MODEL"),
    }

    study_design: Design | None = Field(
        None,
        title="Design",
        description="One of randomised, cluster, stepped-wedge, before-after and paired (decisions "
        "before and after seeing the prediction). By default, what the columns imply.",
    )
    arm: Text | None = Field(
        None, description="The column that says whether the model was in use for the patient."
    )
    intervention: Text | None = Field(
        None,
        description="The arm's value that means the model was in use. Not needed for 1, yes, "
        "intervention or after.",
    )
    cluster: Text | None = Field(
        None, description="The column of the ward, practice or clinician that patients share."
    )
    period: Text | None = Field(
        None, description="The column of the period: a number, month, quarter or date."
    )
    model: Text | None = Field(
        None,
        title="Model in use",
        max_length=200,
        description="The id or the name of the model that was in use, for the record.",
    )
    use: Literal["assistive", "directive"] | None = Field(
        None,
        title="How the model was used",
        description="Whether clinicians saw only the risk (assistive) or were told what to do "
        "(directive).",
    )
    outcome_kind: Literal["process", "patient"] | None = Field(
        None,
        title="Kind of outcome",
        description="Whether the outcome is something done (process) or the patient's health.",
    )
    baseline_risk: Text | None = Field(
        None, description="A column of predicted risks, from 0 to 1, to adjust for as log odds."
    )
    covariates: Texts = Field(
        default_factory=list,
        max_length=50,
        description="Columns to adjust for, recorded before the patient met the intervention.",
    )
    before: Text | None = Field(
        None,
        title="Decision before",
        description="The column of the decision made before seeing the prediction.",
    )
    after: Text | None = Field(
        None, title="Decision after", description="The column of the decision made after seeing it."
    )
    advice: Text | None = Field(
        None, description="The column that says whether the model advised acting."
    )
    action: Text | None = Field(
        None, description="The column that says whether the clinician acted, to set against that."
    )
    followed: Text | None = Field(
        None, description="In place of those two, a yes/no column: was the advice followed?"
    )
    acted: Text | None = Field(
        None,
        title="Value that means acting",
        description="The value of a decision, advice or action that means acting. Not needed for "
        "1 or yes.",
    )
    total: Text | None = Field(
        None,
        description="Where the outcome column counts events, the column of the number of patients "
        "among whom they happened.",
    )
    count: Text | None = Field(
        None,
        description="Where each row stands for several patients with the same yes/no outcome, the "
        "column of their number.",
    )

    @property
    def paired(self) -> bool:
        return bool(self.before or self.after) or self.study_design == "paired"

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.paired:
            self._check_paired()
        else:
            self._check_arms()
        if self.total and self.count:
            raise ValueError("Name either a column of totals or a column of counts, not both")
        if self.followed and self.advice:
            raise ValueError("Name either the advice or whether it was followed, not both")
        if self.acted and not (self.paired or self.advice):
            raise ValueError("No decision or advice is named, so leave out what means acting")
        return self

    def _check_paired(self) -> None:
        if not (self.before and self.after) or self.study_design not in (None, "paired"):
            raise ValueError(
                "The paired design, and no other, takes the columns of the decisions before and "
                "after. Name both"
            )
        if idle := [name for name in NOT_PAIRED if getattr(self, name)]:
            raise ValueError(f"Paired decisions have no use for '{idle[0]}'. Leave it out")

    def _check_arms(self) -> None:
        if not self.arm:
            raise ValueError(
                "Name the column of the arm, or those of the decisions before and after"
            )
        if self.study_design in ("cluster", "stepped-wedge") and not self.cluster:
            raise ValueError("This design needs the column of the cluster. Name it")
        if self.study_design == "stepped-wedge" and not self.period:
            raise ValueError("A stepped wedge needs the column of the period. Name it")
        if bool(self.advice) != bool(self.action):
            raise ValueError("Adherence needs both the advice and the action. Name both")
