"""Finished jobs and past runs on disk. docs/reports.md describes the format."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from verify.base import InputError
from verify.serial import as_json, parsed, typed
from verify.study.runs import RUN_FORMAT, VERSION, Run

T = TypeVar("T")

_JOB_FORMAT = "knn-verify job"


class Store:
    """The part of an output folder that only the harness writes."""

    def __init__(self, out: Path) -> None:
        self.folder = out / "knn-verify-store"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock when its holder dies, so a killed run leaves none behind."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.folder / "lock").acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another run is using {self.folder.parent}. Wait for it, or choose another --out."
            ) from None
        with held:
            yield

    def result(self, key: str, kind: type[T]) -> T | None:
        """A job's result, or None if it is missing or damaged, and so must be computed."""
        try:
            return _read(self.folder / "jobs" / f"{key}.json", _JOB_FORMAT, kind, "result")
        except (FileNotFoundError, InputError):
            return None

    def keep(self, key: str, job: Any, result: Any) -> None:
        record = {"format": _JOB_FORMAT, "version": VERSION, "job": job, "result": result}
        write(self.folder / "jobs" / f"{key}.json", as_json(record))

    def runs(self) -> Iterator[Run]:
        """Past runs, newest first."""
        return map(read_run, sorted(self.folder.glob("runs/[0-9]*.json.gz"), reverse=True))

    def keep_run(self, results: Run) -> None:
        write(self.folder / "runs" / f"{results.run.number:06}.json.gz", packed(results))


def read_run(path: Path) -> Run:
    """The results in a results.json or a .json.gz, or those of an output folder's last run."""
    if not path.is_dir():
        return _read(path, RUN_FORMAT, Run)
    files = (file for name in ("results.json", "results.json.gz") if (file := path / name).exists())
    if results := next(Store(path).runs(), None) or next(map(read_run, files), None):
        return results
    raise InputError(f"{path} holds no finished run. Give the --out folder of one.")


def packed(value: Any) -> bytes:
    return gzip.compress(as_json(value), mtime=0)


def write(path: Path, data: bytes) -> None:
    """Replace `path` whole, or leave it as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(
            f"{path} could not be written: {error.strerror}. "
            "What was stored is safe, and the same command resumes from it."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def _read(path: Path, name: str, kind: type[T], part: str = "") -> T:
    """A file of the format `name` as a `kind`: all of it, or one `part`."""
    data = path.read_bytes()
    try:
        record = parsed(gzip.decompress(data) if path.suffix == ".gz" else data)
        if record["format"] == name and record["version"] == VERSION:
            return typed(record[part] if part else record, kind)
        cause = f"its format is {record['format']!r}"
    except (EOFError, KeyError, TypeError, ValueError, gzip.BadGzipFile, zlib.error) as error:
        record, cause = {}, str(error)
    if record.get("format") == name:
        raise InputError(
            f"{path} has format version {record['version']}, and this release reads up to "
            f"{VERSION}. Upgrade knn-verify."
        )
    raise InputError(f"{path} is damaged, or is not a {name} ({cause}). Move it, or give another.")
