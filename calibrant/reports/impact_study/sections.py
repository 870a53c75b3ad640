"""The sections of an impact study's report."""

from collections.abc import Mapping

from calibrant.analyses.impact_study.result import ImpactStudyResult
from calibrant.analyses.phrases import counted, listed, p_phrase
from calibrant.analyses.results import Measure, TestResult
from calibrant.reports import formatting
from calibrant.reports.command import COHORT
from calibrant.reports.formatting import (
    ABSENT,
    Format,
    count,
    decimals,
    percentage,
    with_interval,
)
from calibrant.reports.impact.sentences import per_thousand, scaled
from calibrant.reports.impact_study import pictures, sentences
from calibrant.reports.impact_study.sentences import ratio
from calibrant.reports.patients import flow_table, share
from calibrant.reports.record import record
from calibrant.reports.structure import Block, Chart, Figure, Figures, Report, Section, Table, Text

Shown = dict[str, tuple[str, Format, str]]
EFFECTS: Shown = {
    "risk_difference": ("Risk difference", per_thousand, "Events in 1,000 patients"),
    "risk_ratio": ("Risk ratio", ratio, "With the model, over without"),
    "odds_ratio": ("Odds ratio", ratio, "With the model, over without"),
    "number_needed": ("Number needed to treat", scaled(1), "Patients for each event changed"),
}
PAIRED: Shown = {
    "changed": ("Decisions changed", percentage, "In either direction"),
    "risk_difference": ("Net change", per_thousand, "Decisions to act, in 1,000"),
    "odds_ratio": ("Odds ratio", ratio, "Changes to acting, for each one away"),
    "towards_outcome": ("Towards the outcome", percentage, "Of the changes"),
}
ADHERENCE = {
    "followed": "Agreed with the advice",
    "acted_when_advised": "Acted when advised to",
    "withheld_when_advised": "Held back when advised to",
}
TERMS = {
    "intercept": "Intercept",
    "trend": "Trend before",
    "level": "Change in level",
    "trend_change": "Change in trend",
}
GROUPS = {
    "intervention": "With the model",
    "control": "Without it",
    "before": "Before seeing it",
    "after": "After seeing it",
}


def command_arguments(result: ImpactStudyResult) -> list[str]:
    return [COHORT]


def report(result: ImpactStudyResult) -> Report:
    sections = [
        Section("", _answer(result)),
        Section("", _pictures(result)),
        Section("", _decisions(result) if result.changes else [_effects(result)]),
        Section(
            "What this study can and cannot establish",
            [Text(f"{at}. {text}", "note") for at, text in enumerate(sentences.scope(result), 1)],
        ),
        Section("The arms", _arms(result), folded=True),
        Section("The segmented regression", _segmented(result), folded=True),
        Section("Adherence to the advice", _adherence(result), folded=True),
        Section("Patients", [flow_table(result)], folded=True),  # type: ignore[arg-type]
        record(result, sentences.methods(result)),
    ]
    return Report("Impact study", _subtitle(result), sections)


def _subtitle(result: ImpactStudyResult) -> str:
    parts = [f"{sentences.DESIGNS[result.design].capitalize()}: {counted(result.n, 'patient')}"]
    parts += [f" in {counted(result.clusters, 'cluster')}"] if result.clusters else []
    parts += [f" over {counted(len(result.periods), 'period')}"] if result.periods else []
    parts += (
        [f", {result.events:,} with the outcome ({result.mapping.outcome})"]
        if result.mapping.outcome
        else []
    )
    if excluded := result.flow.uploaded - result.flow.analysed:
        parts.append(f"; {counted(excluded, 'row')} excluded")
    if name := result.model.name if result.model else result.options.model:
        parts.append(f". Model in use: {name}")
    return "".join(parts) + "."


def _answer(result: ImpactStudyResult) -> list[Block]:
    shown, figures = PAIRED if result.changes else EFFECTS, []
    for name, (label, show, meaning) in shown.items():
        if (one := result.measures.get(name)) and not (
            name == "number_needed" and result.descriptive
        ):
            limits = formatting.interval(one, show) or one.note or ""
            if name == "number_needed" and (change := result.measures["risk_difference"].estimate):
                meaning = f"Patients for one event {'more' if change > 0 else 'fewer'}"
            figures.append(Figure(label, formatting.estimate(one, show), limits, meaning))
    return [
        sentences.verdict(result),
        Text(sentences.answer(result), "lede"),
        *(Text(text) for text in [sentences.adherence(result)] if text),
        Figures(figures),
        *(Text(caution, "caution") for caution in result.cautions),
    ]


