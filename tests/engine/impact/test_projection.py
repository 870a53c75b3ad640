import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import calibrant
from calibrant.analyses import load_result
from calibrant.cli import main
from calibrant.equations import parse_model
from calibrant.reports import build_report, html
from calibrant.reports.impact.pictures import frames

MODEL = parse_model("""
format: 1
id: toy
name: Toy
outcome: {type: binary, name: cancer}
predictors:
  x: {type: number}
  z: {type: number}
intercept: -1.5
terms: {x: 1, z: 0.5}
""")


def cohort(seed=1, n=600, shift=0.0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(n, 2)).round(3), columns=["x", "z"])
    data["risk"] = special.expit(-1.5 + data.x + 0.5 * data.z)
    data["cancer"] = 1 * (random.random(n) < special.expit(special.logit(data.risk) + shift))
    data["done"] = 1 * (data.x + random.normal(size=n) > 0.3)
    data["site"] = random.choice(["north", "south"], n)
    return data


def project(data, model=MODEL, **more):
    return calibrant.impact(model, data, outcome="cancer", **{"threshold": 0.2} | more)


def benefit(flagged, event, threshold=0.2):
    return flagged * (event - (1 - event) * threshold / (1 - threshold))


def mean_and_error(values):
    return pytest.approx((values.mean(), values.std(ddof=0) / len(values) ** 0.5))


def pair(measure):
    return measure.estimate, measure.se


def text(result):
    return html.fragment(build_report(result))


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch, request):
    if not request.node.get_closest_marker("verify"):
        monkeypatch.setattr("calibrant.analyses.impact.views.RESAMPLES", 30)


def test_every_figure_is_a_mean_over_patients():
    data = cohort()
    flagged, event = 1 * (data.risk >= 0.2), data.cancer
    extras = {
        "test_harm": 0.01,
        "treatment_effect": "25%",
        "action_costs": 100,
        "model_cost": 5,
        "missed_cost": 900,
    }
    result = project(
        data, **extras, practice="done", influence="neither", subgroups="site", yearly=2000
    )
    net = benefit(flagged, event) - 0.01
    cost = 100 * flagged + 5 + 900 * event * (1 - flagged)
    for name, values in {
        "flagged": flagged,
        "caught": flagged * event,
        "missed": (1 - flagged) * event,
        "needless": flagged * (1 - event),
        "net_benefit": net,
        "interventions_avoided": (net - benefit(1, event)) * 4,
        "events_prevented": 0.25 * flagged * event,
        "cost": cost,
    }.items():
        assert pair(result.measures[name]) == mean_and_error(values), name
    assert result.measures["number_needed_to_test"].estimate == pytest.approx(
        1 / event[flagged == 1].mean()
    )
    for rival, rule in {"practice": data.done, "all": 1, "none": 0}.items():
        differences = result.comparisons[rival].differences
        assert pair(differences["net_benefit"]) == mean_and_error(net - benefit(rule, event))
        assert pair(differences["cost"]) == mean_and_error(
            cost - 100 * rule - 900 * event * (1 - rule)
        )
    south = result.subgroups[1]
    assert (south.level, south.rows) == ("south", (data.site == "south").sum())
    assert pair(south.point.measures["net_benefit"]) == mean_and_error(net[data.site == "south"])
    assert f"In a year of 2,000 patients, {2000 * flagged.mean():.0f} would be flagged" in text(
        result
    )
    assert load_result(result.model_dump_json()) == result


