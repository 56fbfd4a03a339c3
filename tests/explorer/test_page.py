"""The explorer's page, in Chromium."""

import shutil

import pptx
import pytest
from playwright.sync_api import expect, sync_playwright

OFFLINE_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE_VIEWPORT = {"width": 375, "height": 800}


@pytest.fixture(scope="module")
def browser():
    executable_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable_path:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=executable_path, args=OFFLINE_ARGUMENTS)


@pytest.fixture
def page(browser, server_url):
    """A page that fails the test on any JavaScript error or request to another origin."""
    page = browser.new_page(base_url=server_url, viewport=PHONE_VIEWPORT)
    errors = []

    def record_console_error(message):
        if message.type == "error":
            errors.append(message.text)

    def record_external_request(request):
        if server_url not in request.url:
            errors.append(request.url)

    page.on("console", record_console_error)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", record_external_request)
    yield page
    page.close()
    assert not errors


def assert_no_horizontal_overflow(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_keyboard_search_then_point_click_shows_passages_that_survive_a_reload(page):
    page.goto("/")
    expect(page.locator("nav a")).to_have_count(7)
    page.keyboard.type("wir")
    expect(page.locator("#suggestions option")).to_have_attribute("value", "wire")
    page.keyboard.type("e\n")
    expect(page.locator(".js-plotly-plot .scatterlayer")).to_have_count(2)
    page.locator(".js-plotly-plot").first.locator(".point").last.click(force=True)
    expect(page.locator("#years")).to_have_value("1950")
    page.reload()
    expect(page.locator("blockquote div").first).to_contain_text("1950")
    expect(page.locator("blockquote mark").first).to_have_text("wire")


@pytest.mark.parametrize(
    ("query_string", "selector", "expected_text"),
    [
        ("view=neighbours&term=wire", ".columns section >> nth=0", "fence"),
        ("view=senses&term=wire", "blockquote >> nth=0", "wire"),
        ("view=compare&term=wire", "table", "Tagged SVD"),
        ("view=fill&text=The farmer mended the [MASK] at the barn.", ".legend", "fence"),
        ("view=changes", "td >> nth=0", "wire"),
        ("term=<b>$5 to $10</b>", ".error >> nth=0", "does not occur"),
        ("term=<img src=x>", "h2", "<img src=x>"),
    ],
)
def test_view_renders_within_a_narrow_viewport(page, query_string, selector, expected_text):
    page.goto(f"/?{query_string}")
    expect(page.locator(selector)).to_contain_text(expected_text)
    assert_no_horizontal_overflow(page)


def test_atlas_labels_are_distinct_words_of_the_corpus(page, trained_study):
    page.goto("/?view=atlas&method=ppmi")
    label_elements = page.locator(".textpoint")
    expect(label_elements.nth(2)).to_be_visible()
    labels = label_elements.all_text_contents()
    assert len(set(labels)) == len(labels)
    assert set(labels) <= set(trained_study.vocabulary())
    assert_no_horizontal_overflow(page)


def test_atlas_slider_updates_its_label_and_zoom_updates_the_url(page):
    page.goto("/?view=atlas&method=ppmi")
    expect(page.locator("output")).to_have_text("1950")
    page.locator("#slice").press("Home")
    expect(page.locator("output")).to_have_text("1850\u20131859")
    page.get_by_text("Zoom in").click()
    page.wait_for_url("**box=0.182*")


def test_figure_and_deck_are_downloaded(page, tmp_path):
    page.goto("/?view=neighbours&term=wire")
    page.get_by_text("Add to deck").click()
    for label, file_name in (("SVG", "figure.svg"), ("Download slides", "deck.pptx")):
        with page.expect_download(timeout=120_000) as download:
            page.get_by_role("button", name=label).click()
        download.value.save_as(tmp_path / file_name)
    assert "<svg" in (tmp_path / "figure.svg").read_text()
    assert len(pptx.Presentation(tmp_path / "deck.pptx").slides) == 8
