"""Say in plain words which update was chosen, and why."""

from calibrant.analyses.phrases import listed, p_phrase
from calibrant.analyses.refitting.result import Assessment
from calibrant.analyses.refitting.setting import Setting
from calibrant.analyses.results import Measure
from calibrant.analyses.update.result import Step
from calibrant.stats.updating import INTERCEPT, ORIGINAL, Ladder

CHANGES = {
    "original": "no change",
    "intercept": "a new intercept",
    "recalibrate": "a new intercept and slope",
    "revise": "a revision of the chosen coefficients",
    "refit": "a refit of all coefficients",
}


def summary(
    setting: Setting,
    ladder: Ladder,
    steps: dict[str, Step],
    method: str,
    automatic: bool,
    offered: str | None,
) -> str:
    before, after = (
        steps["original"].performance if "original" in steps else None,
        steps[method].performance,
    )
    assert after is not None
    if method == "stack":
        sentences = [
            _stacking(
                [parent.name for parent in setting.parents],
                ladder.coefficients[method][1:].tolist(),
            )
        ]
    elif before is None:
        sentences = [
            "The score was turned into a prediction for these patients, by fitting an intercept and a slope."
        ]
    else:
        sentences = [
            _why(ladder, method, not automatic),
            _effect(ladder, method, setting.outcome.ratio),
        ]
    if offered:
        sentences.append(_offer(after.measures["oe_ratio"]))
    elif before and method != "original":
        sentences.append(_gain(before, after))
    return " ".join(filter(None, sentences))


def _why(ladder: Ladder, method: str, asked: bool) -> str:
    """The reason for a step of the ladder."""
    tests, largest = ladder.tests, CHANGES[ladder.largest]
    if asked:
        agreement = (
            "also the closed test's choice"
            if method == ladder.selected
            else f"the closed test would choose {CHANGES[ladder.selected]}"
        )
        return f"As asked, the model was given {CHANGES[method]} ({agreement})."
    if method == "original":
        return (
            f"There is no clear evidence for a change: {largest} does not do clearly better than "
            f"the original model ({p_phrase(tests[method].p)})."
        )
    simpler = list(tests)[list(tests).index(method) - 1] if method in tests else list(tests)[-1]
    lacking = (
        "The original model" if simpler == "original" else CHANGES[simpler].capitalize() + " alone"
    )
    reason = f"{lacking} falls clearly short ({p_phrase(tests[simpler].p)})"
    if method in tests:
        reason += f", and {largest} adds nothing clear ({p_phrase(tests[method].p)})"
    return f"The smallest change that these patients call for is {CHANGES[method]}. {reason}."


def _effect(ladder: Ladder, method: str, ratio: str | None) -> str:
    """What the change does to a prediction."""
    coefficients = ladder.coefficients[method]
    if method == "intercept":
        return (
            f"It {'raises' if coefficients[INTERCEPT] > 0 else 'lowers'} every patient's "
            f"{'risk' if ratio else 'prediction'} and leaves their order as it was."
        )
    if method == "recalibrate" and coefficients[ORIGINAL] > 0:
        spread = "further apart" if coefficients[ORIGINAL] > 1 else "closer together"
        return (
            f"It moves high and low {'risks' if ratio else 'predictions'} {spread} and leaves the "
            "patients' order as it was."
        )
    if method == "refit":
        return (
            f"To limit overfitting, {ladder.shrinkage or 0:.0%} of the refit's departure from the "
            "recalibrated model is kept."
        )
    return ""


def _offer(ratio: Measure) -> str:
    direction = "more" if (ratio.estimate or 0) > 1 else "fewer"
    return (
        f"Even so, there were {direction} events than it expected (observed/expected {ratio.estimate:.2f}, "
        f"{ratio.lower:.2f} to {ratio.upper:.2f}), so consider the new intercept."
    )


def _gain(before: Assessment, after: Assessment) -> str:
    """The change in the overall error, on held-out rows if there are any."""
    old, new = (each.held_out or each.measures for each in (before, after))
    name, label = (
        ("brier", "Brier score") if "brier" in new else ("rmse", "root mean squared error")
    )
    start, end = (measures[name].estimate if name in measures else None for measures in (old, new))
    if start is None or end is None:
        return ""
    where = "In the held-out rows" if after.held_out else "Corrected for optimism"
    shown = [f"{value:#.3g}" for value in (start, end)]
    if shown[0] == shown[1]:
        return f"{where}, the {label} stays at {shown[0]}."
    return f"{where}, the {label} {'improves' if end < start else 'worsens'} from {shown[0]} to {shown[1]}."


def _stacking(names: list[str], weights: list[float]) -> str:
    used = [
        f"{weight:.2f} on {name}" for name, weight in zip(names, weights, strict=True) if weight
    ]
    unused = [name for name, weight in zip(names, weights, strict=True) if not weight]
    return f"The best combination puts a weight of {listed(used)}." + (
        f" It makes no use of {listed(unused)}." if unused else ""
    )
