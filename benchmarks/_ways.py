"""Every analysis through each way in that has it, for the scripts that time them and their reports."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import calibrant
from benchmarks._works import MODEL, RESAMPLING, WORKS, cohort, in_python
from tests.site.live import EMAIL, PASSWORD, Server, wait_until

SET_UP = f"""
from accounts import actions, models
from registry.actions import add_model
user = models.User.objects.get()
print(add_model(actor=user, text={MODEL!r}).reference, actions.create_token(actor=user, name="Timing"))
"""


class Case(NamedTuple):
    """One analysis. If the site keeps its result, `by_api` returns the result's id."""

    name: str
    in_python: Callable[[], Any]
    command: list[Any]
    by_api: Callable[[], str | None]
    in_browser: Callable[[], object]


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def by_command(*words: Any) -> None:
    command = [sys.executable, "-m", "calibrant", *map(str, words)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


class Site:
    def __init__(self, server: Server, page: Any) -> None:
        server.create_owner()
        self.page, self.folder = page, server.data.parent
        self.model, self.token = server.manage("shell", "-c", SET_UP).stdout.split()[-2:]
        page.set_default_timeout(600_000)
        page.goto("/accounts/login/")
        page.get_by_label("Email").fill(EMAIL)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()

    def fetch(self, path: str, **body: Any) -> None:
        self._answer(path, **body).body()

    def call(self, path: str, **body: Any) -> Any:
        return self._answer(path, **body).json()

    def _answer(self, path: str, **body: Any) -> Any:
        headers, method = {"Authorization": f"Bearer {self.token}"}, "POST" if body else "GET"
        answer = self.page.request.fetch(f"/api/v1/{path}", method=method, headers=headers, **body)
        assert answer.ok, answer.text()
        return answer

    def finished(self, path: str) -> None:
        wait_until(lambda: self.call(path)["job"]["state"] not in ("queued", "running"), 600, 0.1)
        assert self.call(path)["job"]["state"] == "done", self.call(path)

    def upload(self, path: Path) -> str:
        file = {"name": path.name, "mimeType": "text/csv", "buffer": path.read_bytes()}
        uploaded = self.call("cohorts", multipart={"file": file})["id"]
        self.finished(f"cohorts/{uploaded}")
        self.call(f"cohorts/{uploaded}/confirm", data={"keep": []})
        self.finished(f"cohorts/{uploaded}")
        return uploaded

    def analyse(self, path: str, body: dict[str, Any]) -> str:
        analysis = self.call(path, data=body)["id"]
        self.finished(f"analyses/{analysis}")
        self.fetch(f"analyses/{analysis}/result.json")
        return analysis

    def watch(self, path: str, body: dict[str, Any]) -> None:
        self.show(f"/results/{self.call(path, data=body)['id']}/")

    def show(self, address: str) -> None:
        self.page.goto(address)
        self.page.locator(".report").first.wait_for()

    def adjust(self) -> None:
        self.page.goto("/adjust/?model=mayo-1997")
        self.page.locator("[name=prevalence]").fill("0.4")
        self.page.keyboard.press("Enter")
        self.page.locator(".report").first.wait_for()

    def download(self, analysis: str, name: str) -> None:
        with self.page.expect_download() as download:
            self.page.evaluate(f"location = '/results/{analysis}/files/{name}'")
        assert download.value.path().stat().st_size


@contextmanager
def running_site() -> Iterator[Site]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield Site(server, browser.new_context(base_url=server.url).new_page())


def on_a_cohort(site: Site, rows: int, awkward: bool, bootstraps: int | None = None) -> list[Case]:
    model, file = site.folder / "model.yaml", site.folder / "cohort.csv"
    model.write_text(MODEL)
    frame, years = cohort(rows, awkward), np.random.default_rng(0).uniform(0.1, 8, rows).round(2)
    risk = (1 / (1 + np.exp(-frame.marker))).round(4)
    frame.assign(risk=risk, years=years).to_csv(file, index=False)
    request = {"cohort": site.upload(file), "mapping": {"outcome": "event"}}

    def job(name: str, python: Callable[[], Any], words: list[Any], path: str, **body: Any) -> Case:
        served = [partial(way, path, request | body) for way in (site.analyse, site.watch)]
        return Case(name, python, [*words, "--outcome=event"], *served)

    cases = []
    for verb, work in WORKS.items():
        few = {"bootstraps": bootstraps} if bootstraps and verb in RESAMPLING else {}
        words = [{"MODEL": model, "COHORT": file}.get(word, word) for word in work.flags.split()]
        body = {"options": work.options | few} | ({"model": site.model} if model in words else {})
        python = partial(in_python, verb, model, file, **few)
        cases.append(job(verb, python, [verb, *words, *_flags(few)], work.path, **body))
    timed = {"outcome": "event", "time": "years", "horizon": "5 years"}
    trial = {"arm": "smoker", "cluster": "clinic"}
    validated = cases[0].by_api()
    return [
        *cases,
        job(
            "validate over time",
            partial(calibrant.validate, "column:risk", file, **timed),
            ["validate", "column:risk", file, *_flags(timed)],
            "validations",
            model="column:risk",
            mapping=timed,
        ),
        job(
            "impact-study",
            partial(calibrant.impact_study, file, outcome="event", **trial),
            ["impact-study", file, *_flags(trial)],
            "impact-studies",
            options=trial,
        ),
        Case(
            "predict",
            partial(calibrant.predict, model, file),
            ["predict", model, file],
            partial(site.fetch, f"analyses/{validated}/rows.csv"),
            partial(site.download, validated, "rows.csv"),
        ),
    ]


def without_a_cohort(site: Site) -> list[Case]:
    """The site pools only what is published, so there it is the catalog's studies of one model."""
    studies = pd.DataFrame({"study": [f"Study {number}" for number in range(30)], "n": 2000})
    studies = studies.assign(observed=range(150, 300, 5), expected=200, c=0.75, c_se=0.02)
    studies.to_csv(table := site.folder / "studies.csv", index=False)
    plan, local = {"prevalence": 0.2, "c_statistic": 0.8}, {"prevalence": 0.4}
    return [
        Case(
            "pool",
            partial(calibrant.pool, table),
            ["pool", table],
            partial(site.fetch, "evidence/models/mayo-1997"),
            partial(site.show, "/models/mayo-1997/"),
        ),
        Case(
            "adjust",
            partial(calibrant.adjust, "mayo-1997", **local),
            ["adjust", "mayo-1997", *_flags(local)],
            partial(site.fetch, "adjustments", data={"model": "mayo-1997", "options": local}),
            site.adjust,
        ),
        Case(
            "sample-size",
            partial(calibrant.sample_size, "validation", **plan),
            ["sample-size", "validation", *_flags(plan)],
            partial(site.fetch, "sample-size", data={"purpose": "validation", **plan}),
            partial(site.show, "/sample-size/?prevalence=0.2&c_statistic=0.8"),
        ),
    ]


def _flags(settings: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
