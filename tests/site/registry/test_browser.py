import pytest
from playwright.sync_api import expect

from tests.site.live import accessibility_faults

PAGES = [
    "/models/",
    "/populations/",
    "/populations/surgical-referral/",
    "/models/mayo-1997/",
    "/models/score2-2021/",
    "/models/treat-2014/",
    "/models/euroscore-2012/calculator/",
]


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_public_pages_are_accessible_and_fit_the_screen(visitor_page, width, scheme):
    page = visitor_page
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for address in PAGES:
        page.goto(address)
        expect(page.locator(".effects .chart-view:not(:has(svg))")).to_have_count(0, timeout=60_000)
        assert accessibility_faults(page) == [], address
        assert fits_the_screen(page), address


def test_a_visitor_finds_a_model_and_uses_its_calculator(visitor_page):
    page = visitor_page
    page.goto("/models/")
    page.get_by_label("Search").fill("swensen")
    page.wait_for_url("**/models/?q=swensen")
    expect(page.locator("#found h3")).to_have_count(1)
    page.get_by_role("link", name="Calculator").click()
    page.get_by_label("Age", exact=True).fill("74")
    page.get_by_label("Nodule diameter", exact=True).fill("0.7")
    page.get_by_label("Unit of Nodule diameter").select_option("cm")
    answers = {
        "Ever smoked": "Yes",
        "Earlier cancer": "No",
        "Spiculated": "No",
        "Upper lobe": "Yes",
    }
    for question, answer in answers.items():
        page.get_by_role("radiogroup", name=question).get_by_label(answer).check()
    expect(page.locator(".figure")).to_have_text("18.7%")
    expect(page.locator(".icons .affected")).to_have_count(19)
    expect(page.locator("#answer")).not_to_have_class("stale")
    assert page.url.endswith("/calculator/")
    assert accessibility_faults(page) == []

    page.context.set_offline(True)
    with page.expect_console_message(lambda message: "sendError" in message.text):
        page.evaluate("console.error = console.info")
        page.get_by_label("Age", exact=True).fill("30")
    expect(page.locator(".figure")).to_have_count(0)


def test_on_a_phone_what_was_asked_for_is_on_the_screen(visitor_page):
    page = visitor_page
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto("/models/?q=swensen")
    expect(page.locator("#found h3")).to_be_in_viewport()
    page.get_by_role("link", name="Calculator").click()
    page.get_by_role("button", name="Calculate").click()
    expect(page.locator("#answer .empty")).to_be_in_viewport(ratio=1)
    page.goto("/models/?area=Surgery")
    expect(page.get_by_label("Clinical area")).to_be_visible()
    for address, tables in (("/evidence/", "grid"), ("/models/mayo-1997/", "studies")):
        page.goto(address)
        widths = page.locator(f".evidence-{tables}").evaluate_all(
            "all => all.map(t => t.scrollWidth)"
        )
        assert max(widths) <= 390


def test_an_analyst_adds_a_model_from_a_table(page):
    page.goto("/models/add/")
    page.get_by_label("Name of the model").fill("Browser model")
    page.get_by_label("Paste the table").fill("Intercept\t-3\nAge\t1.05\nSmoker\t2")
    page.get_by_label("Odds ratios or hazard ratios").check()
    expect(page.locator("#preview")).to_contain_text("0.04879")
    page.get_by_role("group", name="Smoker").get_by_label("It is").select_option("boolean")
    expect(page.locator("#preview")).to_contain_text("yes against no")
    page.get_by_label("Outcome", exact=True).fill("death")
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Save the model").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Browser model")
    page.get_by_role("button", name="Submit for review").click()
    expect(page.get_by_role("button", name="Withdraw")).to_be_visible()
    assert accessibility_faults(page) == []
