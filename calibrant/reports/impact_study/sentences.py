"""An impact study in plain words."""

from calibrant.analyses.impact_study.result import ImpactStudyResult
from calibrant.analyses.phrases import listed, p_phrase, percent
from calibrant.analyses.results import Measure
from calibrant.reports.formatting import decimals, interval, with_interval
from calibrant.reports.impact.sentences import per_thousand
from calibrant.reports.structure import Verdict

DESIGNS = {
    "randomised": "individually randomised trial",
    "cluster": "cluster randomised trial",
    "stepped-wedge": "stepped-wedge trial",
    "before-after": "before-and-after study",
    "paired": "study of decisions before and after seeing the prediction",
}
SCOPE = {
    "randomised": "If patients were allocated at random, this design can establish that offering the "
    "model caused the difference. Clinicians who saw both arms may have learnt from the model, which "
    "would hide part of its effect.",
    "cluster": "If clusters were allocated at random, this design can establish that offering the model "
    "caused the difference. It cannot if patients were recruited differently once a cluster knew its arm.",
    "stepped-wedge": "If the order of the roll-out was random, this design can establish that offering the "
    "model caused the difference. It assumes that all clusters share one trend over time and that the "
    "effect came at once and stayed; it cannot show an effect that builds up.",
    "before-after": "This design cannot establish that the model caused a change: anything else that "
    "changed at the same time, in care, patients or recording, would look the same.",
    "paired": "This design can establish that seeing the prediction changed stated decisions. It cannot "
    "establish what clinicians would do in practice, or that patients would fare better; a second look "
    "alone changes some decisions.",
}
USES = {
    "assistive": "The model was assistive: clinicians saw the risk and decided for themselves.",
    "directive": "The model was directive: it told clinicians what to do.",
    None: "Whether the model was assistive or directive was not recorded.",
}
KINDS = {
    "process": "The outcome is a process of care, so the study cannot show that patients fared better.",
    "patient": "The outcome is the patients' own.",
    None: "",
}
ratio = decimals(2)


def verdict(result: ImpactStudyResult) -> Verdict:
    """Its tone is neutral, because the outcome may be one to hope for or one to prevent."""
    difference = result.measures["risk_difference"]
    if result.descriptive:
        return Verdict("A description, not an effect", "warn")
    if result.test.p is None or result.test.p >= 0.05:
        return Verdict("No clear change", "neutral")
    way = "Fewer" if (difference.estimate or 0) < 0 else "More"
    if result.design == "paired":
        return Verdict(f"{way} decisions to act", "neutral")
    when = "after the change" if result.series else "with the model"
    return Verdict(f"{way} events {when}", "neutral")


def _change(difference: Measure) -> str:
    value = difference.estimate or 0
    limits = interval(difference, per_thousand)
    size = f"{per_thousand(abs(value))} {'fewer' if value < 0 else 'more'} in 1,000"
    return f"{size} (95% interval for the change: {limits})" if limits else size


def answer(result: ImpactStudyResult) -> str:
    difference = result.measures["risk_difference"]
    if result.control is None or result.intervention is None:
        return _paired(result)
    used, control = (percent(arm.events / arm.n) for arm in (result.intervention, result.control))
    text = f"The outcome happened in {used} of patients with the model and {control} without it. "
    if series := result.series:
        trend = series.coefficients["trend_change"]
        turned = "upwards" if (trend.estimate or 0) > 0 else "downwards"
        text += f"Against the earlier trend, the change brought at once {_change(difference)}"
        text += f", and the trend turned {turned}." if trend.excludes(0) else "."
    else:
        allowed = [*result.adjusted_for, *["clustering"] * bool(result.clusters)]
        text += f"Allowing for {listed(allowed)}, that" if allowed else "That"
        text += f" is {_change(difference)}."
    if result.descriptive:
        return f"{text} This only describes the two spans of time."
    if not difference.excludes(0):
        return f"{text} The study cannot tell this from no change, nor rule out one within the interval."
    return text


def _paired(result: ImpactStudyResult) -> str:
    measures, changes = result.measures, result.changes
    assert changes is not None
    text = (
        f"Seeing the prediction changed {percent(measures['changed'].estimate or 0)} of decisions: "
        f"{changes.started:,} to acting and {changes.stopped:,} to not acting"
    )
    text += f" ({p_phrase(result.test.p)} for a net change)." if result.test.p is not None else "."
    towards = measures.get("towards_outcome")
    if towards is None or towards.estimate is None:
        return text
    return (
        f"{text} Of the changes, {with_interval(towards, percent)} were towards the true outcome."
    )


def adherence(result: ImpactStudyResult) -> str:
    used = result.adherence.get("intervention") or result.adherence.get("after")
    if not used:
        return ""
    text = f"The advice was followed for {with_interval(used['followed'], percent)} of patients"
    if unseen := result.adherence.get("control") or result.adherence.get("before"):
        text += f", where {percent(unseen['followed'].estimate or 0)} agreed with it unseen"
    return f"{text}."


def scope(result: ImpactStudyResult) -> list[str]:
    options = result.options
    found = [SCOPE[result.design], USES[options.use], KINDS[options.outcome_kind]]
    if options.study_design is None and result.design != "paired":
        found.insert(
            0, f"The design was not stated; the columns suggest this {DESIGNS[result.design]}."
        )
    if result.series:
        found.append(
            "The trends are taken to be straight on the log odds scale, with no seasons, and are not "
            "adjusted for the mix of patients."
        )
    if result.design in ("randomised", "cluster", "stepped-wedge"):
        found.append(
            "Patients count in their allocated arm, whether or not the advice was followed."
        )
    if result.clusters is None:
        found.append("No cluster was named, so patients are taken to be independent.")
    return list(filter(None, found))


def methods(result: ImpactStudyResult) -> str:
    text = [f"The data were analysed by the methods for this design: {DESIGNS[result.design]}."]
    if result.design == "paired":
        text.append(
            f"The net change in decisions to act was tested by {result.test.method or 'no test'}. A change "
            "was towards the outcome if it was to acting in a patient who had it, or the reverse."
        )
    if result.series:
        text.append(
            "The effect is the change in level in a segmented logistic regression of each period's events. "
            "Its sandwich errors allow for overdispersion and first-order autocorrelation, averaged over "
            "their restricted likelihood. The crude and adjusted differences are descriptive."
        )
    if result.adjusted:
        text.append(
            f"With terms for {listed(result.adjusted_for)}, the risk difference came from least squares, the "
            "odds ratio from logistic regression, and the risk ratio from that model's mean risks. A missing "
            "covariate had a term of its own."
        )
    if result.clusters:
        text.append(
            f"Intervals used CR2 errors over {result.clusters:,} clusters with Satterthwaite's degrees of "
            f"freedom{', or those of the series where wider' * bool(result.series)}."
        )
    elif result.crude:
        text.append(
            f"Crude intervals are Wald's{', and adjusted ones used HC2 errors' * bool(result.adjusted)}."
        )
    if result.icc is not None:
        text.append(
            "The intra-cluster correlation is the analysis-of-variance estimate from the residuals."
        )
    return " ".join(text)
