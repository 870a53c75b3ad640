"""What ten times the rows costs each analysis, and the memory that ten million rows take.

For n log n the ratio from 30,000 to 300,000 rows is 12. Those that resample do so 20 times here.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import calibrant
from benchmarks._works import MODEL, RESAMPLING, WORKS, cohort, in_python
from calibrant.equations import parse_model

SIZES = (30_000, 300_000)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, path, part = Path(folder, "model.yaml"), Path(folder, "cohort.csv"), cohort(100_000)
        model.write_text(MODEL)
        for index in range(100):  # Only the ages differ from one part to the next.
            part.assign(age=(part.age + index / 100).round(2)).to_csv(
                path, mode="a", header=not index, index=False
            )
        command = [sys.executable, "-m", "calibrant", "validate", model, path, "--outcome", "event"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("The validation of ten million rows failed.")
        spent, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20
        print(f"Ten million rows, CSV to result: {spent:.1f} CPU seconds, {memory:.1f} GiB\n")

    print("| Analysis | 30,000 rows (s) | 300,000 rows (s) | Ratio |\n|---|--:|--:|--:|")
    frames = [with_follow_up(cohort(rows)) for rows in (1000, *SIZES)]
    for name, analyse in analyses().items():
        _, small, large = (seconds(analyse, frame) for frame in frames)
        print(f"| {name} | {small:.2f} | {large:.2f} | {large / small:.1f} |", flush=True)


def with_follow_up(frame: pd.DataFrame) -> pd.DataFrame:
    years = np.random.default_rng(0).uniform(0.1, 8, len(frame))
    return frame.assign(risk=1 / (1 + np.exp(-frame.marker)), years=years)


def analyses() -> dict[str, Callable[[pd.DataFrame], object]]:
    model, few = parse_model(MODEL), {"bootstraps": 20}
    found: dict[str, Callable[[pd.DataFrame], object]] = {
        verb: partial(in_python, verb, model, **few if verb in RESAMPLING else {}) for verb in WORKS
    }
    timed = {"outcome": "event", "time": "years", "horizon": "5 years"}
    trial = {"outcome": "event", "arm": "smoker", "cluster": "clinic"}
    return found | {
        "validate over time": partial(calibrant.validate, "column:risk", **timed),
        "impact-study": partial(calibrant.impact_study, **trial),
        "predict": partial(calibrant.predict, model),
    }


def seconds(analyse: Callable[[pd.DataFrame], object], frame: pd.DataFrame) -> float:
    """The least of three runs."""
    return min(timeit.repeat(partial(analyse, frame), timer=time.process_time, number=1, repeat=3))


if __name__ == "__main__":
    main()
