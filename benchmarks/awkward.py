"""One awkwardness at a time: CPU seconds from a CSV file to a validation, in a warm process."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import calibrant
from benchmarks._works import MODEL, cohort
from calibrant.equations import parse_model

SIZES = (20_000, 200_000)
random = np.random.default_rng(1)
Case = tuple[pd.DataFrame, dict[str, Any]]
"""The rows, and any settings that they need."""


def wide(frame: pd.DataFrame) -> Case:
    spare = pd.DataFrame(random.integers(100, size=(len(frame), 400)))
    return frame.join(spare.add_prefix("spare")), {}


def many_categories(frame: pd.DataFrame) -> Case:
    wards = [f"ward {number}" for number in range(200)]
    model = MODEL.replace(
        "predictors:", f"predictors:\n  ward: {{type: category, levels: {wards}}}"
    )
    model += "".join(f'  ward == "{ward}": 0.01\n' for ward in wards[1:])
    return frame.assign(ward=random.choice(wards, len(frame))), {"model": parse_model(model)}


def missing(frame: pd.DataFrame) -> Case:
    gappy = frame[["age", "score", "stage"]].mask(random.random((len(frame), 3)) < 1 / 3)
    return frame.assign(**gappy), {}


def timestamps(frame: pd.DataFrame) -> Case:
    start, stay = (pd.to_timedelta(random.integers(3e8, size=len(frame)), "s") for _ in range(2))
    start += pd.Timestamp("2010-01-01")
    frame = frame.assign(seen=start, left=start + stay, risk=frame.age.abs() / 200)
    return frame, {"model": "column:risk", "start": "seen", "time": "left", "horizon": "5 years"}


CASES: dict[str, Callable[[pd.DataFrame], Case]] = {
    "None": lambda f: (f, {}),
    "400 spare columns": wide,
    "Heavy ties": lambda f: (f.assign(age=f.age.round(-1), score=f.score.round()), {}),
    "2 events in 1,000": lambda f: (f.assign(event=f.event * (f.index % 100 == 0)), {}),
    "A predictor of 200 levels": many_categories,
    "A third of three predictors missing (71 imputations)": missing,
    "Sampling weights": lambda f: (f.assign(w=random.uniform(1, 9, len(f))), {"weight": "w"}),
    "Two rows for each patient": lambda f: (f.assign(who=f.index // 2), {"patient": "who"}),
    "Line breaks inside cells": lambda f: (f.assign(note=np.where(f.event, "a\nb", "c")), {}),
    "Follow-up between two timestamps": timestamps,
}


def seconds(case: Case, path: Path) -> float:
    frame, settings = case
    frame.to_csv(path, index=False)
    settings = {"model": parse_model(MODEL), "cohort": path, "outcome": "event"} | settings
    start = time.process_time()
    calibrant.validate(**settings)
    return time.process_time() - start


def main() -> None:
    print("| Awkwardness | 20,000 rows (s) | 200,000 rows (s) | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, make in CASES.items():
            path = Path(folder, "cohort.csv")
            _, small, large = (seconds(make(cohort(rows)), path) for rows in (5000, *SIZES))
            print(f"| {name} | {small:.2f} | {large:.2f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
