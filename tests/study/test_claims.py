"""Claims of one's own in a study: a column, a section, a history, and the exit code."""

import csv
import json
import shlex

import pytest
from typer.testing import CliRunner

from tests.study.support import write_study
from verify import InputError
from verify.cli import app
from verify.study import spec

CLAIMS = """
import numpy as np
from verify import Estimate, claim

@claim("<b>d is small</b>")
def small_d(law):
    return Estimate(law.dim, 0.0, "exact").below(BOUND)

@claim("Contradicted alone, and not among two")
def marginal(law):
    return Estimate.mean_of(np.array([-1, 1] * 8) + 0.72, "direct").below(0)
"""


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_a_claim_that_turns_false(nights, tmp_path):
    for bound, code in ((5, 3), (0.5, 1)):  # 3, since `marginal` is supported nowhere
        (tmp_path / "mine.py").write_text(CLAIMS.replace("BOUND", str(bound)))
        found = nights.run("triangle", "pure-noise", more='claims = ["mine.py"]')
        assert found.exit_code == code, found.output
    assert "Contradicted: <b>d is small</b>" in found.stdout
    assert "Inconclusive: triangle. Contradicted alone, and not among two." in found.said

    results = json.loads((tmp_path / "out/results.json").read_text())
    assert [past["claims"]["small_d"]["contradicted"] for past in results["history"]] == [0, 2]
    assert {(c["kind"], c["what"]) for c in results["changes"]["items"]} == {
        ("regression", "small_d")
    }
    assert results["claims"]["marginal"]["verdicts"]["triangle"]["outcome"] == "inconclusive"
    assert run("claim", "mine.py:marginal", "triangle").exit_code == 1

    page = (tmp_path / "out/index.html").read_text()
    assert ">small d" in page
    assert "Its history" in page
    assert "<b>d is" not in page
    replay = "knn-verify claim mine.py:small_d triangle --seed 0"
    assert replay in page
    assert run(*shlex.split(replay)[1:]).exit_code == 1
    rows = csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines())
    assert [r["outcome"] for r in rows if r["quantity"] == "claim_small_d"] == ["contradicted"] * 2


@pytest.mark.parametrize(
    ("target", "message"), [("gone.py", "no file"), ("samwort", "or samworth")]
)
def test_a_claim_that_is_not_there(tmp_path, target, message):
    with pytest.raises(InputError, match=message):
        spec.read(write_study(tmp_path, "triangle", more=f'claims = ["{target}"]'))
