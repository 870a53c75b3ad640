import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calibrant
from calibrant import InputError, Mapping, cohorts
from calibrant.analyses import load_result
from calibrant.analyses.comparison import contrasts
from calibrant.analyses.comparison.field import gather
from calibrant.cli import main
from calibrant.cohorts.joint_imputation import JointCompletions
from calibrant.reports import build_report, html
from tests.engine.outcomes.cohorts import FAT, bodies
from tests.engine.transport.cohorts import TERMS, model, patients, settings, with_gaps

KINDS = ["binary", "time-to-event", "continuous"]
NODULES = Path(calibrant.__file__).parent / "fixtures/samples/simulated-nodules.csv"
FULL, AGED = model(), model(name="aged", terms={"age": 0.06}, intercept=-4.9)


@pytest.mark.parametrize("kind", KINDS)
def test_the_true_model_leads_with_the_figures_of_its_own_validation(kind):
    frame, models = patients(1200, 1, kind), [model(kind, "aged", {"age": 0.06}), model(kind)]
    result = calibrant.compare(frame, models, resamples=50, **settings(kind))
    assert (result.standings[0].leader, result.standings[0].level) == ("example", [])
    assert result.summary.startswith("“Example” clearly")
    assert result.entries[0].boxes[result.standings[0].measure].best > 0.95
    for one in models:
        alone = calibrant.validate(one, frame, **settings(kind)).measures
        for name, measure in result.entry(one.id).measures.items():
            assert measure.estimate == pytest.approx(alone[name].estimate, abs=1e-9)
    assert load_result(result.model_dump_json()) == result
    assert "Calibration" in [chart.title for chart in build_report(result).charts()]


