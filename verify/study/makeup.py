"""What one law is made of: its numbers, and the code and the variables that its functions use.

The other laws in its file, comments and line numbers are no part of that.
"""

import io
import os
import pickle
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from verify.distributions.distribution import Distribution
from verify.distributions.user_code import is_users

# Their objects pickle whole, and the same way in every process.
_PLAIN_LIBRARIES = {"numpy", "scipy", "sklearn", "statsmodels", "pandas", "verify"}
_PLAIN_LIBRARIES |= sys.stdlib_module_names
_REACH_ANY_VARIABLE = {"eval", "exec", "globals"}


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
        if not (isinstance(value, type) or _is_plain(type(value))):
            raise pickle.PicklingError
        return NotImplemented


def _parts(value: Any) -> list[Any] | None:
    """Of the things that pickle would only name, refuse, or store with something that varies."""
    match value:
        case np.random.RandomState() | np.random.Generator():
            return []  # a sampler draws from the generator that it is given
        case FunctionType() if value.__closure__ or is_users(value.__code__.co_filename):
            return _function(value)
        case FunctionType():
            return [value.__module__, value.__qualname__, value.__code__.co_firstlineno]
        case CodeType():
            texts = (constant for constant in value.co_consts if isinstance(constant, str))
            environment = [os.environ.get(text) for text in texts if text.isidentifier()]
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames, environment]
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
        return [function.__qualname__, code.co_firstlineno, held]
    if _REACH_ANY_VARIABLE.intersection(names := _names(code)):
        raise pickle.PicklingError
    imported = [found for name in names if _is_users_module(found := sys.modules.get(name))]
    return [code, held, vars(function), [function.__globals__.get(n) for n in names], imported]


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for part in inner for name in _names(part))]


def _members(holder: Any) -> list[Any]:
    """Without Python's own bookkeeping, which holds paths and line numbers."""
    members = vars(holder).items()
    return [(k, v) for k, v in members if callable(v) or not k.startswith(("__", "_abc_"))]


def _is_plain(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in _PLAIN_LIBRARIES or _is_users_class(kind)


def _is_users_class(kind: type) -> bool:
    """A law's file, and the modules beside it, are forgotten once it has loaded."""
    return kind.__module__ not in sys.modules or _is_users_module(sys.modules[kind.__module__])


def _is_users_module(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    return bool(file and is_users(file))
