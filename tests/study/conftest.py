import functools
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from verify.cli import app
from verify.report import contents
from verify.strategies import resolve
from verify.study import agenda, jobs, running
from verify.study.isolation import Failed
from verify.theorems.chen_wang.judgement import Judgement
from verify.theorems.chen_wang.judging import judge


def brief_check(dist, seed, effort, **more):
    """A real check, on whole samples alone."""
    return judge(dist, seed=seed, effort=effort, up_to=10**4, shares=(0.1,), **more)


@functools.cache
def known_check(target, seed):
    return brief_check(resolve(target), seed, "quick")


class Nights:
    """`knn-verify report` in this process, with brief checks, and with no plots unless asked."""

    def __init__(self, monkeypatch):
        def here(function, timeout, kind=None):
            try:
                return function()
            except Exception as error:
                return Failed(str(error))

        self.patch, self.checked, self.plots = monkeypatch, [], False
        self.check = brief_check
        drawn = contents.Contents.svg
        monkeypatch.setattr(running, "isolated", here)
        monkeypatch.setattr(agenda, "isolated", here)
        monkeypatch.setattr(agenda, "MOST_DRAWN", 0)
        monkeypatch.setitem(jobs._KINDS, "check", (self._check, Judgement, 1))
        monkeypatch.setattr(contents.Contents, "svg", lambda *a: drawn(*a) if self.plots else "")

    def _check(self, dist, seed, effort):
        self.checked.append(dist.name)
        if self.check is brief_check and dist.name in ("lecture", "pure-noise", "two-gaussians"):
            return known_check(dist.name, seed)
        return self.check(dist, seed, effort)

    def command(self, *words):
        self.checked.clear()
        return CliRunner().invoke(app, ["report", *map(str, words)], catch_exceptions=False)

    def run(self, *targets, more="", seed=0, out="out", words=()):
        """The command's result, with what it wrote and its words on one line."""
        study = f'distributions = {json.dumps(targets)}\neffort = "quick"\n{more}'
        Path("study.toml").write_text(study + "\nin_depth = []" * ("in_depth" not in more))
        ran = self.command("study.toml", "--out", out, "--seed", seed, "--jobs", 1, *words)
        ran.said = " ".join(ran.stdout.split())
        assert ran.exit_code != 4, ran.stderr
        if ran.exit_code != 2:
            ran.results = json.loads(Path(out, "results.json").read_text())
            ran.page = Path(out, "index.html").read_text()
        return ran


@pytest.fixture
def nights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Nights(monkeypatch)
