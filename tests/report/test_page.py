"""The page in a real browser."""

import io
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from typer.testing import CliRunner

from tests.report.sample import CONTRADICTED, GENERATED, LONG, NAMES, SLOWEST
from verify.cli import app
from verify.serial import as_json
from verify.strategies import family_of
from verify.study.store import read_run

pytestmark = pytest.mark.xdist_group("page")

# Chromium would otherwise call home.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
SHOWN = "#table-laws tbody tr:visible"


@pytest.fixture(scope="module")
def built(awkward, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "stored.json").write_bytes(as_json(awkward))
    words = [
        "--from",
        folder / "stored.json",
        "--out",
        folder / "out",
        "--publish",
        folder / "site",
    ]
    ran = CliRunner().invoke(app, ["report", *map(str, words)], catch_exceptions=False)
    assert ran.stderr == ""  # so no warning of a missing glyph
    assert ran.exit_code == 1
    return folder


@pytest.fixture(scope="module")
def opened(built):
    api = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("chromium is not on the PATH, so the page was not opened")

    def open_page(width=1280, height=800, anchor="", **options):
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.complaints, page.fetched = [], []
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("pageerror", lambda error: page.complaints.append(error))
        page.on("request", lambda request: page.fetched.append(request.url))
        page.goto((built / "site" / "index.html").as_uri() + anchor)
        return page

    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        yield open_page


@pytest.fixture(scope="module")
def page(opened):
    """For the tests that only read."""
    return opened()


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"found => found.map(e => {expression})")


def column(page, number):
    return each(page, SHOWN, f"e.cells[{number}].textContent.trim()")


def top_of(page, selector):
    return page.locator(selector).first.bounding_box()["y"]


def test_the_compact_copy_holds_everything_and_no_store(built, awkward):
    assert read_run(built / "site") == read_run(built / "out") == awkward
    files = ["convergence.svg", "index.html", "results.json.gz", "summary.md"]
    assert sorted(path.name for path in (built / "site").glob("[!.]*")) == files


@pytest.mark.parametrize("size", [(1280, 800), (390, 844)])
def test_it_needs_nothing_else_and_users_words_stay_words(opened, size):
    page = opened(*size)
    assert page.complaints == []
    assert [url for url in page.fetched if not url.startswith("data:")] == [page.url]
    ids, links = each(page, "[id]", "'#' + e.id"), each(page, "a[href^='#']", "e.hash")
    assert len(ids) == len(set(ids))
    assert {"#wrong", "#caps", "#lemmas", "#faults", "#changes"} <= set(links) <= set(ids)
    drawn = each(page, "img", "e.naturalWidth > 0 && e.alt !== ''")
    assert (len(drawn) >= 30, all(drawn)) == (True, True)
    assert each(page, "svg, script, b", "e.tagName") == ["SCRIPT"]
    assert set(NAMES.values()) <= set(each(page, "a", "e.textContent"))
    assert max(each(page, "#first a", "e.getBoundingClientRect().bottom")) < size[1]
    each(page, "details", "e.open = true")
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_what_went_wrong_comes_first_with_its_plots(opened):
    page = opened()
    assert each(page, "#answers dd", "e.getBoundingClientRect().bottom")[3] < 800
    assert column(page, 0)[0] == each(page, "#first a", "e.textContent")[0] == CONTRADICTED
    assert top_of(page, "#wrong") < top_of(page, "article img") < top_of(page, "#claims")
    page.click("#first a")
    page.click("tr:target a")
    assert CONTRADICTED in page.inner_text("article:target h3")
    assert page.locator("article:target img").count() == 3
    assert page.locator("#table-laws").locator("..").bounding_box()["height"] < 800


def test_the_title_and_the_text_give_one_count_of_laws(page, awkward):
    count = f"{len(awkward.laws)} laws"
    for place in ("h1", "#answers dd >> nth=1", "#laws"):
        assert re.findall(r"\d+ laws", page.inner_text(place)) == [count]


def test_the_filters(opened):
    page = opened()
    for field, wanted in (("family", "linear"), ("dimension", "2"), ("outcome", "supported")):
        page.select_option(f"label:has-text('{field}') select", wanted)
    expected = [law.name for law in GENERATED if (family_of(law.recipe), law.dim) == ("linear", 2)]
    assert column(page, 0) == [name for name in expected if name != CONTRADICTED] != []
    page.fill("#filters input", expected[-1][-9:].upper())
    assert column(page, 0) == expected[-1:]
    assert page.inner_text("output").startswith("1 of ")


