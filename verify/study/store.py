"""Finished jobs and past runs on disk. docs/reports.md describes the format."""

import gzip
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from verify.base import InputError
from verify.serial import as_json, parsed, typed
from verify.study.fingerprints import digest
from verify.study.ledger import LEDGER_FORMAT, MOST_NIGHTS, Ledger
from verify.study.runs import RUN_FORMAT, VERSION, Run

_JOB_FORMAT = "knn-verify job"
_VERSIONS = {RUN_FORMAT: VERSION, LEDGER_FORMAT: 1, _JOB_FORMAT: 2}  # the latest of each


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

    def result[T](self, key: str, kind: type[T]) -> T | None:
        """A job's result, or None if it is missing, damaged or stale, and so must be computed."""
        try:
            record = _read(self.folder / "jobs" / f"{key}.json", _JOB_FORMAT, dict[str, Any])
            # Version 1 had no checksum.
            whole = record.pop("checksum", None) == _checksum(key, record) or record["version"] == 1
            read = record.get("read", {}).items() if whole else ()
            fresh = all(digest(Path(file).read_bytes()) == was for file, was in read)
            return typed(record["result"], kind) if whole and fresh else None
        except OSError, KeyError, ValueError:
            return None

    def keep(self, key: str, job: Any, result: Any, read: Mapping[str, str] = frozendict()) -> None:
        """`read` has the digest of each file that the result rests on, beyond those in the key."""
        record = {"format": _JOB_FORMAT, "version": 2, "job": job, "result": result, "read": read}
        checksum = _checksum(key, parsed(as_json(record)))
        write(self.folder / "jobs" / f"{key}.json", as_json(record | {"checksum": checksum}))

    def runs(self) -> Iterator[Run]:
        """Past runs, newest first."""
        return map(read_run, reversed(self._run_files()))

    def ledger(self) -> Ledger:
        """A folder that has none starts one from its latest runs."""
        if (path := self.folder / "ledger.json.gz").exists():
            return _read(path, LEDGER_FORMAT, Ledger)
        ledger = Ledger()
        for run in map(read_run, self._run_files()[-MOST_NIGHTS:]):
            ledger.enter(run, counts=run.nights is not None)
        return ledger

    def keep_run(self, results: Run, ledger: Ledger) -> None:
        write(self.folder / "ledger.json.gz", packed(ledger))
        write(self.folder / "runs" / f"{results.run.number:06}.json.gz", packed(results))

    def _run_files(self) -> list[Path]:
        return sorted(self.folder.glob("runs/[0-9]*.json.gz"))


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


def _checksum(key: str, record: dict[str, Any]) -> str:
    return digest([key, record])


def _read[T](path: Path, name: str, kind: type[T]) -> T:
    """A file of the format `name`, checked against `kind`."""
    data, latest = path.read_bytes(), _VERSIONS[name]
    try:
        record = parsed(gzip.decompress(data) if path.suffix == ".gz" else data)
        if record["format"] != name:
            raise ValueError(f"its format is {record['format']!r}")
        if record["version"] <= latest:
            return typed(record, kind)
    except (EOFError, KeyError, TypeError, ValueError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or is not a {name} ({error}). Move it, or give another."
        ) from None
    raise InputError(
        f"{path} has format version {record['version']}, and this release reads up to {latest}. "
        "Upgrade knn-verify."
    )
