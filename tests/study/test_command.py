"""`knn-verify report`, from a study file to the folder that it leaves."""

import json
import shlex
import shutil

import pytest
from scipy import stats
from typer.testing import CliRunner

from tests.study.support import HEAD, STORED, stored_jobs, two_normals, write_study
from verify import study_runner
from verify.cli import app
from verify.report.publishing import Places

pytestmark = pytest.mark.xdist_group("study")  # so that `first` runs once

DIES = f"{HEAD}import os\nlaw = Distribution.from_posterior(stats.norm(), lambda x: os._exit(9))\n"
LATE = HEAD + (
    "import time\n"
    "def posterior(x):\n"
    "    if len(x) > 10_000:\n"
    "        {}\n"
    "    return stats.norm.cdf(x[:, 0])\n"
    "law = Distribution.from_posterior(stats.norm(), posterior)\n"
)


def report(*words):
    return CliRunner().invoke(app, ["report", *map(str, words)], catch_exceptions=False)


def results_in(out):
    return json.loads((out / "results.json").read_text(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """One run of a user's law, a control and a law that kills its worker."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "mine.py").write_text(two_normals(2, "../x"))
    (folder / "dies.py").write_text(DIES)
    (folder / "out").mkdir()
    (folder / "out" / "notes.txt").write_text("mine")
    study = write_study(folder, "mine.py", "dies.py", "pure-noise", more="seed = 1")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder, report(study, "--out", "out", "--jobs", 2)


@pytest.fixture
def copy(first, tmp_path, monkeypatch):
    shutil.copytree(first[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_law_that_kills_its_worker_fails_alone(first):
    folder, ran = first
    results = results_in(folder / "out")
    standings = {name: law["standing"] for name, law in results["laws"].items()}
    assert standings == {"dies.py": "failed", "../x": "supported", "pure-noise": "control"}
    assert ran.exit_code == 1
    assert "exit code 9" in ran.stdout
    assert "[4/4, about 0 s left]" in ran.stderr


def test_the_results_are_right_and_are_what_the_replay_command_prints(copy):
    results = results_in(copy / "out")
    check = results["distributions"]["../x"]
    assert abs(check["bayes_risk"]["value"] - stats.norm.cdf(-1)) <= check["bayes_risk"]["error"]
    words = shlex.split(results["laws"]["../x"]["replay"]["check"])
    printed = json.loads(CliRunner().invoke(app, [*words[1:], "--json"]).stdout)
    assert printed.pop("best_k") == results["pictures"]["../x"]["best_k"]
    assert printed == check


def test_no_name_becomes_a_path_and_other_files_stay(first):
    folder, _ = first
    assert not list(folder.parent.glob("x*")) + list(folder.rglob("x*"))
    assert (folder / "out" / "notes.txt").read_text() == "mine"


def test_adding_a_law_computes_only_that_law_and_a_control_is_no_failure(copy):
    before = stored_jobs(copy / "out")
    study = write_study(copy, "mine.py", "pure-noise", more="seed = 1\ngenerated = 1")
    assert report(study, "--out", "out").exit_code == 0
    after = stored_jobs(copy / "out")
    assert before.items() < after.items()
    assert len(after) == len(before) + 1
    results = results_in(copy / "out")
    assert (results["changes"]["removed"], results["changes"]["items"]) == (["dies.py"], [])
    assert [run["outcome"] for run in results["history"]] == ["failed", "passed"]


def test_a_spent_budget_is_no_pass_and_the_same_command_is_the_same_run(tmp_path):
    study = write_study(tmp_path, "lecture", more="budget_minutes = 1e-12")
    for _ in range(2):
        assert report(study, "--out", tmp_path).exit_code == 3
        results = results_in(tmp_path)
        assert (results["laws"]["lecture"]["standing"], results["run"]["number"]) == ("not run", 1)


@pytest.mark.parametrize("name", ["index.html", "results.json", "results.csv", "summary.md"])
def test_someone_elses_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("my notes on knn-verify")
    for source in ([], ["--from", STORED]):
        ran = report("--out", tmp_path, *source)
        assert (ran.exit_code, name in ran.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my notes on knn-verify"]


@pytest.mark.parametrize(
    "words", [["gone.toml"], ["--jobs", 0], ["--seed", -1], ["--from", STORED, "--seed", 1]]
)
def test_bad_input_leaves_nothing_behind(tmp_path, words):
    assert report("--out", tmp_path / "out", *words).exit_code == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.nightly
def test_an_edited_law_is_computed_again_and_reported_as_changed(copy):
    (copy / "mine.py").write_text(two_normals(3, "../x"))
    assert report(write_study(copy, "mine.py", more="seed = 1"), "--out", "out").exit_code == 0
    changes = results_in(copy / "out")["changes"]
    moved = changes["items"][0]
    assert (changes["edited"], moved["kind"], moved["what"]) == (["../x"], "change", "R*")
    assert abs(moved["after"]["value"] - stats.norm.cdf(-1.5)) <= moved["after"]["error"]


@pytest.mark.nightly
def test_laws_that_fail_in_mid_run_are_reported_and_never_stored(tmp_path):
    acts = {"raises": "1 / 0", "hangs": "time.sleep(1e6)", "dies": "import os; os.abort()"}
    for name, act in acts.items():
        (tmp_path / f"{name}.py").write_text(LATE.format(act))
    files = [f"{name}.py" for name in acts]
    study = write_study(tmp_path, *files, "lecture", more="timeout_minutes = 0.25")
    results = study_runner.run_study(study, Places(tmp_path / "out"))
    errors = {f.name: f.error for f in results.failures if f.job == "check"}
    assert "ZeroDivisionError" in errors["raises"]
    assert "stopped after 15 s" in errors["hangs"]
    assert "signal 6" in errors["dies"]
    assert list(results.distributions) == ["lecture"]
    assert len(stored_jobs(tmp_path / "out")) == 8 - len(results.failures)


@pytest.mark.nightly
def test_two_laws_with_one_name_are_refused(tmp_path):
    (tmp_path / "mine.py").write_text(two_normals(2, "lecture"))
    ran = report(write_study(tmp_path, "lecture", "mine.py"), "--out", tmp_path / "out")
    assert (ran.exit_code, "both named 'lecture'" in ran.stderr) == (2, True)


@pytest.mark.nightly
def test_the_built_in_study_passes_under_two_seeds_with_no_false_change(tmp_path):
    for seed in (0, 1):
        assert report("--out", tmp_path, "--seed", seed).exit_code == 0
    results = results_in(tmp_path)
    assert results["changes"]["laws"] >= 4
    assert {item["kind"] for item in results["changes"]["items"]} <= {"noise"}
    for job in ("lemmas", "faults", "caps"):
        words = shlex.split(results["laws"]["lecture"]["replay"][job])
        ran = CliRunner().invoke(app, [*words[1:], "--json"])
        assert (ran.exit_code, json.loads(ran.stdout)) == (0, results[job]["lecture"])
