"""A noisy summary of a cohort, which shows an overlap of hundreds of patients but not of one.

It is a count sketch with Gaussian noise. The hash of a patient's predictors picks one of 512
totals and adds 1 or -1 to it, and each total gets noise with an SD of 4. Outcomes play no part.

One patient moves one total by at most a quarter of that SD. So, even with the other patients'
share of the totals known, the best test for that patient is between N(0, 1) and N(0.25, 1): at
the 5% level it has a power of 8%. For m patients together the shift is up to 0.25·√m.
"""

from collections.abc import Mapping

import numpy as np

from calibrant.arrays import Floats, Integers
from calibrant.cohorts.canonical import Hashes, hash_rows

TOTALS = 512
NOISE = 4
CRITICAL = 3.1
"""Exceeded by chance 1 time in 1,000."""
MIDDLE = 7.5
"""Each total is kept as one hexadecimal digit, and this stands for 0."""
WORD = 64


def sketch(inputs: Mapping[str, Floats], patient: Integers | None, secret: int) -> str:
    """`secret` seeds the noise, so nothing that is published may give it away."""
    hashes, counts = _patterns(inputs, patient)
    totals = _totals(hashes[counts == 1]) + np.random.default_rng(secret).normal(0, NOISE, TOTALS)
    rows = len(next(iter(inputs.values())))
    levels = np.clip(np.rint(totals / _step(rows) + MIDDLE), 0, 2 * MIDDLE).astype(int)
    digits = "".join(f"{level:x}" for level in levels)
    return " ".join(digits[start : start + WORD] for start in range(0, TOTALS, WORD))


def evidence(text: str, rows: int, inputs: Mapping[str, Floats], patient: Integers | None) -> float:
    """A z score for these patients being among the `rows` that were sketched.

    The product of two sketches estimates how many patterns of values they share. Different people
    can share one too, so only those that occur once are used, and chance matches are taken off.
    If d patterns occur twice among these m patients, at most about 2d·rows/m match by chance; and
    no pattern occurs exactly once in another sample with a probability above 1/e.
    """
    theirs = (np.array([int(digit, 16) for digit in text if digit != " "]) - MIDDLE) * _step(rows)
    hashes, counts = _patterns(inputs, patient)
    if not len(single := hashes[counts == 1]):
        return 0.0
    twice = np.count_nonzero(counts == 2) + 1
    chance = min(2 * twice * rows / counts.sum(), len(single) / np.e)
    return float((_totals(single) @ theirs - chance) / np.sqrt(len(single) * np.mean(theirs**2)))


def _patterns(inputs: Mapping[str, Floats], patient: Integers | None) -> tuple[Hashes, Integers]:
    """The different rows, and how many patients have each. One row stands for a patient's several.

    Single precision hides the rounding that a change of unit leaves.
    """
    with np.errstate(over="ignore"):
        hashes = hash_rows([inputs[key].astype(np.float32).astype(float) for key in sorted(inputs)])
    if patient is not None:
        order = np.argsort(hashes)
        hashes = hashes[order][np.unique(patient[order], return_index=True)[1]]
    return np.unique(hashes, return_counts=True)


def _totals(hashes: Hashes) -> Floats:
    counts = np.bincount((hashes % np.uint64(2 * TOTALS)).astype(np.intp), minlength=2 * TOTALS)
    return (counts[:TOTALS] - counts[TOTALS:]).astype(float)


def _step(rows: int) -> float:
    """A third of a total's SD."""
    return float(np.sqrt(rows / TOTALS + NOISE**2) / 3)
