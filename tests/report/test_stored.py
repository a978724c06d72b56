"""The report is rebuilt from stored results alone, and users' text stays text in it.

version-1/ was written by the first release. It must open in every later one: never regenerate it.
"""

import csv
import gzip
import io
import json
import os
import shutil

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from typer.testing import CliRunner

from tests.study.support import STORED
from verify import study_runner
from verify.cli import app
from verify.report import exports, terminal
from verify.serial import plain, typed
from verify.study.recording import summarise
from verify.study.runs import Run
from verify.study.store import Store, read_run

NAMES = {"lecture": "<b>x</b> $\\frac$ [a](b)", "pure-noise": "=1+1"}
# Chromium would otherwise call home.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def renamed():
    """The stored run, with awkward names and a failure."""
    text = json.dumps(plain(read_run(STORED)))
    for name, awkward in NAMES.items():
        text = text.replace(name, json.dumps(awkward)[1:-1])
    results = json.loads(text)
    error = "<script>document.title = 'run'</script>"
    results["failures"] = [{"job": "load", "name": "../x", "replay": "", "error": error}]
    return typed(results | {"summary": plain(summarise(typed(results, Run)))}, Run)


@pytest.fixture(scope="module")
def built(renamed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "stored.json").write_text(json.dumps(plain(renamed)))
    words = [
        "--from",
        folder / "stored.json",
        "--out",
        folder / "out",
        "--publish",
        folder / "site",
    ]
    assert CliRunner().invoke(app, ["report", *map(str, words)]).exit_code == 1
    return folder


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("chromium is not on the PATH, so the page was not opened")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


def holds(new, old):
    """Whether `new` has all of `old`, and perhaps more keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_version_1_still_opens_whole():
    for path in Store(STORED).folder.glob("runs/*"):
        assert holds(plain(read_run(path)), json.loads(gzip.decompress(path.read_bytes())))
    (job,) = (Store(STORED).folder / "jobs").iterdir()
    assert Store(STORED).result(job.stem, dict) == plain(read_run(STORED).lemmas["lecture"])


def test_a_number_that_was_not_finite_opens_as_it_was_stored(tmp_path):
    stored = plain(read_run(STORED))
    stored["distributions"]["lecture"]["ladder"][0]["excess"] |= {"value": None, "error": None}
    (tmp_path / "stored.json").write_text(json.dumps(stored))
    study_runner.rebuild(tmp_path / "stored.json", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "results.json").read_text()) == stored


def test_the_compact_copy_holds_everything_and_no_store(built, renamed):
    assert read_run(built / "site") == read_run(built / "out") == renamed
    files = ["convergence.svg", "index.html", "results.json.gz", "summary.md"]
    assert sorted(os.listdir(built / "site")) == files


@pytest.mark.parametrize("size", [(1280, 800), (390, 844)])
def test_the_page_in_a_browser(built, browser, size):
    page = browser.new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))
    address = (built / "site" / "index.html").as_uri()
    page.goto(address)
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [address]

    def each(selector, expression):
        return page.eval_on_selector_all(selector, f"found => found.map(e => {expression})")

    ids, links = each("[id]", "'#' + e.id"), each("a", "e.getAttribute('href')")
    assert len(ids) == len(set(ids))
    assert {"#law-1", "#caps", "#lemmas", "#faults", "#changes"} <= set(links) <= set(ids)
    drawn = each("img", "e.naturalWidth > 0 && e.alt !== ''")
    assert len(drawn) >= 17
    assert all(drawn)
    assert each("svg, script, b", "e.tagName") == []
    assert set(NAMES.values()) <= set(each("a", "e.textContent"))
    assert each("#answers dd", "e.getBoundingClientRect().bottom")[3] < size[1]
    each("details", "e.open = true")
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_the_table_is_tidy_and_no_cell_is_a_formula(renamed):
    rows = list(csv.DictReader(io.StringIO(exports.table(renamed))))
    assert {"'=1+1", NAMES["lecture"]} <= {row["law"] for row in rows}
    (row,) = (r for r in rows if (r["law"], r["quantity"]) == ("'=1+1", "bayes_risk"))
    assert abs(float(row["value"]) - 0.5) <= float(row["error"])
    keys = [tuple(row[key] for key in ("law", "quantity", "cap", "n", "k")) for row in rows]
    assert len(keys) == len(set(keys))


def test_names_stay_text_in_markdown_and_on_the_terminal(renamed):
    name = NAMES["lecture"] + " [red]*x*"
    results = replace(renamed, failures=[replace(renamed.failures[0], name=name)])
    html = MarkdownIt().render(exports.summary(results))
    assert name.replace("<", "&lt;").replace(">", "&gt;") in html
    assert "<script>" not in html
    assert name in terminal.as_text(terminal.study(results))


@pytest.mark.nightly
def test_a_study_of_the_nightly_size_publishes_in_5_mb(tmp_path):
    results = plain(read_run(STORED))
    (generated,) = (name for name, law in results["laws"].items() if law["origin"] == "generated")
    # The largest plots are the maps, which only laws with d <= 2 have.
    results["laws"]["plain"] = results["laws"]["lecture"]
    results["distributions"]["plain"] = results["distributions"]["lecture"]
    results["pictures"]["plain"] = results["pictures"]["lecture"] | {"boundaries": None}
    for model, copies in (("lecture", 5), ("plain", 9), (generated, 500)):
        for key in ("laws", "distributions", "pictures"):
            if model in results[key]:
                results[key] |= {f"{model}-{n}": results[key][model] for n in range(copies)}
    (tmp_path / "stored.json").write_text(json.dumps(results))
    study_runner.rebuild(tmp_path / "stored.json", tmp_path / "out", tmp_path / "site")
    assert sum(path.stat().st_size for path in (tmp_path / "site").iterdir()) < 5e6
