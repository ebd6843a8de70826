import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright
from report.synthetic import SPECIAL_CHARACTER_NAMES

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MOBILE_WIDTH, A4_TEXT_WIDTH = 360, 672

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    launch_arguments = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=launch_arguments)


@pytest.fixture(scope="module")
def mobile_pages(browser, paper_study, special_character_study):
    """Each report in a mobile viewport, with the URLs that it requested."""
    pages_by_name = {}
    for name, (results, _) in {
        "paper": paper_study,
        "special_characters": special_character_study,
    }.items():
        tab = browser.new_page(viewport={"width": MOBILE_WIDTH, "height": 800}, offline=True)
        requests = []
        tab.on("request", lambda request, request_urls=requests: request_urls.append(request.url))
        tab.goto((results / "report.html").as_uri())
        pages_by_name[name] = tab, requests
    return pages_by_name


@pytest.fixture
def desktop_page(browser, special_character_study):
    context = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True)
    tab = context.new_page()
    tab.goto((special_character_study[0] / "report.html").as_uri())
    yield tab
    context.close()


def expand_sections(tab):
    tab.evaluate("document.querySelectorAll('details').forEach(section => section.open = true)")


def locate_figure(tab, title):
    return tab.locator("figure", has=tab.locator(f"figcaption b:text-is('{title}.')")).first


def test_report_makes_no_external_requests(mobile_pages):
    for tab, requests in mobile_pages.values():
        assert [url for url in requests if not url.startswith("data:")] == [tab.url]


@pytest.mark.parametrize("name", ["paper", "special_characters"])
def test_embedded_images_load(mobile_pages, name):
    widths = mobile_pages[name][0].evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == mobile_pages[name][0].locator("a[download$=pdf]").count() >= 6
    assert min(widths) > 0


def test_internal_links_have_unique_targets(mobile_pages):
    for tab, _ in mobile_pages.values():
        targets = tab.evaluate("[...document.links].map(link => link.hash).filter(Boolean)")
        assert targets
        assert all(tab.locator(target).count() == 1 for target in targets)


def test_title_and_marker_names_are_html_escaped(mobile_pages):
    tab, _ = mobile_pages["special_characters"]
    assert tab.locator("script").count() == 0
    assert tab.inner_text("h1") == "<i>Trial</i>"
    assert (
        tab.locator("#data-1 table").first.locator("tbody th").all_inner_texts()
        == SPECIAL_CHARACTER_NAMES[::-1]
    )


@pytest.mark.parametrize(("media", "width"), [("screen", MOBILE_WIDTH), ("print", A4_TEXT_WIDTH)])
def test_report_has_no_horizontal_overflow(mobile_pages, media, width):
    for tab, _ in mobile_pages.values():
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 800})
        expand_sections(tab)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("title", ["Corrected cut-offs", "Tests of each pair"])
def test_pasted_table_aligns_cells_with_headings(desktop_page, title):
    expand_sections(desktop_page)
    locate_figure(desktop_page, title).locator("table").evaluate(
        "table => getSelection().selectAllChildren(table)"
    )
    desktop_page.keyboard.press("Control+C")
    desktop_page.evaluate("document.body.appendChild(document.createElement('textarea')).focus()")
    desktop_page.keyboard.press("Control+V")
    header, *rows = (
        line.split("\t") for line in desktop_page.input_value("textarea").strip().splitlines()
    )
    pasted = [dict(zip(header, row, strict=True)) for row in rows]
    assert {row["Marker"] for row in pasted} <= set(SPECIAL_CHARACTER_NAMES)
    expected = {"Sensitivity Observed": "0.64", "Specificity Observed": "0.74"}
    if title == "Tests of each pair":
        expected = {"DeLong Adjusted p": "0.020", "Venkatraman Adjusted p": "0.300"}
    assert pasted
    assert all(expected.items() <= row.items() for row in pasted)


def test_table_and_figure_download_by_keyboard(desktop_page, special_character_study):
    downloads = {}
    desktop_page.locator("nav a").last.focus()
    for _ in range(2):
        desktop_page.keyboard.press("Tab")
        with desktop_page.expect_download() as download:
            desktop_page.keyboard.press("Enter")
        downloads[download.value.suggested_filename] = download.value.path().read_bytes()
    assert (
        downloads["roc-curves.pdf"]
        == (special_character_study[0] / "datasets/trial/overview.pdf").read_bytes()
    )
    header, *rows = csv.reader(downloads["markers.csv"].decode("utf-8-sig").splitlines())
    assert header[:2] == ["Marker", "AUC (90% CI)"]
    assert [row[0] for row in rows] == [
        *SPECIAL_CHARACTER_NAMES[:0:-1],
        f"'{SPECIAL_CHARACTER_NAMES[0]}",
    ]


def test_row_headers_and_navigation_are_sticky_in_mobile_viewport(desktop_page):
    desktop_page.set_viewport_size({"width": MOBILE_WIDTH, "height": 800})
    table = locate_figure(desktop_page, "Differences in AUC")
    table.scroll_into_view_if_needed()
    assert table.locator(".scroll").evaluate("box => (box.scrollLeft = 9999, box.scrollLeft)") > 0
    name = table.locator("tbody th").first
    assert 0 <= name.bounding_box()["x"] < MOBILE_WIDTH / 4
    assert SPECIAL_CHARACTER_NAMES[1] in name.evaluate(
        "cell => getComputedStyle(cell, '::after').content"
    )
    assert desktop_page.evaluate("scrollY") > 800
    assert desktop_page.locator("nav").bounding_box()["y"] == pytest.approx(0, abs=1)


def test_sections_are_collapsed_on_screen_and_expanded_in_print(desktop_page):
    bands = locate_figure(desktop_page, "Confidence bands")
    assert not bands.is_visible()
    collapsed_height = desktop_page.evaluate("document.body.scrollHeight")
    desktop_page.emulate_media(media="print")
    assert desktop_page.evaluate("document.body.scrollHeight") > 1.5 * collapsed_height
