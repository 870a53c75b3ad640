"""Say in plain words what the added predictors bring."""

from calibrant.analyses.extension.result import Added, Finding
from calibrant.analyses.phrases import listed, p_phrase
from calibrant.analyses.results import Measure, TestResult
from calibrant.stats.updating import ALPHA


def finding(first: TestResult, second: TestResult, collinear: bool) -> Finding:
    """A predictor is new information only if it also adds to the model's own predictors, refitted."""
    if first.p is None or first.p >= ALPHA:
        return "no clear evidence"
    if second.p is None:
        return "stands in" if collinear else "improves the predictions"
    return "new information" if second.p < ALPHA else "stands in"


def summary(added: list[Added], ratio: str | None, main: str, change: Measure) -> str:
    sentences = [_one(added[0], ratio)] if len(added) == 1 else _several(added)
    if change.estimate is not None and change.lower is not None:
        label = "C" if main == "c_statistic" else main.upper()
        sentences.append(
            f"Corrected for optimism, {label} changes by {change.estimate:+.3f} "
            f"({change.lower:+.3f} to {change.upper:+.3f})."
        )
    return " ".join(sentences).replace("(-", "(−").replace(" -", " −")


def _one(item: Added, ratio: str | None) -> str:
    contrast, effect = next(iter(item.effects.items()))
    evidence = p_phrase(item.against_recalibrated.p or 0)
    if (
        effect.estimate is not None
        and effect.lower is not None
        and (len(item.effects) == 1 or contrast.startswith("per "))
    ):
        evidence = (
            f"{ratio or 'difference'} {effect.estimate:#.3g}, {contrast}; 95% CI "
            f"{effect.lower:#.3g} to {effect.upper:#.3g}; {evidence}"
        )
    name = f"“{item.column}”"
    return {
        "new information": (
            f"{name} adds new information to the model ({evidence}). It does so even when the "
            "model's own coefficients are refitted."
        ),
        "stands in": (
            f"{name} improves the recalibrated model ({evidence}), but adds nothing clear once "
            "the model's own coefficients are refitted. It stands in for a predictor that the "
            "model has: refit the model instead."
        ),
        "improves the predictions": (
            f"{name} improves the recalibrated predictions ({evidence}). Without a refit, it is "
            "not known whether it only stands in for a predictor that the model has."
        ),
        "no clear evidence": (
            f"There is no clear evidence that {name} adds to the recalibrated model ({evidence})."
        ),
    }[item.finding]


def _several(added: list[Added]) -> list[str]:
    openings: dict[Finding, str] = {
        "new information": "New information comes from {}.",
        "stands in": "What {} would add, a refit of the model's own predictors gives too.",
        "improves the predictions": (
            "The predictions improve with {}, which may only stand in for what the model has."
        ),
        "no clear evidence": "There is no clear evidence for {}.",
    }
    groups = {
        found: [f"“{item.column}”" for item in added if item.finding == found] for found in openings
    }
    return [openings[found].format(listed(names)) for found, names in groups.items() if names]
