"""What `knn-verify report` does: run a study, store it, and write its report."""

import gzip
import shlex
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from joblib import cpu_count

from verify.base import InputError, whole_number
from verify.report import exports, study_plots
from verify.report.canvas import as_svg
from verify.report.page import page
from verify.report.text import MARK
from verify.serial import as_json
from verify.study import running, spec
from verify.study.agenda import agenda_of, mistakes_in_depth
from verify.study.recording import record
from verify.study.runs import RUN_FORMAT, Run
from verify.study.store import Store, packed, read_run, write

# A file is replaced only if its first lines show that an earlier run wrote it.
_SHARED = dict.fromkeys(("index.html", "summary.md", "convergence.svg"), MARK)
_FULL = _SHARED | {"results.json": f'"{RUN_FORMAT}"', "results.csv": ",".join(exports.COLUMNS)}
_COMPACT = _SHARED | {"results.json.gz": f'"{RUN_FORMAT}"'}


def run_study(
    path: Path | None,
    out: Path,
    publish: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int | None = None,
    progress: Callable[[running.Step], None] = lambda step: None,
) -> Run:
    """Run or resume the study in `path`, or the built-in one. Returns what results.json holds."""
    started = time.monotonic()
    workers = cpu_count() if jobs is None else whole_number("--jobs", jobs, 1, 1024)
    folder = path.parent if path else Path()
    examine = partial(mistakes_in_depth, folder=folder, workers=workers)
    study = spec.read(path, examine) if path else spec.BUILT_IN
    study = study if seed is None else replace(study, seed=spec.checked_seed(seed))
    _require_ours(out, publish)
    agenda, store = agenda_of(study, folder, workers), Store(out)
    words = ["knn-verify", "report", *([str(path)] if path else []), "--seed", str(study.seed)]
    with store.locked():
        next(store.runs(), None)  # a history that cannot be read is better found now
        work = running.run(agenda, store, workers, scheduler, progress)
        command, seconds = shlex.join([*words, "--out", "replay"]), time.monotonic() - started
        results = record(agenda, work, store.runs(), command, seconds)
        store.keep_run(results)
        _write_report(results, out, publish)
    return results


def rebuild(stored: Path, out: Path, publish: Path | None = None) -> Run:
    """Write the report of a stored run. No law is loaded, and nothing is computed."""
    results = read_run(stored)
    _require_ours(out, publish)
    with Store(out).locked():
        _write_report(results, out, publish)
    return results


def _write_report(results: Run, out: Path, publish: Path | None) -> None:
    _require_ours(out, publish)
    write(out / "results.json", as_json(results))
    write(out / "results.csv", exports.table(results).encode())
    overview = as_svg(study_plots.convergence(results))
    shared = {
        "index.html": page(results, overview),
        "summary.md": exports.summary(results),
        "convergence.svg": overview,
    }
    for folder in filter(None, (out, publish)):
        for name, content in shared.items():
            write(folder / name, content.encode())
    if publish:
        write(publish / "results.json.gz", packed(results))


def _require_ours(out: Path, publish: Path | None) -> None:
    for option, folder, marks in (("--out", out, _FULL), ("--publish", publish, _COMPACT)):
        if folder is None:
            continue
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{option} is {folder}, which is a file. Give a folder.")
        for name, mark in marks.items():
            if (folder / name).exists() and mark.encode() not in _head(folder / name):
                raise InputError(
                    f"{folder / name} was not written by knn-verify, and would be replaced. "
                    f"Move it, or choose another {option}."
                )


def _head(path: Path) -> bytes:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            return bytes(file.read(1000))
    except (EOFError, OSError):
        return b""
