"""Find laws by name or in a user's file."""

import builtins
import importlib
import re
import runpy
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from verify.base import InputError, expanded, one_of, require_no_utf_16
from verify.distributions.catalogue import by_name, catalogue, names_of, variables_in
from verify.distributions.distribution import Distribution
from verify.distributions.user_code import blame


def split_target(target: str) -> tuple[Path | None, str]:
    """'FILE.py[:NAME]' as (file, NAME or ''), and anything else as (None, target)."""
    found = re.fullmatch(r"(.*?\.py)(?::(.*))?", target, re.IGNORECASE | re.DOTALL)
    return (expanded(found[1]), found[2] or "") if found else (None, target)


def run_file(path: Path) -> dict[str, Any]:
    """Run a user's file, with its neighbours importable, and return what it defines."""
    return _run(path)[0]


def load(target: str, folder: Path = Path()) -> dict[str, Distribution]:
    """The laws that 'NAME', 'FILE.py' or 'FILE.py:NAME' stands for, by their names."""
    return by_name(_names(target, folder))


def load_one(target: str) -> Distribution:
    """The one law that `target` stands for, leaving aside those that it is derived from."""
    names = _names(target, Path())
    bases = {base for law in names for base in law.bases}
    laws = by_name({law: name for law, name in names.items() if law not in bases})
    if len(laws) > 1:
        raise InputError(
            f"{target} holds {len(names)} laws: {', '.join(names.values())}. "
            f"Choose one, as in {target}:{next(iter(laws))}."
        )
    return next(iter(laws.values()))


def _names(target: str, folder: Path) -> dict[Distribution, str]:
    path, wanted = split_target(target)
    if path is None:
        return {catalogue[wanted]: wanted}
    defined, modules = _run(folder / path)
    variables = variables_in(defined)
    if not variables:
        raise InputError(
            f"{path} has no law in it. Assign one to a variable at the top level, as in "
            "`law = Distribution.from_classes(...)`."
        )
    values = (value for module in modules for value in list(vars(module).values()))
    imported = {*catalogue.values(), *(value for value in values if type(value) is Distribution)}
    # Many files call their one law `law`, which would not tell them apart in a study.
    names = {
        law: path.stem if name == "law" != law.name else name
        for law, name in names_of(variables, imported).items()
    }
    if wanted:
        options = variables | {name: law for law, name in names.items()}
        law = options[one_of(f"The law in {path}", wanted, options)]
        return {law: names[law]}
    return {law: name for law, name in names.items() if law not in imported} or names


def _run(path: Path) -> tuple[dict[str, Any], list[ModuleType]]:
    """What a file defines, and every module that it could have imported from."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path, or run `knn-verify new NAME`.")
    require_no_utf_16(path)
    folder, neighbours = path.resolve().parent, dict[str, ModuleType]()

    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """An import inside a function still finds this folder's module after the run."""
        if name in neighbours and not level:
            return neighbours[name if fromlist else name.partition(".")[0]]
        return builtins.__import__(name, globals, locals, fromlist, level)

    known, writes_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # bytecode is stale after two edits in one second
    importlib.invalidate_caches()
    try:
        with blame(str(path)):
            scope = {"__builtins__": vars(builtins) | {"__import__": import_}}
            defined = runpy.run_path(str(path), scope, run_name="knn_verify_user_file")
        return defined, [m for m in list(sys.modules.values()) if type(m) is ModuleType]
    finally:
        # Forget the neighbours: they may be edited, and another folder may reuse their names.
        found = [name for name in set(sys.modules) - known if _is_neighbour(name, folder)]
        neighbours.update({name: sys.modules.pop(name) for name in found})
        sys.dont_write_bytecode = writes_bytecode
        # Last, and not gone: a function may import a neighbour that it has not needed yet.
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))


def _is_neighbour(name: str, folder: Path) -> bool:
    top = name.partition(".")[0]
    spec = getattr(sys.modules.get(top), "__spec__", None)
    if spec is None or top == __name__.partition(".")[0]:
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    return any(Path(place).parent == folder for place in places)
