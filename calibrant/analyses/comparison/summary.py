"""The answer of a comparison in plain words."""

from collections.abc import Sequence

from calibrant.analyses.comparison.result import Entry, Standing
from calibrant.analyses.fingerprint import HERE, proviso
from calibrant.analyses.phrases import listed
from calibrant.cohorts.prepared import PreparedCohort

BEST_AT = {
    "c_statistic": "ranks patients best",
    "brier": "gives the most accurate risks",
    "rmse": "has the smallest errors",
}
ALIKE_IN = {
    "c_statistic": "how well they rank patients",
    "brier": "the accuracy of their risks",
    "rmse": "the size of their errors",
}
MOST_NAMED = 3


def summary(
    entries: Sequence[Entry], standings: Sequence[Standing], flattered: Sequence[str]
) -> str:
    models = [entry.model for entry in entries]
    names = {one.id: f"“{one.name}”" for one in models}
    if len(set(names.values())) < len(names):
        names = {model: model for model in names}
    if flattered:
        return (
            f"No winner is named, since {listed([names[one] for one in flattered])} "
            f"{'were' if flattered[1:] else 'was'} {HERE}, which gives an unfair lead. Compare the "
            "models in other patients."
        )
    return " ".join(
        _sentence(one, names, sum(one.measure in entry.measures for entry in entries))
        for one in standings
    )


def _sentence(standing: Standing, names: dict[str, str], entrants: int) -> str:
    leader, level = names[standing.leader], [names[model] for model in standing.level]
    if not level:
        return f"{leader} clearly {BEST_AT[standing.measure]}."
    settle = (
        f"; at these estimates, that would take about {standing.rows_needed:,} patients."
        if standing.rows_needed
        else f"; {'the nearest is' if level[1:] else 'they are'} too close for any likely cohort to settle."
    )
    if len(level) == entrants - 1 and entrants == 2:
        return f"These data cannot separate {leader} and {level[0]} in {ALIKE_IN[standing.measure]}{settle}"
    others = listed(level) if len(level) <= MOST_NAMED else f"{len(level)} of the others"
    return f"{leader} {BEST_AT[standing.measure]} here, but these data cannot separate it from {others}{settle}"


def field_cautions(
    cohorts: Sequence[PreparedCohort], entries: Sequence[Entry], flattered: Sequence[str]
) -> list[str]:
    found = []
    for model in (one.model for one in cohorts):
        unfair = f"{model.name} was {HERE}, which flatters it. The comparison is not fair."
        found += [unfair] if model.id in flattered else proviso(model)
    found += [
        f"{entry.model.name} has a C statistic below 0.5. A higher value always counts as a higher "
        "risk: check which way it runs, and which value of the outcome is the event."
        for entry in entries
        if "c_statistic" in entry.measures and (entry.measures["c_statistic"].estimate or 0) < 0.5
    ]
    outcomes = sorted({one.model.outcome.name for one in cohorts} - {"the outcome"})
    if len(outcomes) > 1:
        found.append(
            f"The models name their outcomes differently: {listed([f'“{o}”' for o in outcomes])}. "
            "Check that yours is a fair test of each."
        )
    return found