def _pictures(result: ImpactStudyResult) -> list[Block]:
    if result.series:
        spec = pictures.time_series(result.periods, result.series)
        return [Chart("The outcome over time", spec, wide=True)]
    if result.steps:
        spec = pictures.roll_out(result.periods, result.steps)
        return [Chart("The roll-out, with the patients in each period", spec, wide=True)]
    return []


def _tested(test: TestResult) -> str:
    return f"{test.method}: {'no p-value' if test.p is None else p_phrase(test.p)}"


def _effects(result: ImpactStudyResult) -> Table:
    descriptive = " (descriptive)" * (result.design == "before-after")
    analyses: dict[str, Mapping[str, Measure]] = {}
    if result.series:
        analyses["At the change, against the trend"] = result.measures
        analyses["In the last period, against the trend"] = result.series.at_end
    if result.adjusted:
        analyses[f"Adjusted for {listed(result.adjusted_for)}{descriptive}"] = result.adjusted
    analyses["Crude" + (descriptive or ", ignoring time" * bool(result.periods))] = result.crude
    names = list(result.crude)
    rows = [
        [label, *(with_interval(measures[name], EFFECTS[name][1]) for name in names)]
        for label, measures in analyses.items()
    ]
    notes = [_tested(result.test)]
    notes += [f" on {decimals(1)(result.df)} degrees of freedom"] if result.df else []
    notes += [". Every interval allows for the clusters"] if result.clusters else []
    notes += (
        []
        if result.icc is None
        else [f"; the intra-cluster correlation is {decimals(3)(result.icc)}"]
    )
    headings = ["Analysis", "Risk difference, in 1,000", "Risk ratio", "Odds ratio"]
    return Table("With the model against without it", headings, rows, "".join(notes) + ".")


def _decisions(result: ImpactStudyResult) -> list[Block]:
    changes = result.changes
    assert changes is not None
    rows = [
        ["Act", share(changes.both, result.n), share(changes.stopped, result.n)],
        ["Do not act", share(changes.started, result.n), share(changes.neither, result.n)],
    ]
    note = result.test.note or f"{_tested(result.test)}."
    blocks: list[Block] = [
        Table("Decisions", ["Before seeing it", "After: act", "After: do not act"], rows, note)
    ]
    if "change_in_events" in result.measures:
        sides = {
            "Had the outcome": ("change_in_events", "A rise"),
            "Did not": ("change_in_others", "A fall"),
        }
        rows = [
            [side, with_interval(result.measures[name], per_thousand), good]
            for side, (name, good) in sides.items()
        ]
        headings = ["Patients who", "Change in decisions to act, in 1,000", "Towards the outcome"]
        blocks.append(Table("Changes by the true outcome", headings, rows, prose=1))
    return blocks


def _arms(result: ImpactStudyResult) -> list[Block]:
    arms = {"intervention": result.intervention, "control": result.control}
    rows = [
        [
            GROUPS[name],
            count(arm.clusters) if arm.clusters else ABSENT,
            count(arm.n),
            count(arm.events),
            with_interval(arm.risk, percentage),
        ]
        for name, arm in arms.items()
        if arm
    ]
    return (
        [Table("Outcomes by arm", ["Arm", "Clusters", "Patients", "Events", "Risk"], rows)]
        if rows
        else []
    )


def _segmented(result: ImpactStudyResult) -> list[Block]:
    if not (series := result.series):
        return []
    rows = [
        [TERMS[name], with_interval(one, decimals(4))] for name, one in series.coefficients.items()
    ]
    note = (
        f"Trends are for each {series.unit}. The periods vary {ratio(series.dispersion)} times as much as "
        f"chance alone would give, and neighbouring residuals correlate by {ratio(series.autocorrelation)}."
    )
    return [Table("Coefficients", ["Term", "Log odds"], rows, note)]


def _adherence(result: ImpactStudyResult) -> list[Block]:
    if not result.adherence:
        return []
    names = list(next(iter(result.adherence.values())))
    rows = [
        [GROUPS[group], *(with_interval(measures[name], percentage) for name in names)]
        for group, measures in result.adherence.items()
    ]
    note = "Among the patients for whom it was recorded."
    return [Table("Adherence", ["Decisions", *(ADHERENCE[name] for name in names)], rows, note)]