@pytest.mark.parametrize(
    "sampling",
    [
        {"weight": "w"},
        {"patient": "id"},
        {"design": "case-control", "prevalence": 0.1},
        {"imputations": 3},
    ],
)
def test_net_benefit_is_that_of_the_validation(sampling):
    data = cohort().assign(w=lambda d: 1 + d.done, id=lambda d: d.index // 3)
    if "imputations" in sampling:
        data.loc[::7, "z"] = np.nan
    validated = calibrant.validate(MODEL, data, outcome="cancer", thresholds=0.2, **sampling)
    right = next(row for row in validated.thresholds if row.threshold == 0.2).measures[
        "net_benefit"
    ]
    found = project(data, **sampling).measures["net_benefit"]
    assert pair(found) == pytest.approx(pair(right), rel=0.1 if "imputations" in sampling else 1e-9)


def test_subgroups_of_a_case_control_sample_keep_their_own_risks():
    data = cohort()
    result = project(data, design="case-control", prevalence=0.1, subgroups="done")
    weight = np.where(data.cancer, 0.1 / data.cancer.mean(), 0.9 / (1 - data.cancer.mean()))
    right = np.average(benefit(data.risk >= 0.2, data.cancer), weights=weight * data.done)
    assert result.subgroups[1].point.value("net_benefit") == pytest.approx(right)


def test_events_by_a_horizon_allow_for_censoring():
    data, random = cohort(n=900), np.random.default_rng(2)
    onset, lost = random.exponential(-5 / np.log1p(-data.risk)), random.exponential(8, len(data))
    data = data.assign(time=np.minimum(onset, lost), cancer=1 * (onset < lost))
    result = project(
        data, "column:risk", time="time", horizon="5", practice="done", influence="neither"
    )
    for rows, measures in (
        (data.risk >= 0.2, result.measures),
        (data.done == 1, result.comparisons["practice"].measures),
    ):
        times = stats.CensoredData.right_censored(data.time[rows], data.cancer[rows] == 0)
        assert measures["caught"].estimate == pytest.approx(
            rows.mean() * stats.ecdf(times).cdf.evaluate(5)
        )
    timing = {"outcome": "cancer", "time": "time", "units": {"time": "year"}, "horizon": "5 years"}
    rows = calibrant.validate("column:risk", data, **timing, thresholds=0.2).thresholds
    right = next(row for row in rows if row.threshold == 0.2).measures["net_benefit"]
    assert pair(result.measures["net_benefit"]) == pytest.approx(pair(right))
    updated = calibrant.update("column:risk", data, **timing, method="recalibrate", bootstraps=20)
    assert calibrant.impact(updated.new_model(), data, **timing, threshold=0.2).fitted_here
    uncensored = data.assign(time=np.minimum(onset, 6), cancer=1 * (onset < 5))
    timed, plain = (
        project(uncensored, "column:risk", **more)
        for more in ({"time": "time", "horizon": "5"}, {})
    )
    assert pair(timed.measures["gain_over_all"]) == pytest.approx(
        pair(plain.measures["gain_over_all"])
    )
    assert "Aalen-Johansen" in text(result)


def test_another_model_is_compared_on_the_same_patients():
    data = cohort().assign(other=lambda d: special.expit(d.z - 1).where(d.index >= 10))
    result = project(data, versus="column:other", subgroups="site")
    rest = data[10:]
    gap = benefit(rest.risk >= 0.2, rest.cancer) - benefit(rest.other >= 0.2, rest.cancer)
    assert result.n == 590
    assert pair(result.comparisons["versus"].differences["net_benefit"]) == mean_and_error(gap)


def test_practice_is_compared_where_it_is_recorded():
    data = cohort().assign(
        plan=lambda d: d.done.map({0: "Watch", 1: "Biopsy"}).where(d.index >= 50)
    )
    found = project(data, practice="plan", acted="biopsy", influence="neither")
    rest = data[50:]
    gap = benefit(rest.risk >= 0.2, rest.cancer) - benefit(rest.done, rest.cancer)
    assert (found.n, found.imputations, found.comparisons["practice"].rows) == (600, 0, 550)
    assert pair(found.comparisons["practice"].differences["net_benefit"]) == mean_and_error(gap)


@pytest.mark.parametrize("influence", ["changed-outcome", "decided-verification", "both"])
def test_an_outcome_shaped_by_the_action_withholds_practice_and_prevention(influence):
    data = cohort().assign(cancer=lambda d: d.cancer.where(d.done == 1))
    result = project(data, practice="done", treatment_effect=0.3, influence=influence)
    assert set(result.withheld) == {"practice", "events_prevented"}
    assert "practice" not in result.comparisons
    assert '"events_prevented":{' not in result.model_dump_json()
    lacking = data.cancer.isna().groupby(data.risk >= 0.2).agg(["size", "sum"]).to_numpy().tolist()
    assert [[band.rows, band.without_outcome] for band in result.bands] == lacking
    assert "The comparison with current practice is withheld, because the action" in text(result)


def test_risk_bands():
    data, bands = (
        cohort(),
        {"threshold": None, "thresholds": [0.1, 0.5], "actions": ["watch", "PET", "resect"]},
    )
    result = project(data, **bands, action_costs=[1, 10, 100], missed_cost=50, decision="pet")
    band = np.digitize(data.risk, [0.1, 0.5])
    assert [one.measures["patients"].estimate for one in result.bands] == pytest.approx(
        np.bincount(band) / 600
    )
    assert pair(result.cost_of_bands) == mean_and_error(10.0**band + 50 * data.cancer * (band == 0))
    highest = project(data, **bands, model_cost=3)
    assert (result.threshold, highest.threshold) == (0.1, 0.5)
    assert highest.cost_of_bands.estimate == pytest.approx(3)
    assert "flagged for PET or resect" in text(result)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(5, 900), st.sampled_from([1, 6]))
