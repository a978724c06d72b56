"""How numba compiles the harness's inner loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls: free of the GIL, and cached if any folder allows."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # a read-only install, with no home to write to
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a step of a kernel. It may not allocate, which spares all reference counting."""
    options: Any = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


def read_only(points: ArrayLike) -> NDArray[np.float64]:
    """The one type of array for which kernels take points. It is seldom a copy."""
    view = np.ascontiguousarray(points, np.float64).view()
    view.flags.writeable = False
    return view
