"""How numba compiles the harness's inner loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls: free of the GIL, and cached if any folder allows."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # a read-only install, with no home to write to
        compiled.enable_caching()
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a step of a kernel. It may not allocate, which spares all reference counting."""
    options: Any = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))
