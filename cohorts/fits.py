"""How near a cohort comes to holding what each model needs."""

from dataclasses import dataclass
from typing import Any

from calibrant.cohorts import lacks
from calibrant.cohorts.matching import match_columns
from registry.models import ModelVersion


def models_to_choose(user: Any) -> list[ModelVersion]:
    versions = ModelVersion.objects.visible_to(user).current()
    return list(versions.order_by("area", "name").defer("search_text"))


@dataclass(frozen=True)
class Fit:
    model: str
    name: str
    outcome: str
    runnable: bool
    found: int
    lacks: list[str]
    """The labels of the predictors that it needs and that no column heading names."""
    does_without: list[str]
    """The same, of those that the model has its own rule for."""

    @property
    def share(self) -> float:
        return self.found / (self.found + len(self.lacks) + len(self.does_without) or 1)

    @property
    def near(self) -> bool:
        return self.share > 0.7 or (self.share >= 0.5 and self.found > 2)


def model_fits(user: Any, columns: list[str]) -> list[Fit]:
    """The nearest first."""
    fits = [_fit(version, columns) for version in models_to_choose(user)]
    return sorted(fits, key=lambda fit: (-fit.share, -fit.found, fit.name))


def _fit(version: ModelVersion, columns: list[str]) -> Fit:
    model = version.model
    matches, needed = match_columns(model, model.inputs, columns), lacks(model, columns)
    absent = {name: model.inputs[name].label for name, one in matches.items() if not one.columns}
    return Fit(
        model=version.reference,
        name=model.name,
        outcome=model.outcome.name,
        runnable=model.runnable,
        found=len(matches) - len(absent),
        lacks=[label for name, label in absent.items() if name in needed],
        does_without=[label for name, label in absent.items() if name not in needed],
    )
