"""The sections on case mix and on the predictors' effects."""

import math
from dataclasses import replace

from calibrant.analyses.phrases import p_phrase
from calibrant.analyses.results import Measure
from calibrant.analyses.transport.result import (
    SIGNIFICANT,
    Contrast,
    Effects,
    TermEffect,
    TransportResult,
)
from calibrant.reports import formatting
from calibrant.reports.forest import Row, forest
from calibrant.reports.formatting import ABSENT, decimals, p_value, percentage, significant
from calibrant.reports.glossary import THREE, Entry, figure
from calibrant.reports.structure import Block, Chart, Figure, Figures, Table, Text


def _signed(label: str, measure: Measure, meaning: str) -> Figure:
    plain = figure(Entry(label, THREE, meaning), measure)
    return replace(plain, value="+" * ((measure.estimate or 0) >= 0.0005) + plain.value)


def case_mix(result: TransportResult) -> list[Block]:
    mix = result.case_mix
    if not mix.contrasts:
        return []
    cells = {
        "Here": [_summary(one, one.mean, one.sd) for one in mix.contrasts],
        "In development": [
            _summary(c, c.development_mean, c.development_sd) for c in mix.contrasts
        ],
        "Standardised difference": [
            ABSENT if one.difference is None else decimals(2)(one.difference)
            for one in mix.contrasts
        ],
        "Outside the development range": [
            ABSENT if one.outside is None else percentage(one.outside) for one in mix.contrasts
        ],
    }
    cells = {heading: column for heading, column in cells.items() if set(column) != {ABSENT}}
    labels = [f"{c.label}, {c.unit}" if c.unit else c.label for c in mix.contrasts]
    rows = [list(row) for row in zip(labels, *cells.values(), strict=True)]
    note = "Means (SD) and shares, of the recorded values."
    if mix.source:
        note += (
            " A standardised difference is in SDs, and one of 0.5 is large. Where the development "
            "SD is unknown, this cohort's is used."
        )
    source = {
        "rows": f"The cohort is set beside {mix.development_n or 0:,} development rows.",
        "published": "The cohort is set beside the published summaries of the development "
        f"population, which stand in for its rows. {mix.note}".strip(),
        None: "The model's file holds no summaries of the development population, so only this "
        "cohort is described.",
    }
    blocks: list[Block] = [Text(source[mix.source])]
    if mix.membership:
        meaning = (
            "How well the predictors tell the two cohorts apart. 0.5 is alike, 1 is no overlap."
        )
        blocks.append(
            Figures([figure(Entry("Membership C statistic", THREE, meaning), mix.membership)])
        )
    return [*blocks, Table("Case mix", ["Predictor", *cells], rows, note)]


def _summary(contrast: Contrast, mean: float | None, sd: float | None) -> str:
    if mean is None:
        return ABSENT
    if contrast.is_share:
        return percentage(mean)
    return significant(mean) + ("" if sd is None else f" ({significant(sd)})")


def split(result: TransportResult) -> list[Block]:
    if not (found := result.split):
        return []
    rows = [
        Row("In development", found.development),
        Row("Expected here", found.expected),
        Row("Found here", found.here, "own"),
    ]
    caption = (
        "“Expected here” is the model-based concordance: the C that these patients would give if "
        "every coefficient were right. "
    )
    if result.case_mix.source == "rows":
        caption += "The development figure is the same, in the development rows. "
    elif found.development.estimate is not None:
        caption += "The published C may be optimistic, which would count as case mix. "
    if result.mapping.time:
        caption += (
            "“Found here” is the same at the calibration slope, which censoring does not inflate."
        )
    meanings = {
        "Due to case mix": (
            found.case_mix,
            "Patients who are alike are harder to rank. No update can change that.",
        ),
        "Due to the coefficients": (
            found.coefficients,
            "Below 0, the predictors tell less here than the model says.",
        ),
    }
    return [
        Figures([_signed(label, *rest) for label, rest in meanings.items()]),
        Chart(
            "From there to here",
            forest(rows, "C statistic", show=THREE),
            caption.strip(),
            wide=True,
        ),
    ]


def effects(result: TransportResult) -> list[Block]:
    if not (found := result.effects):
        return []
    rows = [
        [
            one.label,
            p_value(one.test.p),
            p_value(one.adjusted_p),
            one.test.note or _finding(one.differs, one.adjusted_p),
        ]
        for one in found.predictors
    ]
    note = "Each predictor's terms are tested together. Adjusted p allows for the number of predictors."
    headings = ["Predictor", "p", "Adjusted p", "Finding"]
    blocks: list[Block] = [
        Text(_pattern(found)),
        Table("Does each effect differ from the published one?", headings, rows, note, prose=1),
    ]
    return blocks + ([_terms(found)] if found.terms else [])


def _finding(differs: bool, p: float | None) -> str:
    if differs:
        return "Differs"
    if (p or 0) < SIGNIFICANT:
        return "Differs, by too little to matter"
    return "May differ" if (p or 0) < 0.05 else "No clear difference"


def _pattern(found: Effects) -> str:
    if (p := found.beyond_slope.p) is None:
        return "With so few terms, a wrong effect cannot be told from a wrong slope."
    if p < SIGNIFICANT:
        return f"The effects are out of proportion to each other, so no one slope would mend them ({p_phrase(p)})."
    return f"Any difference could be one factor common to all the effects, as a slope is ({p_phrase(p)})."


def _terms(found: Effects) -> Table:
    def show(value: float) -> str:
        return significant(math.exp(min(value, 50)) if found.ratio else value)

    def row(term: TermEffect) -> list[str]:
        return [term.label, show(term.published), formatting.with_interval(term.here, show)]

    what = found.ratio or "coefficient"
    return Table(
        f"The {what} of each term",
        ["Term", "Published", "Here (95% CI)"],
        list(map(row, found.terms)),
        "For a rise of 1 in the term. One that too few patients have keeps its published effect.",
    )
