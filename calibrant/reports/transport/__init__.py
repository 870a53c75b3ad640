"""The report of why a model performs as it does: the cause, then the evidence for it."""

from calibrant.analyses.transport.result import TransportResult
from calibrant.reports.command import COHORT, model_argument
from calibrant.reports.glossary import headline
from calibrant.reports.patients import model_name, subtitle
from calibrant.reports.record import record, sampling
from calibrant.reports.structure import Block, Report, Section, Text, Verdict
from calibrant.reports.transport import causes, groups

VERDICTS = {
    "drift": Verdict("Calibration has drifted", "bad"),
    "coefficients": Verdict("A predictor's effect differs here", "bad"),
    "slope": Verdict("The effects differ in strength", "bad"),
    "baseline": Verdict("The baseline differs", "bad"),
    "centres": Verdict("It differs between centres", "warn"),
    "subgroups": Verdict("It differs between subgroups", "warn"),
    "case mix": Verdict("The patients differ", "neutral"),
}


def report(result: TransportResult) -> Report:
    sections = [
        Section("", _answer(result)),
        Section("Are the patients different?", causes.case_mix(result)),
        Section("Case mix or coefficients?", causes.split(result)),
        Section("Do the predictors mean the same here?", causes.effects(result)),
        Section("For whom", groups.subgroups(result)),
        Section("Where", groups.centres(result)),
        Section("When", groups.time(result)),
        record(result, methods(result)),
    ]
    title = f"Why {model_name(result)} performs as it does"
    return Report(title, subtitle(result), sections)


def _answer(result: TransportResult) -> list[Block]:
    found = result.diagnosis
    verdict = Verdict("No cause was found", "neutral")
    return [
        VERDICTS[found.causes[0]] if found.causes else verdict,
        Text(found.sentence, "lede"),
        Text(f"Next: {found.advice}"),
        headline(result.measures, result.headline),
        *(Text(caution, "caution") for caution in result.cautions),
        *(Text(reason, "note") for reason in result.withheld),
    ]


def command_arguments(result: TransportResult) -> list[str]:
    words, theirs = [model_argument(result.model), COHORT], result.case_mix.development_mapping
    words += ["--development", "DEVELOPMENT_FILE"] * result.case_mix.own_file
    if theirs and theirs != result.mapping.replace(filter=result.options.development_filter):
        words += ["--development-mapping", "DEVELOPMENT_MAPPING"]
    return words


def tripod_answers(result: TransportResult) -> dict[str, str]:
    answers = {}
    if result.case_mix.source:
        answers["20c"] = (
            "The predictors are set beside the development population in the table “Case mix”."
        )
    if result.centres:
        answers["12d"] = answers["23b"] = (
            "Performance is given for each centre, and pooled with random effects."
        )
    return answers


def methods(result: TransportResult) -> str:
    sentences = [
        f"{model_name(result)} was applied to {result.n:,} of {result.flow.uploaded:,} rows."
    ]
    if source := result.case_mix.source:
        sentences.append(
            "Predictors were compared with the development "
            + (
                "rows by standardised differences and a cross-validated membership C statistic."
                if source == "rows"
                else "population's published summaries by standardised differences."
            )
        )
    if result.split:
        sentences.append(
            "The model-based concordance separated the effect of case mix on C from that of the "
            "coefficients."
        )
    if result.effects:
        sentences.append(
            "The model's terms were refitted with its linear predictor as an offset, and each "
            "predictor's departure was tested by a Wald test with Holm's adjustment."
        )
    if result.subgroups or result.centres or result.time:
        sentences.append(
            "Differences between groups in calibration intercept and slope were tested by Cochran's Q, with Holm's "
            "adjustment over all groupings."
        )
    if result.centres:
        sentences.append(
            "Centres were pooled by REML, with Hartung-Knapp and prediction intervals."
        )
    if result.time and result.time.chart:
        sentences.append(
            "Drift was sought with a cumulative sum of residuals from the recalibrated model, "
            "with limits for a 1% chance of any false alarm."
        )
    sentences.append("As several causes were sought, a test counted only if p < 0.01.")
    return " ".join([*sentences, *sampling(result)])
