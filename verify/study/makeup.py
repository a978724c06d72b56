"""What one law is made of: its numbers, and the code and the variables that its functions use.

The other laws in its file, comments and line numbers are no part of that.
"""

import dis
import io
import os
import pickle
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from verify.distributions.distribution import Distribution
from verify.distributions.user_code import is_users

# Their objects pickle whole, and the same way in every process.
_PLAIN_LIBRARIES = {"numpy", "scipy", "sklearn", "statsmodels", "pandas", "verify"}
_PLAIN_LIBRARIES |= sys.stdlib_module_names
_REACH_ANY_VARIABLE = {"eval", "exec", "globals"}
_CONSTANTS = {"LOAD_CONST", "LOAD_COMMON_CONSTANT", "LOAD_SMALL_INT"}


def makeup(dist: Distribution) -> bytes | None:
    """None if the law holds something that cannot be looked into."""
    try:
        _Describer(found := io.BytesIO()).dump(dist)
    except Exception:
        return None
    return found.getvalue()


class _Describer(pickle.Pickler):
    """Its pickles are only compared, and cannot be loaded."""

    def reducer_override(self, value: Any) -> Any:
        if (parts := _parts(value)) is not None:
            return list, (), parts  # as a state, the parts may lead back to the value
        if isinstance(value, Distribution):
            return object.__reduce_ex__(value, pickle.HIGHEST_PROTOCOL)
        if not isinstance(value, type) and (not _is_plain(type(value)) or _hides_code(value)):
            raise pickle.PicklingError
        return NotImplemented


def _parts(value: Any) -> list[Any] | None:
    """Of the things that pickle would only name, refuse, or store with something that varies."""
    match value:
        case np.random.RandomState() | np.random.Generator():
            return []  # a sampler draws from the generator that it is given
        case FunctionType():
            return _function(value)
        case CodeType():
            steps = [(step.opname, step.argval) for step in dis.get_instructions(value)]
            texts = (text for _, text in steps if isinstance(text, str) and text.isidentifier())
            keywords = [part for part in value.co_consts if isinstance(part, tuple)]
            return [steps, keywords, value.co_varnames, [os.environ.get(text) for text in texts]]
        case ModuleType():
            return _members(value) if _is_users_module(value) else [value.__name__]
        case type() if _is_users_class(value):
            return [value.__bases__, _members(value)]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
    return None


def _function(function: FunctionType) -> list[Any]:
    code, cells = function.__code__, function.__closure__ or ()
    held = [function.__defaults__, function.__kwdefaults__, [cell.cell_contents for cell in cells]]
    if not is_users(code.co_filename):
        return [function.__module__, function.__qualname__, code.co_names, held]
    return [code, held, vars(function), list(_used(code, function.__globals__))]


def _used(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The variables and modules that the code reads. Of `module.a` or `table["a"]`, only that."""
    steps = list(dis.get_instructions(code))
    for place, step in enumerate(steps):
        if isinstance(step.argval, CodeType):
            yield from _used(step.argval, scope)
        elif step.opname == "IMPORT_NAME" and _is_users_module(sys.modules.get(step.argval)):
            yield sys.modules[step.argval]
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            if step.argval in _REACH_ANY_VARIABLE:
                raise pickle.PicklingError
            value: Any = scope.get(step.argval)
            after = steps[place + 1 :]
            while _is_users_module(value) and after[0].opname == "LOAD_ATTR":
                value = getattr(value, after.pop(0).argval, None)
            looked_up = after[0].opname in _CONSTANTS and after[1].argrepr == "[]"
            is_table = type(value) in (dict, frozendict)
            yield value.get(after[0].argval) if looked_up and is_table else value


def _members(holder: Any) -> list[Any]:
    """Without Python's own bookkeeping, which holds paths and line numbers."""
    members = [(k, v) for k, v in vars(holder).items() if not k.startswith("__annotate")]
    return [(k, v) for k, v in members if callable(v) or not k.startswith(("__", "_abc_"))]


def _hides_code(value: Any) -> bool:
    """As a cached function does, which pickle would only name."""
    inner = getattr(getattr(value, "__wrapped__", None), "__code__", None)
    return bool(inner and is_users(inner.co_filename))


def _is_plain(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in _PLAIN_LIBRARIES or _is_users_class(kind)


def _is_users_class(kind: type) -> bool:
    """A law's file, and the modules beside it, are forgotten once it has loaded."""
    return kind.__module__ not in sys.modules or _is_users_module(sys.modules[kind.__module__])


def _is_users_module(module: Any) -> bool:
    own = vars(module) if isinstance(module, ModuleType) else {}
    # A folder with no __init__.py has only a path.
    places = [own["__file__"]] if own.get("__file__") else own.get("__path__", ())
    return any(map(is_users, places))
