"""Calibrant beside R on the same simulated files, as ratios of CPU time within one run.

Each side runs in a fresh process, on one thread. Loading the packages and the file is not timed,
except in the row for the whole process. R needs rms, riskRegression, pROC, mice and data.table.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

SIZES = (2000, 40_000, 1_000_000)
PATIENCE = 120
PREDICTORS = [f"x{index}" for index in range(1, 11)]
COEFFICIENTS = [0.45, -0.3] * 5


def write_cohort(path: Path, rows: int) -> None:
    """Six normal and four yes/no predictors, about 15% events, and a mildly miscalibrated model."""
    import pandas as pd

    random = np.random.default_rng(rows)
    x = np.hstack([random.normal(size=(rows, 6)).round(3), random.random((rows, 4)) < 0.4])
    linear = -2.2 + x @ COEFFICIENTS
    frame = pd.DataFrame(x, columns=PREDICTORS).astype(dict.fromkeys(PREDICTORS[6:], int))
    frame["risk"] = (1 / (1 + np.exp(-linear))).round(8)
    frame["y"] = (random.logistic(size=rows) < 0.9 * linear - 0.1).astype(int)
    for index in (1, 2, 3):
        frame[f"gappy{index}"] = frame[f"x{index}"].mask(random.random(rows) < 0.2)
    event, lost = 5 * random.exponential(size=rows) / np.exp(linear), random.uniform(0, 12, rows)
    frame["years"] = (np.ceil(np.minimum(event, lost) * 365.25) / 365.25).round(6)
    frame.assign(status=(event < lost).astype(int)).to_csv(path, index=False)


def model_text() -> str:
    kinds = {
        name: {"type": "number" if index < 6 else "boolean"}
        for index, name in enumerate(PREDICTORS)
    }
    outcome, terms = (
        {"type": "binary", "name": "the event"},
        dict(zip(PREDICTORS, COEFFICIENTS, strict=True)),
    )
    return json.dumps(
        {
            "format": 1,
            "id": "timed",
            "name": "Timed",
            "outcome": outcome,
            "predictors": kinds,
            "intercept": -2.2,
            "terms": terms,
        }
    )


# Each takes the cohort as a data frame, and returns the call to time.


def validation(frame: Any) -> Callable[[], Any]:
    import calibrant

    return lambda: (
        calibrant.validate("column:risk", frame[["risk", "y"]], outcome="y")
        .measures["c_statistic"]
        .estimate
    )


def survival(frame: Any) -> Callable[[], Any]:
    import calibrant

    columns = frame[["risk", "years", "status"]]
    return lambda: (
        calibrant.validate("column:risk", columns, outcome="status", time="years", horizon=5)
        .measures["harrell_c"]
        .estimate
    )


def bootstrap(frame: Any) -> Callable[[], Any]:
    from calibrant.stats.discrimination import Ranking
    from calibrant.stats.resampling import resample, streams
    from calibrant.stats.sample import Sample

    sample, risk = Sample(frame.y.to_numpy(float)), frame.risk.to_numpy()

    def run() -> float:
        pairs = Ranking.of(risk).pairs(sample.event)
        return np.quantile(
            [pairs.area(resample(sample, one).counts) for one in streams(1, 1000)], 0.025
        )

    return run


def optimism(frame: Any) -> Callable[[], Any]:
    from calibrant.stats.binary import Binary
    from calibrant.stats.estimates import Estimate
    from calibrant.stats.resampling import Optimism, judge_each, streams
    from calibrant.stats.sample import Sample

    def run() -> float:
        outcome, found, none = Binary(Sample(frame.y.to_numpy(float))), Optimism(), np.empty(0)
        columns = np.ascontiguousarray(
            np.vstack([np.ones(len(frame)), frame[PREDICTORS].to_numpy(float).T])
        )
        start = outcome.fit(columns).coefficients

        def refit(drawn: Any, rows: Any) -> dict[str, Any]:
            return {
                "model": drawn.fit(columns.take(rows, axis=1), start=start, rough=True).coefficients
                @ columns
            }

        found.run(outcome, refit, judge_each(outcome, none), streams(1, 200))
        apparent = outcome.performance(start @ columns, none, [None])[0]["c_statistic"]
        return found.corrected("model", "c_statistic", Estimate(apparent)).value

    return run


def imputation(frame: Any) -> Callable[[], Any]:
    from calibrant.stats.chained import Chain, Variable

    def run() -> float:
        names = ["gappy1", "gappy2", "gappy3", *PREDICTORS[3:], "y"]
        chain = Chain([Variable(frame[name].to_numpy(float)) for name in names])
        return np.mean(
            [
                chain.completed(chain.draw(np.random.default_rng(seed)))[0].mean()
                for seed in range(10)
            ]
        )

    return run


class Work(NamedTuple):
    title: str
    peer: str
    tolerance: float
    """How far the answers may differ. Those of random methods differ by Monte Carlo error."""


WORKS = {
    "validation": Work("Binary validation", "`val.prob` plus `Score`", 1e-7),
    "process": Work("Whole process, CSV to result", "the same under `Rscript`", 1e-6),
    "bootstrap": Work("1,000 bootstraps of C", "pROC", 0.006),
    "optimism": Work("Optimism, 200 refits", "rms `validate`", 0.006),
    "imputation": Work("10 imputations", "mice", 0.03),
    "survival": Work("Survival validation", "`Score` plus `concordance`", 1e-7),
}


def time_ours(work: str, path: str) -> None:
    import pandas as pd

    frame = pd.read_csv(path, engine="pyarrow")
    globals()[work](frame[:500])()  # loads what is imported on first use
    call, spent = globals()[work](frame), []
    slow = len(frame) > 100_000 and work not in ("validation", "survival")
    for _ in range(15 if len(frame) < 10_000 else 1 if slow else 3):
        start = time.process_time()
        answer = call()
        spent.append(time.process_time() - start)
    print(statistics.median(spent), answer)


class Run(NamedTuple):
    seconds: float
    answer: float
    mebibytes: float


def run(command: list[Any], whole: bool) -> Run:
    """The median of five whole processes, or one process that repeats its own work."""
    runs = sorted(run_once(command, whole) for _ in range(5 if whole else 1))
    return runs[len(runs) // 2]


def run_once(command: list[Any], whole: bool) -> Run:
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | threads
    ) as process:
        assert process.stdout
        out = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    seconds, answer = (
        (0, json.loads(out)["measures"]["c_statistic"]["estimate"])
        if out.startswith("{")
        else out.split()[-2:]
    )
    return Run(
        usage.ru_utime + usage.ru_stime if whole else float(seconds),
        float(answer),
        usage.ru_maxrss / 1024,
    )


def compare(name: str, cohorts: dict[int, Path], model: Path) -> None:
    work, whole, expected = WORKS[name], name == "process", 0.0
    for rows, path in cohorts.items():
        command = (
            ["calibrant", "validate", model, path, "--outcome", "y", "--json"]
            if whole
            else ["benchmarks.peers", name, path]
        )
        ours, cells = run([sys.executable, "-m", *command], whole), ["no R", "", ""]
        if expected * rows > PATIENCE:
            cells[0] = f"skipped: about {expected * rows:.0f}"
        elif shutil.which("Rscript"):
            theirs = run(["Rscript", Path(__file__).with_suffix(".R"), name, path], whole)
            expected = theirs.seconds / rows if rows > SIZES[0] and not whole else 0
            gap = abs(ours.answer - theirs.answer)
            cells = [
                f"{theirs.seconds:.3f}",
                f"**{theirs.seconds / ours.seconds:.1f}**",
                f"{gap:.0e}",
            ]
            if gap > work.tolerance:
                raise SystemExit(
                    f"{work.title}: Calibrant gave {ours.answer} and R {theirs.answer}."
                )
        row = [work.title, work.peer, f"{rows:,}", f"{ours.seconds:.3f}", *cells]
        print("|", " | ".join([*row, f"{ours.mebibytes:.0f}"]), "|", flush=True)


def main(names: list[str]) -> None:
    print(
        "| Work | Peer | Rows | Calibrant (s) | R (s) | Times as fast | Answers differ by | Peak (MiB) |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        cohorts, model = (
            {rows: Path(folder, f"{rows}.csv") for rows in SIZES},
            Path(folder, "model.yaml"),
        )
        model.write_text(model_text())
        for rows, path in cohorts.items():  # in a child, whose memory the timed ones do not inherit
            subprocess.run(
                [sys.executable, "-m", "benchmarks.peers", "write", path, str(rows)], check=True
            )
        for name in names or WORKS:
            compare(name, cohorts, model)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", path, rows]:
            write_cohort(Path(path), int(rows))
        case [work, path] if path.endswith(".csv"):
            time_ours(work, path)
        case names:
            main(names)
