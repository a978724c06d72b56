"""Find laws by name or in a user's file."""

import ast
import importlib
import re
import runpy
import sys
from importlib.machinery import PathFinder
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

from verify.base import InputError, expanded, one_of, require_no_utf_16
from verify.distributions.catalogue import by_name, catalogue, names_of, variables_in
from verify.distributions.distribution import Distribution
from verify.distributions.sweeps import with_parameters
from verify.distributions.user_code import blame

_RUN_NAME = "knn_verify_user_file"
_imported_late: dict[Path, set[str]] = {}  # each folder's modules that a function imports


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
    bases = {*law.bases for law in names}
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
    values = (*list(vars(module).values()) for module in modules)
    imported = {*catalogue.values(), *(value for value in values if type(value) is Distribution)}
    # Many files call their one law `law`, which would not tell them apart in a study.
    names = {
        law: path.stem if name == "law" != law.name else name
        for law, name in names_of(variables, imported).items()
    }
    if wanted:
        options = variables | {name: law for law, name in names.items()}
        law = options[one_of(f"The law in {path}", wanted, options)]
        names = {law: names[law]}
    names = {law: name for law, name in names.items() if law not in imported} or names
    # A dict whose keys are numbers is a sweep, over a parameter that has the dict's name.
    swept = {
        law: with_parameters(law, {variable: key})
        for variable, table in defined.items()
        if isinstance(table, dict | frozendict)
        for key, law in table.items()
        if isinstance(key, Real) and isinstance(law, Distribution)
    }
    return {swept.get(law, law): name for law, name in names.items()}


def _run(path: Path) -> tuple[dict[str, Any], list[ModuleType]]:
    """What a file defines, and every module that it could have imported from."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path, or run `knn-verify new NAME`.")
    require_no_utf_16(path)
    folder = path.resolve().parent
    late = _late_imports(path, folder)
    known, writes_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # bytecode is stale after two edits in one second

    def may_wait(by: str | None, module: str, _: object) -> bool:
        """Later on, another folder's module may have taken the name of a neighbour."""
        theirs = by == _RUN_NAME or _is_neighbour(by or "", folder)
        return not (theirs and _holds(folder, module.partition(".")[0]))

    stays_lazy = sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(may_wait)
    importlib.invalidate_caches()
    try:
        with blame(str(path)):
            defined = runpy.run_path(str(path), run_name=_RUN_NAME)
        return defined, [m for m in list(sys.modules.values()) if type(m) is ModuleType]
    finally:
        # Forget the neighbours: they may be edited, and another folder may reuse their names.
        for name in [name for name in set(sys.modules) - known if _is_neighbour(name, folder)]:
            if name.partition(".")[0] not in late:
                del sys.modules[name]
        sys.dont_write_bytecode = writes_bytecode
        sys.set_lazy_imports_filter(stays_lazy)
        # Last, and not gone: a function may import a neighbour that it has not needed yet.
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))


def _late_imports(path: Path, folder: Path) -> set[str]:
    """The neighbours that the file's functions import. They stay loaded until its next run."""
    with blame(str(path)):
        nodes = ast.walk(ast.parse(path.read_bytes(), path))
    inner = (*ast.walk(node) for node in nodes if isinstance(node, ast.FunctionDef))
    imports = (node for node in inner if isinstance(node, ast.Import | ast.ImportFrom))
    names = ((getattr(node, "module", "") or node.names[0].name).split(".")[0] for node in imports)
    late = {name for name in names if _holds(folder, name)}
    for other, theirs in _imported_late.items():
        for name in late | theirs if other != folder else ():
            if _holds(other, name) and _holds(folder, name):
                raise InputError(
                    f"{other} and {folder} both have a module {name}, and a function that imports "
                    "it could get the wrong one. Import it at the top of the file."
                )
    _imported_late.setdefault(folder, set()).update(late)
    for name in [name for name in sys.modules if name.partition(".")[0] in late]:
        del sys.modules[name]
    return late


def _holds(folder: Path, module: str) -> bool:
    return PathFinder.find_spec(module, [str(folder)]) is not None


def _is_neighbour(name: str, folder: Path) -> bool:
    top = name.partition(".")[0]
    spec = getattr(sys.modules.get(top), "__spec__", None)
    if spec is None or top == __name__.partition(".")[0]:
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    return any(Path(place).parent == folder for place in places)
