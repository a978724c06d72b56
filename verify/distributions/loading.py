"""Find laws by name or in a user's file."""

import runpy
import sys
from pathlib import Path
from typing import Any

from verify.base import InputError, one_of
from verify.distributions.catalogue import catalogue, laws_in
from verify.distributions.distribution import Distribution
from verify.distributions.user_code import blame


def split_target(target: str) -> tuple[Path | None, str]:
    """'FILE.py[:NAME]' as (file, NAME or ''), and anything else as (None, target)."""
    file, found, name = target.partition(".py:")
    if found:
        return Path(file + ".py").expanduser(), name
    return (Path(target).expanduser(), "") if target.endswith(".py") else (None, target)


def run_file(path: Path) -> dict[str, Any]:
    """Run a user's file, with its neighbours importable, and return what it defines."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path, or run `knn-verify new NAME`.")
    folder = path.resolve().parent
    known, writes_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # bytecode is stale after two edits in one second
    try:
        with blame(str(path)):
            return runpy.run_path(str(path), run_name="knn_verify_user_file")
    finally:
        sys.dont_write_bytecode = writes_bytecode
        # Last, and not gone: the file's functions may import a neighbour when they are called.
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        # Forget the neighbours: they may be edited, and another folder may reuse their names.
        for name in set(sys.modules) - known:
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if file.is_relative_to(folder / name.partition(".")[0]) or file.parent == folder:
                del sys.modules[name]


def load(target: str, folder: Path = Path()) -> dict[str, Distribution]:
    """The laws that 'NAME', 'FILE.py' or 'FILE.py:NAME' stands for, by their names."""
    path, name = split_target(target)
    if path is None:
        return {name: catalogue[name]}
    defined = run_file(folder / path)
    laws = laws_in(defined)
    if not laws:
        raise InputError(
            f"{path} has no law in it. Assign one to a variable at the top level, as in "
            "`law = Distribution.from_classes(...)`."
        )
    if not name:
        return laws
    variables = {
        variable: law.name
        for variable, value in defined.items()
        for law in laws.values()
        if isinstance(value, Distribution) and value._log_posterior is law._log_posterior
    }
    chosen = name if name in laws else variables.get(name, name)
    return {chosen: laws[one_of(f"The law in {path}", chosen, laws)]}


def load_one(target: str) -> Distribution:
    """The one law that `target` stands for."""
    laws = load(target)
    if len(laws) > 1:
        raise InputError(
            f"{target} holds {len(laws)} laws: {', '.join(laws)}. "
            f"Choose one, as in {target}:{next(iter(laws))}."
        )
    return next(iter(laws.values()))
