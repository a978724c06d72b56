"""The nightly workflow's shell steps, on fresh machines that share only the cached store."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from verify.study.store import read_run

yaml = pytest.importorskip("yaml")
JOBS = yaml.safe_load((Path(__file__).parents[2] / ".github/workflows/nightly.yml").read_text())[
    "jobs"
]
STEPS = JOBS["study"]["steps"]
# The first major version of each that runs on Node 24.
ON_NODE_24 = {
    "checkout": 5,
    "setup-python": 6,
    "cache": 5,
    "upload-pages-artifact": 5,
    "deploy-pages": 5,
}


def using(action):
    return next(step for step in STEPS if action in step.get("uses", ""))["with"]


def night(folder, day, attempt, cache):
    """The outputs of the steps. `date` is the only stand-in, and installing is left out."""
    (folder / "reports").mkdir(parents=True)
    (folder / "reports/nightly.toml").write_text('generated = 1\neffort = "quick"')
    (folder / "date").write_text(f"#!/bin/sh\necho {day}")
    (folder / "date").chmod(0o755)
    if cache:
        shutil.copytree(
            cache / using("cache/save")["path"], folder / using("cache/restore")["path"]
        )
    given = {"RUN_ATTEMPT": attempt, "OUTPUT": "output", "STEP_SUMMARY": "shown.md", "SHA": "abc"}
    given |= {"SERVER_URL": "https://example.invalid", "REPOSITORY": "some/one"}
    path = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = (
        os.environ | {f"GITHUB_{key}": value for key, value in given.items()} | {"PATH": path}
    )
    for step in STEPS:
        if not step.get("run", "pip").startswith("pip"):
            subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env=variables, check=True)
    return (folder / "output").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="the steps are written for GNU tools")
def test_two_nights_in_a_row(tmp_path):
    first = night(tmp_path / "first", 20300101, "1", None)
    store = tmp_path / "first" / using("cache/save")["path"]
    for number in range(31):
        (store / f"runs/000000-{number:02}.json.gz").touch()
    (stale,) = (store / "jobs").iterdir()
    os.utime(stale, (time.time() - 3 * 86400,) * 2)

    second = night(tmp_path / "second", 20300102, "2", tmp_path / "first")
    site, store = (tmp_path / "second" / using(a)["path"] for a in ("pages-artifact", "cache/save"))
    results = read_run(site)
    assert [past.seed for past in results.history] == [20300101, 20300102]
    assert results.nights.tried == 2
    assert (len(os.listdir(store / "runs")), len(os.listdir(store / "jobs"))) == (30, 1)
    assert (store / "ledger.json.gz").exists()
    assert "run 2" in (tmp_path / "second/shown.md").read_text().lower()
    assert "https://example.invalid/some/one/blob/abc/docs/" in (site / "index.html").read_text()
    assert first != second


def test_the_page_is_deployed_under_the_name_that_its_attempt_gave_it():
    assert using("pages-artifact")["name"] == JOBS["study"]["outputs"]["artifact"]
    assert "needs.study.outputs.artifact" in json.dumps(JOBS["publish"]["steps"])


def test_no_action_runs_on_a_retired_node():
    used = [step["uses"] for job in JOBS.values() for step in job["steps"] if "uses" in step]
    assert len(used) == 8
    for action, version in (name.split("@v") for name in used):
        assert int(version) >= ON_NODE_24[action.split("/")[1]]