def test_every_column_sorts_and_numbers_sort_as_numbers(opened):
    page = opened()
    buttons = page.locator("#table-laws th button")
    assert buttons.count() == 8
    for number in range(8):
        orders = []
        for _ in range(2):
            buttons.nth(number).click()
            orders.append(column(page, number))
        assert orders[0] != orders[1]
        if number == 5:  # R*
            risks = [[float(text.split()[0]) for text in order] for order in orders]
            assert risks == [sorted(risks[0]), sorted(risks[0], reverse=True)]
    assert column(page, 0)[0] == SLOWEST


def test_any_row_has_a_link_that_no_filter_hides(opened, page):
    anchor = page.locator("#table-laws tr", has_text=GENERATED[-1].name).locator(".more > a")
    page = opened(anchor=(anchor := anchor.get_attribute("href")))
    for _ in range(2):
        assert GENERATED[-1].name in page.inner_text("tr:target")
        assert 0 <= top_of(page, "tr:target") < 800
        page.fill("#filters input", "no such law")
        page.evaluate("location.hash = '#run'")
        page.evaluate("anchor => location.hash = anchor", anchor)
        page.wait_for_selector("tr:target")


def test_all_of_it_can_be_read_with_scripts_off(opened, awkward):
    page = opened(java_script_enabled=False)
    assert page.locator(SHOWN).count() == len(awkward.laws)
    assert not page.locator("#filters").is_visible()
    page.locator("#table-laws summary").last.click()
    assert "knn-verify check" in page.locator(SHOWN).last.inner_text()


def test_the_slowest_are_the_slowest_of_all(page, awkward):
    needs = {n: c.data_needed[-1].log10_n for n, c in awkward.distributions.items()}
    listed = each(page, "#table-slowest tbody tr", "e.cells[0].textContent.trim()")
    assert [needs[name] for name in listed] == sorted(filter(None, needs.values()))[:-6:-1]


@pytest.mark.parametrize(
    ("term", "meaning"),
    [
        ("(iii)", "the classes overlap"),
        ("inite form", "No experiment can test a limit"),
        ("closing^0.5", "is from the paper's closing remark"),
        ("d3m4", "3 dimensions and 4 classes"),
        ("Bayes risk", "the least error rate"),
    ],
)
def test_a_term_is_defined_where_it_is_first_met(page, term, meaning):
    words = page.inner_text("body")
    assert meaning in words[words.index(term) :][:200]


def test_each_link_to_the_manual_leads_to_a_heading_in_it(page):
    links = [urlsplit(link) for link in each(page, "a:not([href^='#'])", "e.href")]
    assert len(links) >= 8
    for link in links:
        headings = re.findall("^#+ (.*)", Path(unquote(link.path)).read_text(), re.MULTILINE)
        assert link.fragment in ("", *(title.lower().replace(" ", "-") for title in headings))


def test_the_table_of_caps_has_the_cap_and_a_finding(page):
    rows = each(page, "table[id$='_caps'] tr", "[...e.cells].slice(0, 3).map(c => c.textContent)")
    # At n = 3,162, (log n)^0.9 is 6.5 and n^0.5 is 56.2.
    assert [row[2] for row in rows] == ["Cn", "6", "56"]
    finding = page.inner_text("#caps ~ article strong")
    assert re.search(
        r"the cap n\^0.5 gave the lowest .* beat 1 other cap, such as log\^0.9", finding
    )


def test_in_print_a_heading_stays_with_its_plots_and_nothing_shrinks_the_page(opened):
    pypdf = pytest.importorskip("pypdf")
    page = opened(width=688)  # what the margins leave of A4
    page.emulate_media(media="print")
    assert LONG in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
    laws = page.locator("article[id]").count()
    each(page, "article[id] h3", "e.prepend('HEADING ')")
    each(page, ".plots", "e.after('AFTERPLOTS')")
    sheets = [s.extract_text() for s in pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]
    counts = [(sheet.count("HEADING"), sheet.count("AFTERPLOTS")) for sheet in sheets]
    assert [sum(found) for found in zip(*counts, strict=True)] == [laws, laws]
    assert all(headings == ends for headings, ends in counts)
