"""Each measure's name, format and one-line explanation."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from calibrant.analyses.results import Measure
from calibrant.reports import formatting
from calibrant.reports.formatting import Format, decimals, percentage, small
from calibrant.reports.structure import Figure, Figures, Table


class Entry(NamedTuple):
    label: str
    show: Format
    meaning: str


def amount(value: float) -> str:
    """A measurement, to at least three figures."""
    return formatting.significant(value if abs(value) > 1e-9 else 0)


TWO, THREE = decimals(2), decimals(3)
GLOSSARY = {
    "c_statistic": Entry(
        "C statistic",
        THREE,
        "How often a patient with the outcome is ranked above one without. 0.5 is chance, 1 is perfect.",
    ),
    "harrell_c": Entry(
        "Harrell's C", THREE, "How often the patient whose event came first was ranked higher."
    ),
    "uno_c": Entry(
        "Uno's C",
        THREE,
        "How often the earlier event was ranked higher, weighted to make up for early ends to follow-up.",
    ),
    "time_auc": Entry(
        "AUC at the horizon",
        THREE,
        "How often a patient with the outcome by the horizon is ranked above one without.",
    ),
    "rmse": Entry("RMSE", amount, "The root mean squared error, in which large errors weigh more."),
    "mae": Entry("Mean absolute error", amount, "How far a prediction is off, on average."),
    "r_squared": Entry(
        "R²",
        THREE,
        "The share of variation explained. 1 is perfect; below 0 is worse than one value for all.",
    ),
    "mean_error": Entry(
        "Mean error",
        amount,
        "Observed minus predicted. 0 is ideal; above 0, the model predicts too low.",
    ),
    "error_sd": Entry(
        "SD of the errors", amount, "The RMSE that would be left with the mean error mended."
    ),
    "observed_mean": Entry("Observed mean", amount, "The mean of the measurements."),
    "expected_mean": Entry("Predicted mean", amount, "The mean of the predictions."),
    "discrimination_slope": Entry(
        "Discrimination slope",
        small,
        "The mean predicted risk with the outcome, minus that without.",
    ),
    "observed_risk": Entry(
        "Observed risk", percentage, "The share of patients who had the outcome."
    ),
    "expected_risk": Entry("Expected risk", percentage, "The mean of the predicted risks."),
    "oe_ratio": Entry(
        "Observed / expected",
        TWO,
        "1 is ideal. Above 1, the model underestimates; below 1, it overestimates.",
    ),
    "calibration_intercept": Entry(
        "Calibration intercept",
        TWO,
        "The shift in log odds (or log hazard) that would correct the risks, with the slope held at 1. 0 is ideal.",
    ),
    "calibration_slope": Entry(
        "Calibration slope",
        TWO,
        "1 is ideal. Below 1, the predictions are too extreme; above 1, they are too alike.",
    ),
    "recalibration_intercept": Entry(
        "Intercept fitted with the slope",
        TWO,
        "What some software calls the intercept. It is not calibration in the large.",
    ),
    "ici": Entry("ICI", small, "The mean gap between predicted risk and the calibration curve."),
    "e50": Entry("E50", small, "The median gap."),
    "e90": Entry("E90", small, "Nine in ten patients have a smaller gap."),
    "emax": Entry("Emax", small, "The largest gap, often set by a few patients at the extremes."),
    "brier": Entry(
        "Brier score", small, "The mean squared error of the risks. Lower is better; 0 is perfect."
    ),
    "brier_scaled": Entry(
        "Scaled Brier score",
        THREE,
        "The gain over giving everyone the same risk. 0 is none, 1 is perfect.",
    ),
    "r2_nagelkerke": Entry(
        "Nagelkerke R²",
        THREE,
        "Variation explained by the risks as given. Below 0 is worse than one risk for all.",
    ),
    "r2_cox_snell": Entry(
        "Cox-Snell R²",
        THREE,
        "The same before rescaling to a maximum of 1. Sample size formulas use it.",
    ),
    "sensitivity": Entry(
        "Sensitivity", percentage, "The share flagged among patients with the outcome."
    ),
    "specificity": Entry(
        "Specificity", percentage, "The share not flagged among patients without it."
    ),
    "ppv": Entry("PPV", percentage, "The share with the outcome among those flagged."),
    "npv": Entry("NPV", percentage, "The share without it among those not flagged."),
    "lr_positive": Entry("LR+", TWO, "How much being flagged multiplies the odds of the outcome."),
    "lr_negative": Entry("LR−", TWO, "How much not being flagged multiplies them."),
    "net_benefit": Entry(
        "Net benefit",
        small,
        "Events caught per patient, less false alarms weighted by the odds of the threshold.",
    ),
    "net_benefit_all": Entry(
        "Net benefit, treating all", small, "The same if everyone is flagged."
    ),
}


def shown(name: str, measure: Measure) -> str:
    return formatting.with_interval(measure, GLOSSARY[name].show)


def figure(entry: Entry, measure: Measure) -> Figure:
    limits = formatting.interval(measure, entry.show)
    under = f"95% CI {limits}" if limits else measure.note or ""
    return Figure(entry.label, formatting.estimate(measure, entry.show), under, entry.meaning)


def headline(measures: Mapping[str, Measure], names: Iterable[str]) -> Figures:
    return Figures([figure(GLOSSARY[name], measures[name]) for name in names])


def measure_table(title: str, measures: Mapping[str, Measure], names: Iterable[str]) -> Table:
    """The measures that are present, each with its meaning and any reason for a gap."""
    rows = [
        [
            GLOSSARY[name].label,
            shown(name, measures[name]),
            f"{GLOSSARY[name].meaning} {measures[name].note or ''}".strip(),
        ]
        for name in names
        if name in measures
    ]
    return Table(title, ["Measure", "Estimate (95% CI)", "What it means"], rows, prose=1)
