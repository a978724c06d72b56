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
from verify.study.fingerprints import PACKAGE, digest
from verify.study.runs import Run
from verify.study.store import Store, packed, read_run

_MANUALS = PACKAGE.parent / "docs", Path(sysconfig.get_path("data"), "share/doc/knn-verify")
_PACKED = "results.json.gz"
_OWNER = ".knn-verify-owner"  # in an export: the digest of the --out folder whose run it shows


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
        if self.export:
            self._require_own(self.export)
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
            if folder.option == "--export":
                files |= exports.for_a_paper(contents) | {_OWNER: self._owner}
            folder.require_room(files)
        for folder, files in filled.items():
            folder.fill(files)

    @property
    def _owner(self) -> bytes:
        return digest(os.fsencode(self.out.resolve())).encode()

    def _require_own(self, export: Path) -> None:
        """An export replaces the last one whole, and its files' names are not known beforehand."""
        if export.resolve() in (path.resolve() for path in (self.out, self.publish) if path):
            raise InputError(
                f"--export is {export}, as another option is. Give a folder of its own."
            )
        if (export / _OWNER).exists() and (export / _OWNER).read_bytes() != self._owner:
            raise InputError(
                f"{export} holds the figures of another run, from another --out, which would be "
                "lost. Choose another --export."
            )
        there = (*export.glob(f"{part}/*.*") for part in ("figures", "tables"))
        ours = (file for file in there if file.suffix in (".svg", ".pdf", ".csv", ".tex"))
        Folder(export, "--export").require_room(f.relative_to(export).as_posix() for f in ours)

    def _folders(self, results: Run | None) -> dict[Folder, tuple[str, ...]]:
        """Each with the files that it always gets. --publish may name the folder of --out."""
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
