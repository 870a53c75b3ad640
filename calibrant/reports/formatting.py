"""Numbers as reports print them."""

import math
from collections.abc import Callable

from calibrant.analyses.results import Measure

Format = Callable[[float], str]
ABSENT = "–"


def decimals(places: int) -> Format:
    def show(value: float) -> str:
        if abs(value) >= 1e7:
            return f"{value:.1e}".replace("-", "−")
        return f"{round(value, places) + 0.0:,.{places}f}".replace("-", "−")

    return show


def significant(value: float, figures: int = 3) -> str:
    """At least `figures` significant figures, and never an exponent for an everyday number."""
    places = figures - 1 - math.floor(math.log10(abs(value))) if value else 0
    return decimals(min(max(places, 0), 8))(value)


def exact(value: float) -> str:
    """A value that the user gave or will type again, such as a cut-off."""
    return f"{value:.6g}".replace("-", "−")


def exact_percentage(value: float) -> str:
    return exact(100 * value) + "%"


def small(value: float) -> str:
    """Three decimals, or more where a rare outcome would otherwise show as 0.000."""
    return decimals(3)(value) if abs(value) >= 0.01 or abs(value) < 5e-7 else significant(value, 2)


def percentage(value: float) -> str:
    """One decimal, or more for a rare outcome. Nothing short of certainty shows as 100%."""
    if 0.9995 <= value < 1 - 1e-12:
        return ">99.9%"
    size = abs(value)
    return (
        decimals(1 if size >= 0.01 or size < 1e-9 else 2 if size >= 0.001 else 3)(100 * value) + "%"
    )


def count(value: float) -> str:
    return f"{value:,.0f}"


def p_value(p: float | None) -> str:
    return ABSENT if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def estimate(measure: Measure, show: Format) -> str:
    return ABSENT if measure.estimate is None else show(measure.estimate)


def interval(measure: Measure, show: Format) -> str:
    if measure.lower is None or measure.upper is None:
        return ""
    return f"{show(measure.lower)} to {show(measure.upper)}"


def with_interval(measure: Measure, show: Format) -> str:
    limits = interval(measure, show)
    return f"{estimate(measure, show)} ({limits})" if limits else estimate(measure, show)
