"""Do the jobs that the store does not hold yet, on local cores or on a Dask cluster."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend

from verify.base import InputError
from verify.study.isolation import Failed, close_idle, isolated
from verify.study.jobs import Job
from verify.study.planning import Agenda
from verify.study.store import Store

_PATIENCE = 30  # seconds, for a scheduler and then for its first worker


@dataclass(frozen=True)
class Step:
    """A job has ended. `share` is the part of this run's work that is now done."""

    job: Job
    error: str | None
    done: int
    total: int
    share: float


@dataclass
class Work:
    """What became of the jobs, by their keys. One that is in neither mapping ran out of time."""

    results: dict[str, Any]
    reused: int
    failures: dict[str, Failed] = field(default_factory=dict)


def run(
    agenda: Agenda,
    store: Store,
    workers: int,
    scheduler: str | None = None,
    progress: Callable[[Step], None] = lambda step: None,
) -> Work:
    """Store each result as it arrives. A failure is never stored, so the next run tries again."""
    stored = {job.key: found for job in agenda.jobs if (found := store.result(job.key)) is not None}
    work = Work(stored, reused=len(stored))
    left = [job for job in agenda.jobs if job.key not in stored]
    if not left:
        return work
    study, spent, cost = agenda.study, 0.0, sum(job.cost for job in left)
    deadline = time.time() + 60 * (study.budget_minutes or math.inf)
    calls = (
        delayed(_attempt)(i, job, study.timeout(max(1, job.cost)), deadline)
        for i, job in enumerate(left)
    )
    with _cluster(scheduler) if scheduler else _cores(workers):
        parallel = Parallel(return_as="generator_unordered", batch_size=1, pre_dispatch="all")
        for done, (i, result) in enumerate(parallel(calls), start=1):
            job, error = left[i], None
            spent += job.cost
            if result is None:
                continue
            if isinstance(result, Failed):
                work.failures[job.key], error = result, result.error
            else:
                store.keep(job.key, job.identity, result)
                work.results[job.key] = result
            progress(Step(job, error, done, len(left), spent / cost))
    return work


def _attempt(place: int, job: Job, timeout: float, deadline: float) -> tuple[int, Any]:
    """Runs in a thread, here or on a Dask worker. A user's law shares a process with no other."""
    if time.time() > deadline:
        return place, None
    kind = job.harness + (job.law.fingerprint if job.law else "")
    return place, isolated(job.perform, timeout, kind)


@contextmanager
def _cores(workers: int) -> Iterator[None]:
    try:
        with parallel_config("threading", n_jobs=workers):
            yield
    finally:
        close_idle()


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask. Run: pip install 'dask[distributed]'") from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=_PATIENCE))
            client.wait_for_workers(1, timeout=_PATIENCE)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler is {address!r}, where no scheduler with a worker answers ({error}). "
                "Start `dask scheduler` and `dask worker ADDRESS`."
            ) from None
        stack.enter_context(parallel_config("dask", n_jobs=-1))
        # Told of a cluster with one thread, joblib would do the work here instead.
        get_active_backend()[0].effective_n_jobs = lambda n_jobs: 2
        try:
            yield
        except (CancelledError, KilledWorker) as error:
            raise OSError(
                f"The cluster at {address} stopped answering ({error}). "
                "What was stored is safe, and the same command resumes from it."
            ) from error
        client.run(close_idle, on_error="ignore")
