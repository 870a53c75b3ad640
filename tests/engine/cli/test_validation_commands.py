import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from scipy.special import expit

import calibrant
from calibrant.cli import main
from tests.engine import pima


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.yaml").write_text(pima.MODEL.text)
    pima.patients().to_csv("cohort.csv", index=False)

    def command(words):
        with pytest.raises(SystemExit) as stop:
            main(words.split())
        return stop.value.code, *capsys.readouterr()

    return command


def test_json_is_the_result_that_python_gives(run):
    status, out, _ = run(
        "validate model.yaml cohort.csv --outcome y --threshold 20% --threshold 0.4 --json"
    )
    expected = calibrant.validate(pima.MODEL, pima.patients(), outcome="y", thresholds=[0.2, 0.4])
    assert (status, json.loads(out)["measures"]) == (0, expected.model_dump()["measures"])
    assert json.loads(out)["thresholds"] == expected.model_dump()["thresholds"]


def test_the_terminal_shows_the_answer_and_the_report_stands_alone(run, tmp_path):
    status, out, _ = run(
        "validate model.yaml cohort.csv --outcome y --set ped=0.5 --report report.html"
    )
    page = (tmp_path / "report.html").read_text()
    assert status == 0
    assert "(modified)" in out
    assert "ranks patients well" in out
    assert page.count("<svg") == 4
    assert not re.search(r"<script|<link|src=|href=", page)


def test_a_saved_mapping_gives_the_same_result_next_year(run):
    pima.patients().rename(columns={"glu": "sugar"}).assign(y=lambda f: f.y + 1).to_csv(
        "odd.csv", index=False
    )
    first = run(
        "validate model.yaml odd.csv --outcome y --event 2 --map glu=sugar --save-mapping saved.json --json"
    )
    again = run("validate model.yaml odd.csv --mapping saved.json --json")
    assert first[0] == 0
    assert json.loads(again[1]) == json.loads(first[1])


@pytest.mark.parametrize("flag", ["validate --bundle", "update --save", "update --bundle"])
def test_no_output_is_written_over_the_mapping(run, tmp_path, flag):
    calibrant.Mapping(outcome="y").save("saved.json")
    verb, option = flag.split()
    status, _, error = run(f"{verb} model.yaml cohort.csv --mapping saved.json {option} saved.json")
    assert (status, "would overwrite" in error) == (2, True)
    assert calibrant.Mapping.load("saved.json").outcome == "y"


def test_files_are_written_although_nobody_reads_the_output(run, tmp_path):
    words = "validate model.yaml cohort.csv --outcome y --bundle b.json --save-mapping m.json"
    command = [sys.executable, "-m", "calibrant", *words.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.close()
    assert json.loads((tmp_path / "b.json").read_text())["analysis"] == "validation"
    assert calibrant.Mapping.load("m.json").outcome == "y"


def test_predict_keeps_the_columns_and_never_imputes(run):
    frame = pima.patients().astype({"glu": float})
    frame.loc[3, "glu"] = None
    frame.to_csv("gaps.csv", index=False)
    scored = pd.read_csv(io.StringIO(run("predict model.yaml gaps.csv")[1]))
    assert list(scored)[: len(frame.columns) + 2] == [*frame, "linear_predictor", "prediction"]
    assert scored.prediction.drop(3).tolist() == pytest.approx(expit(frame.lp).drop(3).tolist())
    assert (pd.isna(scored.prediction[3]), scored.reason[3]) == (True, "Glu is missing")


def test_predict_in_python_keeps_the_frames_index():
    frame = pima.patients().set_index(pd.RangeIndex(1000, 1332))
    assert calibrant.predict(pima.MODEL, frame).linear_predictor.to_dict() == pytest.approx(
        frame.lp.to_dict()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("validate model.yaml cohort.csv --outcome died", "died"),
        ("validate model.yaml cohort.csv", "--outcome COLUMN"),
        ("validate model.yaml cohort.csv --outcome npreg", "npreg"),
        ("validate mayo-1997 cohort.csv --outcome y", "--set PREDICTOR=VALUE"),
        ("validate mayo-1979 cohort.csv --outcome y", "mayo-1997"),
        ("validate column:glu cohort.csv --outcome y", "glu"),
        ("validate cohort.csv cohort.csv --outcome y", "cohort.csv"),
        ("validate model.yaml absent.csv --outcome y", "absent.csv"),
        ("validate model.yaml cohort.csv --outcome y --map glu", "PREDICTOR=COLUMN"),
        ("validate model.yaml cohort.csv --outcome y --set ped=1 --set ped=2", "two values"),
        ("validate model.yaml cohort.csv --outcome y --threshold many", "thresholds"),
        ("validate model.yaml cohort.csv --outcome y --report report.xyz", ".html"),
        ("validate model.yaml cohort.csv --outcome y --report nowhere/report.html", "no folder"),
        ("validate model.yaml cohort.csv --outcome y --save-mapping cohort.csv", "overwrite"),
    ],
)
def test_bad_input_exits_with_status_2_and_names_the_cause(run, words, message):
    status, out, err = run(words)
    assert (status, out) == (2, "")
    assert message in err


def test_help_loads_no_numerical_library():
    code = (
        "import sys, calibrant.cli; print({'numpy', 'pandas', 'scipy', 'pyarrow', 'django'} & "
        "set(sys.modules))"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
        == "set()\n"
    )
