"""The folders that a report is written to. None mixes two runs, and none loses a user's edit."""

import gzip
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from verify.base import InputError
from verify.report.exports import COLUMNS
from verify.report.text import MARK
from verify.serial import as_json, parsed, typed
from verify.study.fingerprints import digest
from verify.study.runs import RUN_FORMAT
from verify.study.store import write

SHARED = ("index.html", "summary.md", "convergence.svg")
FULL, COMPACT = (*SHARED, "results.json", "results.csv"), (*SHARED, "results.json.gz")

_LIST = ".knn-verify-files.json"  # the digests of what was written here
# The first release kept no such list, so its files are known by their first lines.
_MARKS = dict.fromkeys(SHARED, MARK) | {"results.csv": ",".join(COLUMNS)}
_MARKS |= dict.fromkeys(("results.json", "results.json.gz"), f'"{RUN_FORMAT}"')
_KEPT_TABLE = "results-earlier.csv"


@dataclass(frozen=True)
class Folder:
    path: Path
    option: str  # of the command, that named it

    def require_room(self, names: Iterable[str]) -> None:
        """Raise unless these files can be written, and those of earlier runs removed."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.option} is {self.path}, which is a file. Give a folder.")
        written, names = self._written(), list(names)
        for name in dict.fromkeys([*names, *written, "results.json", "results.json.gz"]):
            if not (file := self.path / name).exists():
                continue
            if name in written and digest(file.read_bytes()) not in written[name]:
                fault = "was edited after knn-verify wrote it"
            elif name not in written and name in names and not self._from_first_release(name):
                fault = "was not written by knn-verify"
            elif name not in names and name.startswith("results.json") and _has_mark(file):
                fault = "is from another run, or another kind of copy"
            else:
                continue
            raise InputError(
                f"{file} {fault}, so this report cannot go there. "
                f"Move it, or choose another {self.option}."
            )

    def fill(self, files: Mapping[str, bytes]) -> None:
        """Replace all that was written here before. Call `require_room` first."""
        before, now = self._written(), {name: [digest(data)] for name, data in files.items()}
        if (table := self.path / "results.csv").exists() and table.name in now.keys() - before:
            table.rename(self.path / _KEPT_TABLE)  # nothing shows whether it was edited
        # Should this be interrupted, each file is the old one or the new one.
        both = {name: before.get(name, []) + now.get(name, []) for name in before | now}
        for name in now.keys() - before:
            if (self.path / name).exists():
                both[name].append(digest((self.path / name).read_bytes()))
        write(self.path / _LIST, as_json(both))
        for name, data in files.items():
            write(self.path / name, data)
        for name in before.keys() - now:
            (self.path / name).unlink(missing_ok=True)
        write(self.path / _LIST, as_json(now))

    def _written(self) -> dict[str, list[str]]:
        try:
            listed = typed(parsed((self.path / _LIST).read_bytes()), dict[str, list[str]])
        except FileNotFoundError, ValueError:
            return {}
        home = self.path.resolve()
        return {name: d for name, d in listed.items() if home in (home / name).resolve().parents}

    def _from_first_release(self, name: str) -> bool:
        in_the_way = name == "results.csv" and (self.path / _KEPT_TABLE).exists()
        return name in _MARKS and _has_mark(self.path / name) and not in_the_way


def _has_mark(file: Path) -> bool:
    try:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as opened:
            return _MARKS[file.name].encode() in opened.read(1000)
    except EOFError, OSError:
        return False
