"""A rule and a sweep from outside the package, through the command, a study and its report."""

import csv
import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.study.support import HEAD, stored_jobs, write_study
from verify import InputError, rules, simulate
from verify.cli import app
from verify.study import references, spec

RULE = """
import numpy as np
from verify import rules

class Harmonic(rules.Weighting):
    def weights(self, n, dim):
        return 1 / np.arange(1, 21)

rule = Harmonic()
"""
SWEEP = HEAD + "gap = {g: Distribution.from_classes([stats.norm(), stats.norm(g)]) for g in [1.5]}"
GRID = 'rules = ["<b>@1 = mine.py", "knn(30)"]\nsizes = [20, 50]\nprecision = 0.2'


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(RULE)
    (tmp_path / "laws.py").write_text(SWEEP)
    return tmp_path


def test_a_new_rule_works_in_simulate(folder):
    both = {
        "new": runpy.run_path("mine.py")["rule"],
        "old": rules.weighted([1 / i for i in range(1, 21)]),
    }
    found = simulate("ripley", both, 50, precision=0.2)
    assert found.excess("ripley", "new", 50) == found.excess("ripley", "old", 50)


def test_the_command(folder):
    words = ["compare", "laws.py", "lecture", "--rule", "mine.py", "--rule", "cv=cross_validated"]
    done = run(*words, "--n", "50", "--n", "1e2", "--precision", "0.2")
    assert done.exit_code == 0
    assert done.stdout.split("\n")[0].split() == ["law", "gap", "n", "mine.py", "cv"]
    assert run(*words, "--n", "50", "--precision", "1e-4", "--seconds", "0.01").exit_code == 3
    assert "Did you mean 'latex'" in run(*words, "--n", "50", "--style", "latx").stderr


def test_a_study_stores_shows_replays_and_resumes_its_cells(folder, nights):
    study = write_study(folder, "laws.py", more=GRID)
    assert run("report", study, "--out", "out", "--jobs", "1").exit_code == 0
    results = json.loads((folder / "out/results.json").read_text())
    replay = shlex.split(results["laws"]["gap-1.5"]["replay"]["compare 50"])
    assert json.loads(run(*replay[1:], "--json").stdout)["entries"] == results["comparison"][2:]
    with open("out/results.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["quantity"] == "rule_excess"]
    assert [(row["gap"], row["rule"], row["n"], row["outcome"]) for row in rows] == [
        ("1.5", "<b>@1", "20", ""),
        ("1.5", "knn(30)", "20", "not fitted"),
        ("1.5", "<b>@1", "50", ""),
        ("1.5", "knn(30)", "50", ""),
    ]
    assert re.search(r">gap<th[^>]*>n<th[^>]*>&lt;b&gt;@1", Path("out/index.html").read_text())
    before = stored_jobs(folder / "out")
    run("report", study, "--out", "out", "--jobs", "1")
    assert stored_jobs(folder / "out") == before
    (folder / "mine.py").write_text(RULE.replace("21", "11"))
    run("report", study, "--out", "out", "--jobs", "1")
    assert len(stored_jobs(folder / "out")) == len(before) + 2


def test_every_mistake_in_the_grid_is_listed(folder):
    study = write_study(folder, "lecture", more='rules = ["kn(9)", "gone.py"]\nprecision = 0')
    with pytest.raises(InputError, match=r"(?s)'knn'.*gone.py.*precision is 0.*needs sizes"):
        spec.read(study)


@pytest.mark.parametrize(
    ("first", "within", "file"),
    [
        ("lazy import far_settings", "k = far_settings.K", "far_settings.py"),
        ("", "from far_settings import K as k", "far_settings.py"),
        ("", "k = int(open('lib/k.txt').read().split()[-1])", "k.txt"),
    ],
    ids=["a lazy import", "an import in a function", "a data file"],
)
def test_a_file_that_a_rule_first_reads_as_it_runs_counts_too(nights, first, within, file):
    nights.patch.syspath_prepend(Path("lib").absolute())
    nights.patch.setattr(sys, "dont_write_bytecode", True)
    Path("lib").mkdir()
    Path("lib/far_tools.py").write_text(f"{first}\ndef k():\n    {within}\n    return k")
    weights = RULE.replace("1 / np.arange(1, 21)", "np.ones(far_tools.k())")
    Path("mine.py").write_text(f"import far_tools\n{weights}")

    def night(k):
        Path("lib", file).write_text(f"K = {k}")
        nights.patch.setattr(references, "_read_late", {})  # as in a new process
        grid = 'rules = ["mine.py", "knn(9)"]\nsizes = [20, 30]\nprecision = 0.5'
        found = nights.run("lecture", more=grid).results
        for name in ("far_tools", "far_settings"):
            sys.modules.pop(name, None)
        excess = [entry["excess"]["value"] for entry in found["comparison"]]
        return found["run"]["reused"], excess[::2] == excess[1::2]

    assert [night(1), night(1), night(9)] == [(0, False), (3, False), (1, True)]
