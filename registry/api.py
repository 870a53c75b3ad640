from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from pydantic import ConfigDict

from accounts.access import signed_in
from accounts.api import optional_token
from calibrant.equations.yaml_text import plain
from calibrant.reports.models.calculator import calculate_all
from calibrant.reports.models.overview import Overview
from registry import actions, search
from registry.access import load_version
from registry.models import ModelVersion, State

router = Router(tags=["registry"])
MOST_PATIENTS = 1000


class ModelQuery(search.Filters):
    limit: int = Field(default=100, ge=1, le=500)
    offset: int = Field(default=0, ge=0, le=10**9)


class ModelSummary(Overview):
    reference: str = Field(description="Names this very version, wherever a model is asked for.")
    state: State
    digest: str


class ModelList(Schema):
    count: int
    items: list[ModelSummary]


class ModelDetail(ModelSummary):
    inputs: dict[str, dict[str, Any]] = Field(description="The predictors that must be given.")
    file: str = Field(description="The model file, as YAML.")


class Request(Schema):
    model_config = ConfigDict(extra="forbid")


class NewModel(Request):
    file: str = Field(description="A model file, as YAML.")


class Patients(Request):
    patients: list[dict[str, bool | float | str | None]] = Field(
        min_length=1,
        max_length=MOST_PATIENTS,
        description="Values by predictor. A number may come as text with its unit.",
        examples=[[{"age": 65, "diameter": "1.2 cm", "ever_smoker": True}]],
    )
    horizon: str | None = Field(
        default=None, description="Such as '2 years', if not the model's own."
    )


class Prediction(Schema):
    prediction: float | None
    linear_predictor: float | None
    reason: str | None = Field(description="Why there is no prediction.")
    warnings: list[str]
    assumed: list[str] = Field(description="Blanks that the model's own rules filled.")


def _summary(version: ModelVersion) -> dict[str, Any]:
    stored = ("reference", "state", "digest", "validations")
    return version.overview | {field: getattr(version, field) for field in stored}


def _detail(version: ModelVersion) -> dict[str, Any]:
    inputs = {key: plain(predictor) for key, predictor in version.model.inputs.items()}
    return _summary(version) | {"inputs": inputs, "file": version.text}


@router.get("/models", response=ModelList, auth=optional_token)
def list_models(request: HttpRequest, query: Query[ModelQuery]) -> dict[str, Any]:
    """Search the catalog. With a token, your organisation's private models are included."""
    found = search.matching(request.user, query)
    page = found[query.offset : query.offset + query.limit]
    return {"count": found.count(), "items": [_summary(version) for version in page]}


@router.post("/models", response={201: ModelDetail})
def add_model(request: HttpRequest, model: NewModel) -> Status:
    """Add a model, private to your organisation."""
    return Status(201, _detail(actions.add_model(actor=signed_in(request), text=model.file)))


@router.get("/models/{reference}", response=ModelDetail, auth=optional_token)
def get_model(request: HttpRequest, reference: str) -> dict[str, Any]:
    """One model, by `ID` (its latest version) or `ID@VERSION`."""
    return _detail(load_version(request.user, reference))


@router.post("/models/{reference}/predict", response=list[Prediction], auth=optional_token)
def predict_patients(request: HttpRequest, reference: str, body: Patients) -> list[Any]:
    """Score up to 1,000 patients. Their values are neither stored nor logged."""
    model = load_version(request.user, reference).model
    patients = [
        {key: None if value is None else str(value) for key, value in patient.items()}
        for patient in body.patients
    ]
    return calculate_all(model, patients, body.horizon)


@router.post("/models/{reference}/submit", response=ModelSummary)
def submit_model(request: HttpRequest, reference: str) -> dict[str, Any]:
    """Ask the curators to publish one of your organisation's models."""
    version = load_version(request.user, reference)
    actions.submit_model(actor=signed_in(request), version=version)
    return _summary(version)
