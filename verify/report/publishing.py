"""Which files of a report go where."""

import os
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from verify.base import InputError
from verify.report import exports
from verify.report.contents import Contents
from verify.report.folders import COMPACT, FULL, Folder
from verify.report.page import page
from verify.serial import as_json
from verify.study.fingerprints import PACKAGE
from verify.study.runs import Run
from verify.study.store import Store, packed, read_run

_MANUALS = PACKAGE.parent / "docs", Path(sysconfig.get_path("data"), "share/doc/knn-verify")
_PACKED = "results.json.gz"


@dataclass(frozen=True)
class Places:
    """The options of `knn-verify report` that have these names."""

    out: Path
    publish: Path | None = None
    export: Path | None = None
    manual: str | None = None

    def require_room(self, results: Run | None = None) -> None:
        """Raise unless the report can be written: that of `results`, or of the next run."""
        if self.manual and not self.manual.startswith(("https://", "http://")):
            raise InputError(f"--manual is {self.manual!r}. Give an address that starts https://.")
        for folder, names in self._folders(results).items():
            folder.require_room(names)
            if folder.option == "--out" and not results:
                continue
            last = next(Store(folder.path).runs(), None)
            if last and (folder.option != "--out" or (results and last.run != results.run)):
                raise InputError(
                    f"{folder.path} holds the history of another run, and would then be a mixture "
                    f"of the two. Choose another {folder.option}."
                )

    def write(self, results: Run) -> None:
        """All is drawn before any file is touched."""
        contents = Contents(results)
        fixed = {
            "summary.md": exports.summary(results).encode(),
            "convergence.svg": contents.svg("convergence").encode(),
            "results.json": as_json(results),
            "results.csv": exports.table(results).encode(),
            _PACKED: packed(results),
        }
        filled = {}
        for folder, names in self._folders(results).items():
            filled[folder] = files = {name: fixed[name] for name in names if name in fixed}
            if "index.html" in names:
                files["index.html"] = page(contents, self._manual(folder.path)).encode()
            if self.export and self.export.resolve() == folder.path.resolve():
                files |= exports.for_a_paper(contents)
            folder.require_room(files)
        for folder, files in filled.items():
            folder.fill(files)

    def _folders(self, results: Run | None) -> dict[Folder, tuple[str, ...]]:
        """Each with the files that it always gets. Two options may name one folder."""
        copy = self.out / _PACKED
        own = copy.exists() and (
            (self.out / "results.json").exists() or (results and read_run(copy).run == results.run)
        )
        wanted = (
            (self.out, "--out", (*FULL, _PACKED) if own else FULL),
            (self.publish, "--publish", COMPACT),
            (self.export, "--export", ()),
        )
        first: dict[Path, Folder] = {}
        folders: dict[Folder, tuple[str, ...]] = {}
        for path, option, names in wanted:
            if path:
                folder = first.setdefault(path.resolve(), Folder(path, option))
                folders[folder] = folders.get(folder, ()) + names
        return folders

    def _manual(self, folder: Path) -> str:
        """Unless it is given an address, a page links to the manual that was installed."""
        installed = next((path for path in _MANUALS if (path / "theorem.md").exists()), _MANUALS[0])
        nearby = Path(os.path.relpath(installed, folder.resolve())).as_posix()
        return (self.manual or quote(nearby)).rstrip("/")