def test_paired_intervals_match_the_spread_over_resamples():
    frame = patients(800, 2).assign(w=np.tile([1, 4], 400), who=np.arange(800) // 2)
    design = {"outcome": "y", "weight": "w", "patient": "who", "thresholds": 0.2}
    result = calibrant.compare(frame, [FULL, AGED], resamples=50, **design)
    risks = np.array([calibrant.predict(one, frame).prediction for one in (FULL, AGED)])
    y, random = frame.y.to_numpy(), np.random.default_rng(0)
    weights = np.repeat(random.poisson(1, (1000, 400)), 2, axis=1) * frame.w.to_numpy()
    rows = {"brier": (y - risks) ** 2, "net_benefit": (risks >= 0.2) * (y - (1 - y) / 4)}
    for name, values in rows.items():
        gaps = values[0] - values[1]
        found = result.difference("example", "aged", name).difference
        assert found.estimate == pytest.approx(np.average(gaps, weights=frame.w))
        assert found.se == pytest.approx(np.std(weights @ gaps / weights.sum(axis=1)), rel=0.1)
    wins = np.sign(risks[:, y == 1, None] - risks[:, None, y == 0]) / 2
    events, others = weights[:, y == 1], weights[:, y == 0]
    gaps = (events @ (wins[0] - wins[1]) * others).sum(axis=1) / events.sum(1) / others.sum(1)
    found = result.difference("example", "aged", "c_statistic").difference
    assert found.se == pytest.approx(gaps.std(), rel=0.1)


def test_resampling_part_of_a_large_cohort_gives_the_spread_of_the_whole(monkeypatch):
    monkeypatch.setattr(contrasts, "ENOUGH_ROWS", 3000)
    frame, kind = patients(15_000, 2, "continuous"), "continuous"
    models = [model(kind), model(kind, "near", TERMS | {"marker": 0.5})]
    result = calibrant.compare(frame, models, outcome="y")
    assert result.resampled_rows < 3300
    errors = np.array([frame.y - calibrant.predict(one, frame).prediction for one in models]) ** 2
    influence = errors / (2 * errors.mean(axis=1, keepdims=True) ** 0.5)
    right = np.std(influence[0] - influence[1]) / len(frame) ** 0.5
    assert result.differences[0].difference.se == pytest.approx(right, rel=0.1)
    own, box = result.measures["rmse"], result.entries[0].boxes["rmse"].percentiles
    assert box[::4] == pytest.approx([own.lower, own.upper], abs=own.se / 2)


def test_a_copied_row_of_one_patient_adds_no_precision():
    frame = patients(400, 3).assign(who=range(400))
    once = calibrant.compare(frame, [FULL, AGED], outcome="y", resamples=50)
    twice = calibrant.compare(
        pd.concat([frame] * 2), [FULL, AGED], outcome="y", patient="who", resamples=50
    )
    for one, other in zip(once.differences, twice.differences, strict=True):
        assert other.difference.se == pytest.approx(one.difference.se, rel=0.01)


def test_it_says_when_the_data_cannot_separate_them_and_what_would():
    near = model(name="near", terms=TERMS | {"smoker": 0.3})
    result = calibrant.compare(patients(300, 4), [FULL, near], outcome="y", resamples=50)
    assert "cannot separate" in result.summary
    assert f"about {result.standings[0].rows_needed:,} patients" in result.summary


def test_models_that_rank_alike_tie_in_c_but_not_in_accuracy():
    shifted = model(name="shifted", intercept=-3.5)
    result = calibrant.compare(patients(600, 5), [shifted, FULL], outcome="y", resamples=50)
    tie = result.difference("example", "shifted", "c_statistic")
    assert (tie.difference.estimate, tie.p, result.entries[0].boxes["c_statistic"].best) == (
        0,
        None,
        0.5,
    )
    assert result.difference("example", "shifted", "brier").clear
    assert result.standings[1].leader == "example"


def test_a_score_is_only_ranked_and_everyone_is_judged_on_the_same_rows():
    frame = with_gaps(patients(500, 6).assign(points=lambda f: f.marker.round()), "points")
    result = calibrant.compare(frame, [FULL, "score:points"], outcome="y", resamples=50)
    assert result.n == frame.points.notna().sum() == result.flow.analysed
    assert "points" in result.flow.excluded[0].reason
    alone = calibrant.validate(FULL, frame.dropna(), outcome="y")
    assert result.measures["brier"].estimate == pytest.approx(alone.measures["brier"].estimate)
    assert "brier" not in result.entry("score-points").measures
    assert {pair.measure for pair in result.differences} == {"c_statistic"}


def test_a_prevalence_holds_in_the_shared_rows():
    frame = patients(500, 6).assign(points=lambda f: f.marker.mask((f.y == 0) & (f.age > 60)))
    design = {"design": "case-control", "prevalence": 0.05}
    result = calibrant.compare(frame, [FULL, "score:points"], outcome="y", resamples=50, **design)
    assert result.measures["observed_risk"].estimate == pytest.approx(0.05)


def test_the_order_of_rows_and_models_changes_nothing():
    frame = with_gaps(patients(300, 7).round({"age": -1, "marker": 0}), "age")
    options = {"outcome": "y", "imputations": 3, "resamples": 50}
    one = calibrant.compare(frame, [FULL, AGED, "score:marker"], **options)
    assert one == calibrant.compare(frame[::-1], ["score:marker", AGED, FULL], **options)


def test_a_gap_is_filled_alike_for_models_that_code_it_differently():
    frame = with_gaps(pd.read_csv(NODULES).assign(quit_years=5), "smoking_status")
    frame.loc[frame.smoking_status != "former", "quit_years"] = np.nan
    models = [calibrant.load_model(name) for name in ("mayo-1997", "va-2007")]
    field = gather(models, cohorts.read_cohort(frame), Mapping(outcome="cancer"))
    for mayo, va in JointCompletions(field.cohorts, 2, 1):
        never = va["smoking_status"] == models[1].inputs["smoking_status"].code("never")
        assert (mayo["ever_smoker"] == ~never).all()


def test_a_blank_filled_by_a_models_rule_is_never_a_donor():
    frame = bodies(200).assign(guess=lambda f: f.weight * 0.3)
    frame["waist"] = frame.waist.mask((frame.sex == "female") | (frame.index % 5 == 0))
    models = [calibrant.load_model(name) for name in (FAT, "column:guess")]
    field = gather(models, cohorts.read_cohort(frame), Mapping(outcome="fat"))
    for fat, _ in JointCompletions(field.cohorts, 2, 1):
        assert fat["waist"][fat["female"] == 0].min() >= frame.waist.min()


def test_the_catalog_supplies_the_models_that_can_run(capsys, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["compare", str(NODULES), "--outcome", "cancer", "--resamples", "50", "--json"])
    result = load_result(capsys.readouterr().out)
    assert {"mayo-1997", "brock-2013-2b"} <= {one.id for one in result.models}
    assert "FDG" in next(one.reason for one in result.left_out if one.id == "herder-2005")
    assert "herder" not in json.dumps([one.id for one in result.models])
    assert "Ranked by C statistic" in html.fragment(build_report(result))


def test_a_setting_goes_to_the_models_that_it_concerns():
    frame = patients(300, 8).assign(months=lambda f: f.age * 12).drop(columns="smoker")
    result = calibrant.compare(
        frame,
        [FULL, AGED],
        outcome="y",
        fixed={"smoker": "no"},
        columns={"aged.age": "months"},
        units={"months": "month"},
        resamples=50,
    )
    assert [result.entry(name).model.modified for name in ("example", "aged")] == [True, False]
    again = calibrant.compare(frame, [FULL, AGED], mapping=result.mapping, resamples=50)
    assert again == result
    assert result.mapping.columns["aged.age"] == "months"


@pytest.mark.parametrize(
    ("models", "more", "message"),
    [
        ([FULL, FULL], {}, "Name it once"),
        ([FULL, AGED], {"fixed": {"height": 2}}, "None of .* uses a predictor"),
        ([FULL, AGED], {"units": {"site": "cm"}}, "No model reads"),
        ([FULL, AGED], {"derive": {"twice": "2 * age"}}, "Nothing uses"),
        ([FULL, AGED], {"follow_up": "2 years"}, "no effect"),
        ([FULL, AGED], {"predicts": "luck"}, "No catalog model predicts"),
        ([FULL, "mayo-1997"], {}, "Mayo.*No column was found"),
        ([], {}, "No catalog model finds"),
        ([], {"predicts": "Cancer diagnosis"}, "needs two models"),
        (["score:age", "score:marker"], {"thresholds": 0.1}, "Leave out the thresholds"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(models, more, message):
    with pytest.raises(InputError, match=message):
        calibrant.compare(patients(100, 9), models, outcome="y", **more)


def test_a_model_fitted_on_the_cohort_never_wins_there():
    frame = patients(600, 1)
    fitted = calibrant.extend(AGED, frame, outcome="y", add="marker", bootstraps=20).new_model()
    result = calibrant.compare(frame, [AGED, fitted], outcome="y", resamples=50)
    assert result.flattered == [fitted.id]
    assert all(one.p is None for one in result.differences)
    assert result.summary.startswith("No winner")
    assert "no fair test" in html.fragment(build_report(result))
    fresh = calibrant.compare(patients(600, 2), [AGED, fitted], outcome="y", resamples=50)
    assert "clearly" in fresh.summary
