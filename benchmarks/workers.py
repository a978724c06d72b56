"""How much faster a study runs on two workers than on one. It needs two idle cores.

The time is the wall time of the whole command: start-up, storage and the page included.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import show, table

_COMMAND = [sys.executable, "-c", "from verify.cli import app; app()", "report"]


def run(quick: bool) -> None:
    laws = 30 if quick else 120  # with few laws, start-up is most of the time
    with TemporaryDirectory() as name:
        folder = Path(name)
        _timed(folder / "warm", 'generated = 4\neffort = "quick"', 2)  # fills numba's cache
        study = f"generated = {laws}"
        (one, first), (two, second) = (_timed(folder / str(n), study, n) for n in (1, 2))
    if first != second:
        raise AssertionError("One worker and two gave different numbers.")
    table(
        f"A study of {laws} generated laws",
        ("one worker", "two workers", "times faster"),
        [(show(one), show(two), f"{one / two:.2f}")],
    )


def _timed(out: Path, study: str, workers: int) -> tuple[float, object]:
    path = out.with_suffix(".toml")
    path.write_text(study)
    words = [str(path), "--out", str(out), "--jobs", str(workers)]
    started = time.perf_counter()
    subprocess.run([*_COMMAND, *words], check=True, capture_output=True)
    seconds = time.perf_counter() - started
    return seconds, json.loads((out / "results.json").read_text())["distributions"]
