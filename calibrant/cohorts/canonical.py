"""An order for the rows, and a digest of them, that depend only on their values."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from calibrant.arrays import Floats, Integers

Hashes = NDArray[np.uint64]
_BLOCK = 2**15
_NAN = np.uint64(0x7FF8 << 48)


def canonical_order(
    named: dict[str, Floats], unnamed: Iterable[Floats], patient: Integers | None
) -> tuple[Integers, Integers | None, str]:
    """The order, the patients renumbered in that order, and the digest.

    Rows are sorted by a 64-bit hash of their values. A patient's rows stay together, and patients
    are sorted by the sum of their rows' hashes. Whatever ties is identical, so its order is moot.
    """
    extras = sorted(unnamed, key=lambda values: int(hash_rows([values]).sum()))
    hashes = hash_rows([*(named[name] for name in sorted(named)), *extras])
    if patient is None:
        order = np.argsort(hashes)
    else:
        totals = np.zeros(patient.max() + 1, np.uint64)
        np.add.at(totals, patient, _mix(hashes.copy()))
        rank = np.empty(len(totals), np.intp)
        rank[np.argsort(totals)] = np.arange(len(totals))
        order = np.lexsort((hashes, rank[patient]))
        patient = np.concatenate([[0], np.cumsum(np.diff(patient[order]) != 0)])
    digest = hashlib.sha256(" ".join(sorted(named)).encode())
    digest.update(hashes[order].astype("<u8").tobytes())
    digest.update(b"" if patient is None else patient.astype("<i8").tobytes())
    return order, patient, digest.hexdigest()


def hash_rows(columns: Sequence[Floats]) -> Hashes:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for start in range(0, len(hashes), _BLOCK):
        block = hashes[start : start + _BLOCK]
        for values in columns:
            part = values[start : start + _BLOCK] + 0.0  # So that -0 is 0.
            bits = part.view(np.uint64)
            bits[np.isnan(part)] = _NAN
            block ^= bits
            _mix(block)
    return hashes


def _mix(hashes: Hashes) -> Hashes:
    """One step of SplitMix64 (Steele, Lea and Flood, 2014), in place."""
    hashes += np.uint64(0x9E3779B97F4A7C15)
    hashes ^= hashes >> np.uint64(30)
    hashes *= np.uint64(0xBF58476D1CE4E5B9)
    hashes ^= hashes >> np.uint64(27)
    hashes *= np.uint64(0x94D049BB133111EB)
    hashes ^= hashes >> np.uint64(31)
    return hashes
