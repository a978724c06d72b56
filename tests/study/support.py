"""Small laws as users write them, and the command as users run it."""

import json
import subprocess
import sys
import time
from pathlib import Path

STORED = Path(__file__).parents[1] / "report" / "version-1"
COMMAND = [sys.executable, "-c", "from verify.cli import app; app()"]
NUMBERS = ("distributions", "pictures", "lemmas", "caps", "faults", "search", "comparison")

HEAD = "from scipy import stats\nfrom verify import Distribution\n"


def two_normals(gap, name="mine", variable="law"):
    """N(0, 1) against N(gap, 1), whose Bayes risk is Phi(-gap / 2)."""
    classes = f"[stats.norm(), stats.norm({gap})]"
    return f"{HEAD}{variable} = Distribution.from_classes({classes}, name={name!r})\n"


def write_study(folder, *targets, more=""):
    path = folder / "study.toml"
    path.write_text(
        f'distributions = {json.dumps(targets)}\neffort = "quick"\nin_depth = []\n{more}'
    )
    return path


def start(*words, **options):
    return subprocess.Popen([*COMMAND, *map(str, words)], **options)


def stored_jobs(out):
    return {path.name: path.stat().st_mtime_ns for path in out.glob("*/jobs/*.json")}


def numbers(out):
    results = json.loads((out / "results.json").read_text())
    assert results["distributions"]
    assert not results["failures"]
    return {key: results[key] for key in NUMBERS}


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
