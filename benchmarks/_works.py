"""Cohorts, a model and a call of each analysis, shared by the scripts that time them all."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from calibrant.equations import dump_model

CLINICS = [f"clinic {number}" for number in range(30)]
TERMS = {"age / 10": 0.4, "score": 0.3, "smoker": 0.6, 'stage == "II"': 0.5, 'stage == "III"': 1.0}
MODEL = dump_model(
    {
        "format": 1,
        "id": "timed",
        "name": "Timed model",
        "outcome": {"type": "binary", "name": "the event"},
        "predictors": {
            "age": {"type": "number"},
            "score": {"type": "number"},
            "smoker": {"type": "boolean"},
            "stage": {"type": "category", "levels": ["I", "II", "III"]},
        },
        "intercept": -5.5,
        "terms": TERMS,
    }
)


def cohort(rows: int, awkward: bool = False) -> pd.DataFrame:
    """An awkward one has heavy ties, 2% events, 300 more columns, and a third of two predictors missing."""
    random = np.random.default_rng(rows)
    age, score = random.normal([62, 2], [10, 1.5], (rows, 2)).round(2).T
    age, score = (age.round(-1), score.round()) if awkward else (age, score)
    smoker, stage = random.random(rows) < 0.4, random.integers(3, size=rows)
    linear = (
        -5.5 + 0.04 * age + 0.3 * score + 0.6 * smoker + 0.5 * stage - (2.2 if awkward else -0.2)
    )
    frame = pd.DataFrame(
        {
            "age": age,
            "score": score,
            "smoker": np.where(smoker, "yes", "no"),
            "stage": np.array(["I", "II", "III"])[stage],
            "marker": (linear + random.normal(size=rows)).round(2),
            "clinic": random.choice(CLINICS, rows),
            "event": (random.logistic(size=rows) < linear).astype(int),
        }
    )
    if not awkward:
        return frame
    frame[["score", "stage"]] = frame[["score", "stage"]].mask(random.random((rows, 2)) < 1 / 3)
    return frame.join(pd.DataFrame(random.integers(100, size=(rows, 300))).add_prefix("spare"))


class Work(NamedTuple):
    path: str
    options: dict[str, Any]
    flags: str


RESAMPLING = ("update", "extend", "develop")
PREDICTORS = ["age", "score", "smoker", "stage"]
WORKS = {
    "validate": Work("validations", {}, "MODEL COHORT"),
    "compare": Work(
        "comparisons", {"models": ["score:marker"]}, "COHORT --model MODEL --model score:marker"
    ),
    "explain": Work("explanations", {"centre": "clinic"}, "MODEL COHORT --centre clinic"),
    "impact": Work("projections", {"thresholds": [0.03]}, "MODEL COHORT --threshold 0.03"),
    "update": Work("updates", {}, "MODEL COHORT"),
    "extend": Work("extensions", {"add": ["marker"]}, "MODEL COHORT --add marker"),
    "develop": Work(
        "developments", {"predictors": PREDICTORS}, " --predictor ".join(["COHORT", *PREDICTORS])
    ),
}


def in_python(verb: str, model: Any, data: Any, **more: Any) -> Any:
    import calibrant

    settings = {"outcome": "event"} | WORKS[verb].options | more
    if verb == "compare":
        return calibrant.compare(data, [model, *settings.pop("models")], **settings)
    return getattr(calibrant, verb)(*([data] if verb == "develop" else [model, data]), **settings)
