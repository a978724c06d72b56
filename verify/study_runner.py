"""What `knn-verify report` does: run a study, store it, and write its report."""

import shlex
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from joblib import cpu_count

from verify.base import whole_number
from verify.report.publishing import Places
from verify.study import running, spec
from verify.study.agenda import agenda_of, mistakes_in_depth
from verify.study.recording import record
from verify.study.runs import Run
from verify.study.store import Store, read_run


def run_study(
    path: Path | None,
    places: Places,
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
    places.require_room()
    agenda, store = agenda_of(study, folder, workers), Store(places.out)
    words = ["knn-verify", "report", *([str(path)] if path else []), "--seed", str(study.seed)]
    with store.locked():
        # A history that cannot be read is better found now.
        ledger, _ = store.ledger(), next(store.runs(), None)
        work = running.run(agenda, store, workers, scheduler, progress)
        command, seconds = shlex.join([*words, "--out", "replay"]), time.monotonic() - started
        results = record(agenda, work, store.runs(), ledger, command, seconds)
        store.keep_run(results, ledger)
        places.write(results)
    return results


def rebuild(stored: Path, places: Places) -> Run:
    """Write the report of a stored run. No law is loaded, and nothing is computed."""
    results = read_run(stored)
    places.require_room(results)
    with Store(places.out).locked():
        places.write(results)
    return results
