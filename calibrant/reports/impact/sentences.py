"""A projection in plain words."""

from calibrant.analyses.fingerprint import HERE
from calibrant.analyses.impact.result import ImpactResult, Point
from calibrant.analyses.phrases import percent
from calibrant.reports.formatting import Format, decimals, exact_percentage, significant
from calibrant.reports.structure import Verdict

VERDICTS = {
    "helps": Verdict("Projection: the model would help", "good"),
    "may help": Verdict("Projection: the model may help", "warn"),
    "changes nothing": Verdict("Projection: the model would change nothing", "neutral"),
    "harms": Verdict("Projection: the model would do harm", "bad"),
}
WITHHELD = {
    "practice": "The comparison with current practice is withheld, because",
    "events_prevented": "The events prevented are withheld, because",
    "recalibrated": "The gain from recalibration is withheld, because",
}


def scaled(patients: float) -> Format:
    """A figure for one patient, as a number among so many."""

    def show(value: float) -> str:
        size = abs(value := value * patients)
        return decimals(0)(value) if size >= 9.95 or size < 1e-6 else _fractional(value)

    return show


def _fractional(value: float) -> str:
    return decimals(1)(value) if abs(value) >= 0.095 else significant(value, 1)


per_thousand = scaled(1000)


def probability(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def decision(result: ImpactResult) -> str:
    options = result.options
    if options.actions:
        return " or ".join(options.actions[1:][options.boundary :])
    return options.decision or "intervention"


def events(result: ImpactResult) -> str:
    """What is counted, such as "death within 30 days"."""
    outcome, horizon = result.model.outcome, result.mapping.time and result.mapping.horizon
    return f"{outcome} by {horizon}" if horizon and horizon not in outcome else outcome


def consequences(result: ImpactResult, point: Point) -> str:
    flagged, caught, missed, needless = (
        per_thousand(point.value(name)) for name in ("flagged", "caught", "missed", "needless")
    )
    text = (
        f"At a threshold of {exact_percentage(point.threshold)}, {flagged} in 1,000 patients would be flagged "
        f"for {decision(result)}. That would catch {caught} with the outcome and miss {missed}, and "
        f"{needless} would be flagged needlessly."
    )
    if yearly := result.options.yearly:
        a_year = scaled(yearly)
        text += (
            f" In a year of {yearly:,} patients, {a_year(point.value('flagged'))} would be flagged "
            f"and {a_year(point.value('missed'))} missed."
        )
    return text


def judgement(point: Point) -> str:
    over_all, over_none = point.value("gain_over_all"), point.value("net_benefit")
    default = "everyone" if over_all < over_none else "nobody"
    chance = f"probability {probability(point.chance)}"
    if point.judgement == "changes nothing":
        return f"That is no different from acting on {default} without the model."
    if point.judgement == "harms":
        return (
            f"Using the model would do harm: it is worse than acting on {default}, by the equivalent "
            f"of {per_thousand(-min(over_all, over_none))} more events missed in 1,000. The "
            f"probability that it beats both defaults is {probability(point.chance)}."
        )
    if point.judgement == "may help":
        return (
            f"It seems better than acting on everyone or on nobody, but that is unsure ({chance})."
        )
    return f"That is better than acting on everyone or on nobody ({chance})."


def useful_range(result: ImpactResult) -> str:
    if result.useful_range is None:
        return "At no threshold does the model beat both acting on everyone and acting on nobody."
    low, high = result.useful_range
    if low == high:
        return f"The model beats both defaults only at about {percent(low)}."
    further = " at least" if high == result.grid[-1].threshold else ""
    beaten = [point for point in result.grid if point.judgement in ("helps", "may help")]
    others = ", and at some others" * any(not low <= point.threshold <= high for point in beaten)
    return (
        f"The model beats both defaults at every threshold from {percent(low)} to{further} "
        f"{percent(high)}{others}."
    )


def capacity(result: ImpactResult) -> str:
    if result.capacity_threshold is None:
        return ""
    return (
        f"A capacity of {result.options.capacity:,} a year needs a threshold of "
        f"{exact_percentage(result.capacity_threshold)} or more."
    )


def recalibration(result: ImpactResult) -> str:
    if "recalibrated" not in result.comparisons:
        return ""
    gap = result.comparisons["recalibrated"].differences["net_benefit"]
    if (gain := -(gap.estimate or 0)) <= 1e-9:
        return "Recalibrating it to these patients would gain nothing at this threshold."
    doubt = "" if gap.excludes(0) else ", which may be chance"
    return f"Recalibrating it would add {per_thousand(gain)} in 1,000 to the net benefit{doubt}."


def assumptions(result: ImpactResult) -> list[str]:
    options, odds = result.options, (1 - result.threshold) / result.threshold
    found = [
        "This is a projection: it assumes that the advice is always followed. Only a study can show "
        "what really changes.",
        f"Future patients are like these, and the outcome is {events(result)}."
        if result.model.outcome != "the outcome"
        else "Future patients are like these.",
        f"Catching one event is worth {scaled(1)(odds).removesuffix('.0')} needless interventions, as "
        "the threshold implies. Net benefit weighs the two at that rate.",
    ]
    if options.influence is None:
        found.append("What was done for these patients neither changed nor hid their outcomes.")
    if "events_prevented" in result.measures:
        found.append(
            f"Acting prevents {exact_percentage(options.treatment_effect or 0)} of events at any risk."
        )
    if options.test_harm:
        found.append(
            f"The test's harm takes {per_thousand(options.test_harm)} in 1,000 off the net benefit."
        )
    if options.costed or "events_prevented" in result.measures:
        found.append("The costs or effects that you gave are taken as exact.")
    if result.fitted_here:
        found.append(
            f"The model was {HERE}, "
            + (
                "so its figures are corrected for optimism."
                if result.resamples
                else "but they are so many that optimism is negligible."
            )
        )
    else:
        found.append("The figures assume that none of these patients was used to fit the model.")
    return found
