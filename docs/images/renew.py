"""Take the manual's pictures again, from a site of its own: `python -m docs.images.renew`."""

import io
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright

from tests import programs
from tests.site.live import EMAIL, PASSWORD, Server

FOLDER = Path(__file__).parent
SAMPLE = FOLDER.parents[1] / "fixtures" / "samples" / "simulated-nodules-untidy.csv"
WIDTH = 1000


def take(page: Page, name: str, top: Locator, height: int) -> None:
    """A strip of the page, from just above `top`."""
    page.evaluate("document.activeElement.blur()")
    page.wait_for_load_state("networkidle")
    y = top.evaluate("element => element.getBoundingClientRect().top + scrollY") - 20
    clip: Any = {"x": 0, "y": y, "width": WIDTH, "height": height}
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip))).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(FOLDER / f"{name}.png", optimize=True)


def answer(page: Page, field: Locator, value: str) -> None:
    field.select_option(value)
    page.locator("#mapping:not([aria-busy])").wait_for()


def upload(page: Page) -> None:
    page.get_by_role("link", name="Upload a cohort").click()
    page.locator("[name=file]").set_input_files(SAMPLE)
    page.get_by_label("Name").fill("Simulated nodule clinic")
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("button", name="Confirm and continue").wait_for()
    take(page, "reading", page.locator(".page-head"), 350)
    page.get_by_role("button", name="Confirm and continue").click()


def validate(page: Page) -> None:
    page.get_by_role("link", name="Brock (PanCan) model 2b").click()
    answer(page, page.get_by_label("Column (Outcome)", exact=True), "Cancer")
    page.locator("#missing_codes").fill("-99")
    answer(page, page.locator("[name='level|female|Sex|1']"), "no")
    take(page, "mapping", page.get_by_role("heading", name="Predictors"), 395)
    answer(page, page.locator("[name='level|female|Sex|2']"), "yes")
    page.get_by_role("button", name="Validate").click()
    page.locator(".chart-view svg").nth(1).wait_for()
    take(page, "result", page.locator(".result-head"), 1165)


def update(page: Page) -> None:
    page.get_by_role("link", name="Update the model").click()
    page.get_by_role("button", name="Update").click()
    page.get_by_role("heading", name="Use the new model").wait_for()
    take(page, "update", page.locator(".result-head"), 532)
    page.get_by_role("button", name="Adopt").first.click()
    page.get_by_role("link", name="Open the calculator").wait_for()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as site:
        site.create_owner()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=programs.require("chromium"), args=["--disable-lcd-text"]
            )
            page = browser.new_page(base_url=site.url, viewport={"width": WIDTH, "height": 2400})
            page.set_default_timeout(60_000)
            page.goto("/accounts/login/")
            page.get_by_label("Email").fill(EMAIL)
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            for step in (upload, validate, update):
                step(page)


if __name__ == "__main__":
    main()
