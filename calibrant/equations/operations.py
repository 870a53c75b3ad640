"""What each operator and function computes. NaN means missing or undefined, and propagates."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from calibrant.arrays import Floats
from calibrant.equations.syntax import Node

# Numbers this close count as equal, as in a spreadsheet: 110 / 0.55 is not below 200.
ROUNDING_NOISE = 2.0**-48


def evaluate(node: Node, values: Mapping[str, Floats]) -> Any:
    """Evaluate a bound tree. The caller silences NumPy's floating-point warnings."""
    if node.op == "number":
        return np.float64(node.value)
    if node.op == "name":
        return values[node.value]
    return OPERATIONS[node.op](*(evaluate(arg, values) for arg in node.args))


def finite(x: Any) -> Any:
    infinite = np.isinf(x)
    return np.where(infinite, np.nan, x) if infinite.any() else x


def _flag(truth: Any, unknown: Any) -> Any:
    return np.where(unknown, np.nan, truth) if unknown.any() else truth.astype(np.float64)


def _comparison(test: np.ufunc) -> Callable[[Any, Any], Any]:
    def compare(a: Any, b: Any) -> Any:
        gap = a - b
        gap = gap * (np.abs(gap) > ROUNDING_NOISE * np.abs(b))
        return _flag(test(gap, 0), np.isnan(gap))

    return compare


def _and(a: Any, b: Any) -> Any:
    """False if either is false, even when the other is unknown."""
    false = (a == 0) | (b == 0)
    return _flag(~false, (np.isnan(a) | np.isnan(b)) & ~false)


def _not(a: Any) -> Any:
    return _flag(a == 0, np.isnan(a))


def _or(a: Any, b: Any) -> Any:
    return _not(_and(_not(a), _not(b)))


def _cases(*args: Any) -> Any:
    """The value after the first true condition; a last, unpaired argument is the default."""
    result = args[-1] if len(args) % 2 else np.float64(np.nan)
    for index in reversed(range(0, len(args) - 1, 2)):
        condition = args[index]
        result = np.where(condition != 0, args[index + 1], result)
        if (unknown := np.isnan(condition)).any():
            result = np.where(unknown, np.nan, result)
    return result


def _power(base: Any, exponent: Any) -> Any:
    result = finite(base**exponent)
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, result)  # NaN ** 0 is 1.


def _floor(x: Any) -> Any:
    above = np.ceil(x)
    return np.where(above - x <= ROUNDING_NOISE * np.abs(x), above, np.floor(x))


def _round(x: Any, places: Any = 0.0) -> Any:
    """Halves go away from zero, as they do on paper."""
    scale = 10.0**places
    return np.sign(x) * _floor(np.abs(x) * scale + 0.5) / scale


def logistic(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _calendar(days: Any) -> tuple[Any, Any, Any]:
    """Year, month and day of the month, from days since 1970."""
    known = np.abs(days) < 1e7
    dates = np.floor(np.where(known, days, 0)).astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    return np.where(known, year + 1970.0, np.nan), month, (dates - months).astype(np.int64)


def _years_between(start: Any, end: Any) -> Any:
    """Calendar years, so that the whole part is the age at the last birthday."""
    years, months, days = (b - a for a, b in zip(_calendar(start), _calendar(end), strict=True))
    return years + (months + days / 31) / 12


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: finite(a / b),
    "^": _power,
    "negative": np.negative,
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "==": _comparison(np.equal),
    "!=": _comparison(np.not_equal),
    "and": _and,
    "or": _or,
    "not": _not,
    "in": lambda x, *options: _flag(
        reduce(np.logical_or, (x == option for option in options)), np.isnan(x)
    ),
    "if": _cases,
    "cases": _cases,
    "sum": lambda *args: reduce(np.add, args),
    "min": lambda *args: reduce(np.minimum, args),
    "max": lambda *args: reduce(np.maximum, args),
    "clamp": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "abs": np.abs,
    "floor": _floor,
    "round": _round,
    "sqrt": np.sqrt,
    "exp": lambda x: finite(np.exp(x)),
    "ln": lambda x: finite(np.log(x)),
    "log2": lambda x: finite(np.log2(x)),
    "log10": lambda x: finite(np.log10(x)),
    "logistic": logistic,
    "logit": lambda p: np.log(p) - np.log1p(-p),
    "cloglog": lambda p: np.log(-np.log1p(-p)),
    "inv_cloglog": lambda x: -np.expm1(-np.exp(x)),
    "probability": lambda p: np.where((p >= 0) & (p <= 1), p, np.nan),
    "missing": lambda x: np.isnan(x).astype(np.float64),
    "year": lambda days: _calendar(days)[0],
    "days_between": lambda start, end: end - start,
    "years_between": _years_between,
}

DATE_FUNCTIONS = ("year", "days_between", "years_between")
# The functions that an expression may call, with their least and greatest number of arguments.
FUNCTIONS: dict[str, tuple[int, int]] = {
    **dict.fromkeys(("abs", "floor", "sqrt", "exp", "ln", "log2", "log10"), (1, 1)),
    **dict.fromkeys(("logistic", "logit", "cloglog", "inv_cloglog", "probability"), (1, 1)),
    **dict.fromkeys(("missing", "year", "date"), (1, 1)),
    **dict.fromkeys(("days_between", "years_between"), (2, 2)),
    **dict.fromkeys(("min", "max", "cases"), (2, 250)),
    "sum": (1, 1000),
    "round": (1, 2),
    "clamp": (3, 3),
    "rcs": (2, 3),
}