def test_a_capacity_gives_the_lowest_threshold_that_fits(seed, capacity, places):
    data = cohort(seed, 200).assign(risk=lambda d: d.risk.round(places).clip(0, 0.9))
    result = project(data, "column:risk", threshold=None, yearly=1000, capacity=capacity)
    lower = result.threshold - 10 ** (np.floor(np.log10(result.threshold)) - 2)
    assert (
        (data.risk >= result.threshold).mean()
        <= capacity / 1000
        < (data.risk >= lower - 1e-12).mean()
    )
    for point, frame in zip(result.grid, frames(result), strict=True):
        assert point.value("caught") + point.value("missed") == pytest.approx(data.cancer.mean())
        assert all(kind["patients"] >= 0 for kind in frame["data"]["icons"])


def test_a_model_that_overestimates_does_harm_and_recalibration_mends_it():
    result = project(cohort(n=3000, shift=-2), threshold=0.25)
    assert result.chance < 0.01
    assert "Using the model would do harm: it is worse than acting on nobody" in text(result)
    assert result.comparisons["recalibrated"].differences["net_benefit"].upper < 0
    assert not result.useful_range[0] <= 0.25 <= result.useful_range[1]
    assert project(cohort(n=3000)).chance > 0.99


def test_a_few_spared_patients_without_events_prove_nothing():
    data = cohort().query("risk >= 0.02 or cancer == 0")
    spared = (data.risk < 0.02).sum()
    assert project(data, threshold=0.02).chance == pytest.approx(
        stats.beta.cdf(0.02, 0.5, spared + 0.5)
    )
    assert "would change nothing" in text(project(data, threshold=1e-5))


NOISE = [f"noise{at}" for at in range(12)]
WIDE = parse_model(
    MODEL.text.replace(
        "intercept", "".join(f"  {name}: {{type: number}}\n" for name in NOISE) + "intercept"
    ).replace("z: 0.5", "z: 0.5" + "".join(f", {name}: 0.01" for name in NOISE))
)


def fitted(seed, n, **how):
    """A model with twelve idle terms once updated, the cohort it was fitted on, and fresh patients."""
    data = cohort(seed, n + 20_000)
    data[NOISE] = np.random.default_rng([seed, 1]).normal(size=(len(data), 12))
    updated = calibrant.update(WIDE, data[:n], outcome="cancer", bootstraps=20, **how)
    return updated.new_model(), data[:n], data[n:]


