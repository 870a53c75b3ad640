"""Validate and update published clinical prediction models."""

from typing import TYPE_CHECKING

from calibrant.errors import InputError
from calibrant.lazy import exports

if TYPE_CHECKING:
    from calibrant.api.comparison import compare
    from calibrant.api.development import develop
    from calibrant.api.impact import impact, impact_study
    from calibrant.api.pooling import bundle, pool
    from calibrant.api.sample_size import sample_size
    from calibrant.api.transport import explain
    from calibrant.api.updating import adjust, extend, update
    from calibrant.api.validation import models, predict, validate
    from calibrant.cohorts.mapping import Mapping
    from calibrant.equations import load_model

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Mapping",
    "adjust",
    "bundle",
    "compare",
    "develop",
    "explain",
    "extend",
    "impact",
    "impact_study",
    "load_model",
    "models",
    "pool",
    "predict",
    "sample_size",
    "update",
    "validate",
]
__getattr__ = exports(
    __name__,
    {
        "api.validation": ["models", "predict", "validate"],
        "api.comparison": ["compare"],
        "api.development": ["develop"],
        "api.impact": ["impact", "impact_study"],
        "api.pooling": ["bundle", "pool"],
        "api.sample_size": ["sample_size"],
        "api.transport": ["explain"],
        "api.updating": ["adjust", "extend", "update"],
        "cohorts.mapping": ["Mapping"],
        "equations": ["load_model"],
    },
)


def __dir__() -> list[str]:
    """What a notebook offers after `calibrant.`."""
    return __all__
