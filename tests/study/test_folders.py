"""A report trusts no damaged job, mixes no two runs, and loses nothing of a user's."""

import json
import re
from pathlib import Path

import pytest

from tests.study.support import STORED
from verify.study.store import read_run


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found if path.name != "lock"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (r'"bayes_risk":\{"value":0\.2', '"bayes_risk":{"value":0.3'),
        ('"ladder"', '"ludder"'),
        ('"k_star_above"', '"k_star_abode"'),  # it has a default
        ('"checksum"', '"checksun"'),
        ('"result"', '"rezult"'),
    ],
)
def test_a_job_with_one_sign_changed_is_computed_again(nights, old, new):
    before = nights.run("lecture").results["distributions"]
    (job,) = Path("out/knn-verify-store/jobs").iterdir()
    nights.run("lecture")
    assert nights.checked == []
    damaged, count = re.subn(old, new, job.read_text(), count=1)
    job.write_text(damaged)
    assert nights.run("lecture").results["distributions"] == before
    assert (count, nights.checked) == (1, ["lecture"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: {key: whole[key] for key in ("format", "version")},
        lambda whole: whole | {"distributions": {}},
        lambda whole: whole | {"laws": {}},
        lambda whole: whole | {"summary": whole["summary"] | {"outcome": "fine"}},
    ],
)
def test_a_file_that_is_not_a_whole_run_replaces_nothing(nights, damage):
    whole = nights.run("lecture").results
    assert nights.command("--from", "out", "--out", "copy").exit_code == 0
    before = files_in("copy")
    Path("part.json").write_text(json.dumps(damage(whole)))
    ran = nights.command("--from", "part.json", "--out", "copy")
    assert (ran.exit_code, "is damaged" in ran.stderr) == (2, True)
    assert files_in("copy") == before


@pytest.mark.parametrize(
    "words",
    [
        ["--from", "out", "--out", "other"],
        ["--from", "out", "--out", "other-site"],
        ["--from", "out", "--out", "new", "--publish", "other"],
        ["--from", "out", "--out", "new", "--export", "other"],
        ["--from", "out", "--out", "new", "--export", "other-site"],
        ["study.toml", "--out", "out", "--publish", "other"],
        ["study.toml", "--out", "other-site"],
    ],
)
def test_no_folder_becomes_a_mixture_of_two_runs(nights, words):
    nights.run("two-gaussians", out="other", words=["--publish", "other-site"])
    nights.run("lecture")
    before = files_in(".")
    ran = nights.command(*words)
    assert (ran.exit_code, "another run" in ran.stderr) == (2, True)
    assert files_in(".") == before


def test_a_folder_of_the_same_kind_is_replaced_whole(nights):
    nights.run("two-gaussians", words=["--publish", "out"])
    assert nights.command("--from", "out", "--out", "copy", "--publish", "site").exit_code == 0
    nights.run("lecture")
    assert nights.command("--from", "out", "--out", "copy", "--publish", "site").exit_code == 0
    for folder in ("out", "site"):
        assert nights.command("--from", folder, "--out", folder).exit_code == 0
    for path in Path().glob("*/results.json*"):
        assert list(read_run(path).laws) == ["lecture"]


@pytest.mark.parametrize("name", ["results.csv", "summary.md", "index.html", "results.json"])
def test_a_file_that_a_user_edited_is_kept(nights, name):
    nights.run("lecture")
    edited = Path("out", name).read_text() + "\n"
    Path("out", name).write_text(edited)
    ran = nights.run("two-gaussians")
    assert (ran.exit_code, f"{name} was edited" in ran.stderr, nights.checked) == (2, True, [])
    assert Path("out", name).read_text() == edited
    Path("out", name).rename("mine")
    assert nights.run("two-gaussians").exit_code == 0


def test_a_table_from_before_edits_were_tracked_is_set_aside(nights):
    nights.plots = True
    nights.command("--from", STORED, "--out", "out")
    Path("out/.knn-verify-files.json").unlink()
    edited = Path("out/results.csv").read_text() + "mine\n"
    Path("out/results.csv").write_text(edited)
    nights.plots = False
    assert nights.run("lecture").exit_code == 0
    assert Path("out/results-earlier.csv").read_text() == edited


def test_an_export_replaces_only_its_own_folders_last_one(nights):
    def for_a_paper(contents):
        return {f"tables/{name}.tex": b"" for name in contents.results.laws}

    nights.patch.setattr("verify.report.exports.for_a_paper", for_a_paper)
    for law in ("lecture", "two-gaussians"):
        assert nights.run(law, words=["--export", "paper"]).exit_code == 0
    assert [path.name for path in Path("paper/tables").iterdir()] == ["two-gaussians.tex"]
    Path("mine/tables").mkdir(parents=True)
    Path("mine/tables/lecture.tex").write_text("mine")
    before = files_in("paper") | files_in("out") | files_in("mine")
    for out, export in (("other", "paper"), ("out", "out"), ("out", "mine")):
        assert nights.run("lecture", out=out, words=["--export", export]).exit_code == 2
    assert files_in("paper") | files_in("out") | files_in("mine") == before