def net_benefit_of(model, data):
    return benefit(calibrant.predict(model, data).prediction >= 0.2, data.cancer).mean()


def test_a_model_fitted_here_is_corrected_by_as_much_as_was_fitted():
    optimism = []
    for revised in (NOISE[:1], NOISE):
        model, data, _ = fitted(3, 150, method="revise", revise=revised)
        result = project(data, model)
        optimism.append(net_benefit_of(model, data) - result.measures["net_benefit"].estimate)
        for point in result.grid:
            assert point.value("caught") + point.value("missed") == pytest.approx(
                data.cancer.mean()
            )
    assert 0 < optimism[0] < optimism[1] / 2
    assert "corrected for optimism" in text(result)
    fewer = data.assign(site=data.site.where(data.index > 3))
    assert project(fewer, model, subgroups="site", missing="drop").fitted_here


@pytest.mark.verify
@pytest.mark.parametrize(
    "how",
    [
        {"method": "refit"},
        {"method": "revise", "revise": NOISE[:2]},
        {"method": "revise", "revise": NOISE},
    ],
)
def test_corrected_figures_are_near_those_in_fresh_patients(how, monkeypatch):
    """A fixed model's error in the same two sets of patients is luck, and is taken off."""
    monkeypatch.setattr("calibrant.analyses.impact.views.RESAMPLES", 40)
    errors = []
    for seed in range(50):
        model, data, fresh = fitted(seed, 250, **how)
        here, there = (benefit(one.risk >= 0.2, one.cancer).mean() for one in (data, fresh))
        found = [net_benefit_of(model, data), project(data, model).measures["net_benefit"].estimate]
        errors.append(np.array(found) - net_benefit_of(model, fresh) - (here - there))
    apparent, corrected = np.mean(errors, axis=0)
    print(how["method"], apparent, corrected)
    assert abs(corrected) < 0.005 < apparent


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"threshold": None}, "Give the threshold"),
        ({"threshold": 20}, "strictly between 0 and 1"),
        ({"threshold": None, "thresholds": [0.1, 0.3]}, "Name an action for each"),
        ({"practice": "done"}, "Say whether the action"),
        ({"practice": "site", "influence": "neither"}, "Say which mean that it was done"),
        ({"capacity": 30}, "needs the number of patients a year"),
        ({"subgroups": "risk"}, "too many to be groups"),
        ({"model": "score:x"}, "only ranks"),
        ({"versus": MODEL}, "compared with itself"),
        ({"design": "case-control"}, "needs true numbers of events"),
    ],
)
def test_what_cannot_be_projected_gets_a_message(more, message):
    with pytest.raises(calibrant.InputError, match=message):
        project(cohort(), **more)


def test_the_command(tmp_path, capsysbinary):
    cohort().to_csv(file := tmp_path / "cohort.csv", index=False)
    words = f"impact column:risk {file} --outcome cancer --threshold 20% --decision biopsy --json --summary"
    with pytest.raises(SystemExit, match="0"):
        main([*words.split(), str(tmp_path / "page.html")])
    printed = json.loads(capsysbinary.readouterr().out)
    assert printed["measures"]["net_benefit"]["estimate"] == pytest.approx(
        project(cohort()).measures["net_benefit"].estimate
    )
    assert "flagged for biopsy" in (tmp_path / "page.html").read_text()


def test_a_part_of_the_fitting_rows_is_corrected_as_much_as_the_whole():
    """Optimism for each patient comes of the size of the fit, not of the rows that are judged."""
    model, data, _ = fitted(3, 1500, method="revise", revise=NOISE)

    def optimism(rows):
        result = project(rows, model)
        assert result.fitted_here
        return net_benefit_of(model, rows) - result.measures["net_benefit"].estimate

    assert optimism(data[:600]) == pytest.approx(optimism(data), rel=0.4)
