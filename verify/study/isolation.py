"""Call a function in a child process, so that a hang or a crash costs that one call.

A child is kept for the next call of the same kind, and ends as soon as its parent does.
Libraries for this build on multiprocessing, which a Dask worker, being a daemon, may not use.
"""

import faulthandler
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, cast
from weakref import WeakSet

from verify.base import InputError

# One thread each: the children fill the cores, and a sum must not depend on how it was split.
_THREADS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
_ENVIRONMENT = {f"{name}_THREADS": "1" for name in _THREADS}
_ENVIRONMENT |= {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}  # bytecode can go stale


@dataclass(frozen=True)
class Failed:
    """Why a call gave no result."""

    error: str


class _Child:
    def __init__(self, kind: str | None) -> None:
        self.kind = kind
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        _alive.add(self)

    def call(self, *request: Any) -> Any:
        requests = cast(IO[bytes], self.process.stdin)
        pickle.dump(request, requests)
        requests.flush()
        return pickle.load(cast(IO[bytes], self.process.stdout))

    def close(self) -> int:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()
        return self.process.wait()


_idle: queue.SimpleQueue[_Child] = queue.SimpleQueue()
_alive: WeakSet[_Child] = WeakSet()


def isolated[T](function: Callable[[], T], timeout: float, kind: str | None = None) -> T | Failed:
    """The result of `function()`. Calls of one `kind` may share a process; None never does."""
    child, started = _child_for(kind), time.monotonic()
    try:
        result: T | Failed = child.call(function, timeout)
    except EOFError, OSError, pickle.UnpicklingError:
        code = child.close()
        if time.monotonic() - started >= timeout and code == 1:
            return Failed(
                f"It was stopped after {timeout:g} s. To allow more, set timeout_minutes."
            )
        how = f"signal {-code}" if code < 0 else f"exit code {code}"
        return Failed(f"It ended its worker process, with {how}.")
    if kind is None or isinstance(result, Failed):
        child.close()
    else:
        _idle.put(child)
    return result


def close_idle() -> None:
    with suppress(queue.Empty):
        while True:
            _idle.get_nowait().close()


def close_all() -> None:
    """The busy ones too, whose threads would otherwise keep an interrupted run from ending."""
    close_idle()
    for child in list(_alive):
        child.process.kill()


def _child_for(kind: str | None) -> _Child:
    with suppress(queue.Empty):
        child = _idle.get_nowait()
        if child.kind == kind and child.process.poll() is None:
            return child
        child.close()
    return _Child(kind)


def serve() -> None:
    """The child's side: answer calls until the parent goes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what users' code prints must stay out of the replies
    sys.stdout = sys.stderr
    calls: queue.SimpleQueue[tuple[Callable[[], Any], float]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(requests))
        except EOFError:
            pass
        except Exception:
            traceback.print_exc()
        os._exit(2)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, timeout = calls.get()
        faulthandler.dump_traceback_later(timeout, exit=True)  # works even if the GIL is held
        try:
            result = function()
        except InputError as error:
            result = Failed(str(error))
        except BaseException as error:
            result = Failed("".join(traceback.format_exception(error, limit=-3)).strip())
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(result, replies)
        replies.flush()
