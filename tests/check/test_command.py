import io
import json
import os
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from tests.study.support import STORED, two_normals
from verify import api, catalogue, strategies
from verify.cli import app
from verify.theorems.chen_wang.twins import Resubstitution

QUICK = ("--effort", "quick")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_check_shows_the_risk_the_conditions_the_ladder_and_the_verdicts():
    done = run("check", "lecture", "--verbose", *QUICK)
    assert done.exit_code == 0
    for words in (
        "R* = 0.2739",
        "(i) density",
        "floor g(C_n)",
        "10^1000",
        "k* > 1059",
        "by a poll",
        "10^85",
    ):
        assert words in done.stdout


@pytest.mark.parametrize(
    ("law", "answer"),
    [("lecture", "Supported: 4 of 4 claims observed"), ("pure-noise", "Inconclusive: 4 of 4")],
)
def test_the_answer_comes_first_and_all_fits_one_screen(law, answer, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "80")
    lines = re.sub(r"\x1b\[[\d;]*m", "", run("check", law, *QUICK).stdout).splitlines()
    assert lines[0].startswith(answer)
    assert (len(lines) <= 24, max(map(len, lines)) <= 80) == (True, True)
    assert "outside the theorem's hypotheses" in " ".join(lines)


def test_json_is_all_that_is_printed(tmp_path):
    run("new", "mine")
    with open("mine.py", "a") as file:
        file.write("print('loading')\n")
    done = run("check", "mine.py", "--json", "--n", "1e100", *QUICK)
    result = json.loads(done.stdout, parse_constant=pytest.fail)
    assert (done.exit_code, result["name"], result["ladder"][-1]["n"]) == (0, "mine", "10^100")
    assert 0 < result["bayes_risk"]["value"] < 0.5
    assert result["conditions"]["lipschitz"]["status"] == "plausible"
    assert result["verdicts"]["k_diverges"]["outcome"] == "supported"


def test_inconclusive_exits_3_and_contradicted_exits_1(monkeypatch):
    assert run("check", "pure-noise", *QUICK).exit_code == 3
    real = api.check
    monkeypatch.setattr(api, "check", lambda d, *_, **__: real(d, Resubstitution(), up_to=1000))
    assert run("check", "lecture").exit_code == 1


def test_a_generated_law_is_replayed_from_its_repr():
    (law,) = strategies.sample_laws(1, 5, dim=1, n_classes=2)
    done = run("check", repr(law), "--json", "--n", "1000")
    assert json.loads(done.stdout) == api.check(law, up_to=1000).to_dict()


def test_a_rule_comes_from_a_module_or_a_file(tmp_path):
    pytest.importorskip("sklearn")
    (tmp_path / "mine.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nnb = GaussianNB()"
    )
    for rule in ("sklearn.naive_bayes:GaussianNB", "mine.py:nb"):
        assert run("check", "two-gaussians", "--rule", rule, "--n", "1000").exit_code == 0


def test_the_other_commands():
    assert all(name in run("list").stdout for name in catalogue)
    assert "R_n(101) = 0.252427" in run("risk", "triangle", "--n", "1e100", "--k", "101").stdout
    assert "10^85" in run("needed", "lecture", *QUICK).stdout
    assert "n^0.5" in run("caps", "lecture", "--cap", "sqrt", *QUICK).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check"], "Missing argument"),
        (["check", "lectur"], "Did you mean 'lecture'"),
        (["check", "missing.py"], "There is no file missing.py"),
        (["check", "lecture", "--effort", "hard"], "effort is 'hard'"),
        (["check", "lecture", "--seed", "-1"], "seed is -1"),
        (["check", "lecture", "--cap", "log^-1"], "exponent s0"),
        (["check", "lecture", "--n", "1e1e1"], "n is '1e1e1'"),
        (["check", "lecture", "--rule", "no.such:thing"], "no.such:thing"),
        (["check", "print(1)"], "The recipe is"),
        (["risk", "lecture", "--n", "10", "--k", "11"], "k is 11"),
        (["needed", "lecture", "--tolerance", "0"], "tolerance is 0"),
        (["new", "no/such/folder"], "no/such"),
    ],
)
def test_bad_input_exits_2_with_its_cause(arguments, message):
    done = run(*arguments)
    assert done.exit_code == 2
    assert message in done.stderr


def test_new_never_overwrites(tmp_path):
    (tmp_path / "mine.py").write_text("my work")
    assert run("new", "mine").exit_code == 2
    assert (tmp_path / "mine.py").read_text() == "my work"


@pytest.mark.parametrize("module", ["verify.cli", "verify.plugin"])
def test_starting_up_loads_no_numerical_library(module):
    code = f"import sys, {module}; print(*sorted({{'numpy', 'scipy', 'numba'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize("error", [ZeroDivisionError, MemoryError, SystemExit(1), EOFError])
def test_a_crash_has_its_own_exit_code(error, monkeypatch):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr(api, "check", crash)
    done = run("check", "lecture")
    assert done.exit_code == 4
    assert "Traceback" in done.stderr


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_any_stream_can_take_the_output(encoding, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(two_normals(1, "\u03bc = 1"), encoding="utf-8")
    done = CliRunner(charset=encoding).invoke(app, ["check", "mine.py", "--n", "1000"])
    assert done.exit_code in (0, 3)
    assert "\\u03bc = 1" in done.stdout
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    result = api.check(catalogue["lecture"].named("\u03bc"), up_to=1000)
    print(result, result.bayes_risk, flush=True)
    assert sys.stdout.buffer.getvalue().count(b"0.2739") == 2


def test_paths_may_start_at_home_and_end_in_capitals(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "LAW.PY").write_text(two_normals(2))
    (tmp_path / "home" / "s.toml").write_text('distributions = ["~/LAW.PY"]\nsead = 1')
    assert "R* = 0.1586" in run("risk", "~/LAW.PY", "--n", "1e100", "--k", "1").stdout
    listed = run("report", "~/s.toml", "--out", "~/out").stderr.split("\n  ")[1:]
    assert ["sead" in mistake for mistake in listed] == [True]
    assert run("report", "--from", str(STORED), "--out=~/out").exit_code in (0, 1)
    assert (tmp_path / "home" / "out" / "index.html").exists()


def test_a_law_saved_as_utf_16_is_named_as_such(tmp_path):
    (tmp_path / "mine.py").write_text(two_normals(1), encoding="utf-16")
    assert "UTF-16" in run("check", "mine.py").stderr


def test_kernels_compile_where_nothing_can_be_cached(tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in the way stops even root from writing there
    (tmp_path / "mine.py").write_text(
        "from verify.compiled import kernel\n@kernel\ndef one(): return 1\nprint(one())"
    )
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), "__pycache__/x")
    assert subprocess.check_output([sys.executable, "mine.py"], env=os.environ | homeless) == b"1\n"
