import pytest
from playwright.sync_api import expect

from runner.report.page import LIVE_ROWS
from tests.report.jobs import failed, succeeded, write, write_sample
from tools.screenshot import chromium, find_chromium

pytestmark = pytest.mark.skipif(not find_chromium(), reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"))


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if the page logs anything or asks for another file."""
    complaints = []

    def visit(path, **options):
        page = browser.new_page(**options)
        page.on("pageerror", complaints.append)
        page.on("console", complaints.append)
        page.on("request", lambda sent: sent.is_navigation_request() or complaints.append(sent))
        page.goto(path.as_uri())
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert complaints == []


def lines(page):
    return page.evaluate("[...document.querySelectorAll('li')].map(row => +row.dataset.line)")


def test_filters_and_search_combine(visit, sample):
    page = visit(sample)
    page.get_by_label("Operation").select_option("ToText")
    assert lines(page) == [4, 7, 8, 9]
    page.get_by_label("Status").select_option("Failed")
    assert lines(page) == [7, 8, 9]
    page.get_by_label("Search").fill("http 9.PDF")
    assert lines(page) == [9]
    assert page.inner_text("output") == "1 row"


def test_a_cause_leads_to_its_rows(visit, sample):
    page = visit(sample)
    page.click("#causes a")
    assert lines(page) == [8, 9]


def test_rows_open_and_links_work_without_javascript(visit, sample):
    page = visit(sample, java_script_enabled=False)
    assert not page.is_visible("form")
    assert not page.is_visible("#line-2 svg")
    page.click("#line-2 b")
    assert page.is_visible("#line-2 svg")
    page.click("text=almanac #1.html")
    assert page.inner_text("h1") == "The Island Almanac"


def test_nothing_overflows_a_phone(visit, sample):
    page = visit(sample, viewport={"width": 340, "height": 700})
    page.locator("details").evaluate_all("rows => rows.forEach(row => row.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.locator("img").scroll_into_view_if_needed()
    expect(page.locator("img")).to_have_js_property("naturalHeight", 165)


def test_it_follows_the_colour_scheme(visit, sample):
    page = visit(sample)

    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0])

    assert brightness("dark") < 50 < 200 < brightness("light")


def test_100_000_rows_make_a_small_page_that_still_finds_the_last(visit, tmp_path):
    rows = [succeeded(line, "ToImage", f"{line}.png", note="page 1") for line in range(1, 100_000)]
    error = "</noscript><img src=x> R&D's\n<li >"
    page = visit(write(tmp_path, [*rows, failed(100_000, error)]))
    assert page.inner_text("output") == "3,000 of 100,000 rows"
    page.click("#more")
    assert lines(page) == list(range(1, LIVE_ROWS + 501))
    page.get_by_label("Search").fill("r&d's")
    assert lines(page) == [100_000]
    assert page.text_content("li em") == error


def test_later_rows_show_without_javascript(visit, tmp_path):
    rows = [failed(line, "gone") for line in range(1, LIVE_ROWS + 2)]
    page = visit(write(tmp_path, rows), java_script_enabled=False)
    last = page.locator(f"#line-{LIVE_ROWS + 1} em")
    assert last.text_content() == "gone"
    assert last.bounding_box()["height"] > 0
