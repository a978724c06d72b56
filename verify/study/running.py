"""Do the jobs that the store does not hold yet, on local cores or on a Dask cluster."""

import math
import queue
import time
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from verify.base import InputError
from verify.study.agenda import Agenda
from verify.study.isolation import Failed, close_all, close_idle, isolated
from verify.study.jobs import Job
from verify.study.store import Store

_PATIENCE = 30  # seconds, for a scheduler and then for its first worker, or for a new one
_GLANCE = 2  # seconds without a result, after which a cluster's workers are counted

Watch = Callable[[], None]  # raises if no result can come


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
    known = {job.key: store.result(job.key, job.result_type) for job in agenda.jobs}
    stored = {key: result for key, result in known.items() if result is not None}
    work = Work(stored, reused=len(stored))
    left = [job for job in agenda.jobs if job.key not in stored]
    if not left:
        return work
    study, spent, cost = agenda.study, 0.0, sum(job.cost for job in left)
    deadline = time.time() + 60 * (study.budget_minutes or math.inf)
    with _cluster(scheduler) if scheduler else _cores(workers) as (executor, watch):
        coming = {
            executor.submit(_attempt, job, study.timeout(max(1, job.cost)), deadline): job
            for job in left
        }
        for done, future in enumerate(_as_they_end(coming, watch), start=1):
            job, result, error = coming[future], future.result(), None
            spent += job.cost
            if result is None:
                continue
            if isinstance(result, Failed):
                work.failures[job.key], error = result, result.error
            else:
                work.results[job.key], read = result
                store.keep(job.key, job.identity, work.results[job.key], read)
            progress(Step(job, error, done, len(left), spent / cost))
    return work


def _as_they_end(futures: Collection[Future[Any]], watch: Watch) -> Iterator[Future[Any]]:
    ended: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    left = len(futures)
    while left:
        try:
            yield ended.get(timeout=_GLANCE)
            left -= 1
        except queue.Empty:
            watch()


def _attempt(job: Job, timeout: float, deadline: float) -> Any:
    """Runs in a thread, here or on a Dask worker. A user's code shares a process with no other."""
    if time.time() > deadline:
        return None
    kind = job.harness + "".join(part.fingerprint for part in (job.law, *job.code) if part)
    return isolated(job.perform, timeout, kind)


@contextmanager
def _cores(workers: int) -> Iterator[tuple[Executor, Watch]]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool, lambda: None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        close_all()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, Watch]]:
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

        def watch() -> None:
            try:
                if not client.nthreads():
                    said = f"The cluster has no worker left. Waiting {_PATIENCE} s for a new one."
                    warnings.warn(said, stacklevel=1)
                    client.wait_for_workers(1, timeout=_PATIENCE)
            except (OSError, RuntimeError) as error:
                raise CancelledError(f"no worker can be reached: {error}") from error

        try:
            yield client.get_executor(pure=False), watch
        except (CancelledError, KilledWorker) as error:
            raise OSError(
                f"The cluster at {address} stopped answering ({error}). "
                "What was stored is safe, and the same command resumes from it."
            ) from error
        client.run(close_idle, on_error="ignore")
