"""The report is rebuilt from stored results alone, and users' text stays text in it.

version-1/ was written by the first release. It must open in every later one: never regenerate it.
"""

import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from tests.report.sample import NAMES
from tests.study.support import STORED
from verify import study_runner
from verify.report import exports, terminal
from verify.report.publishing import Places
from verify.serial import plain
from verify.study.store import Store, read_run


def holds(new, old):
    """Whether `new` has all of `old`, and perhaps more keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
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
    study_runner.rebuild(tmp_path / "stored.json", Places(tmp_path / "out"))
    assert json.loads((tmp_path / "out" / "results.json").read_text()) == stored


def test_the_table_is_tidy_and_no_cell_is_a_formula(awkward):
    rows = list(csv.DictReader(io.StringIO(exports.table(awkward))))
    assert {"'=1+1", NAMES["lecture"]} <= {row["law"] for row in rows}
    (row,) = (r for r in rows if (r["law"], r["quantity"]) == ("'=1+1", "bayes_risk"))
    assert abs(float(row["value"]) - 0.5) <= float(row["error"])
    keys = [tuple(row[key] for key in ("law", "quantity", "cap", "n", "k")) for row in rows]
    assert len(keys) == len(set(keys))


def test_names_stay_text_in_markdown_and_on_the_terminal(awkward):
    name = NAMES["lecture"] + " [red]*x*"
    results = replace(awkward, failures=[replace(awkward.failures[0], name=name)])
    html = MarkdownIt().render(exports.summary(results))
    assert name.replace("<", "&lt;").replace(">", "&gt;") in html
    assert "<script>" not in html
    assert name in terminal.as_text(terminal.study(results))


def test_the_published_report_is_under_5_mb():
    published = Path(__file__).parents[2] / "reports" / "latest"
    assert 0 < sum(path.stat().st_size for path in published.iterdir()) < 5e6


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
    study_runner.rebuild(tmp_path / "stored.json", Places(tmp_path / "out", tmp_path / "site"))
    assert sum(path.stat().st_size for path in (tmp_path / "site").iterdir()) < 5e6
