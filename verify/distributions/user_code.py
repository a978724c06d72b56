"""Turn an exception in a user's function or file into a message that points at their line."""

import linecache
import site
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from verify.base import InputError

_NOT_THEIRS = (
    "<frozen",
    str(Path(__file__).parents[1] / "_")[:-1],
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    "/proc/",
    "/sys/",
)


def is_users(file: str) -> bool:
    """Whether a file is neither Python's, nor a library's, nor the harness's."""
    return not file.startswith(_NOT_THEIRS)


@contextmanager
def blame(what: str, or_ours: bool = False) -> Iterator[None]:
    """Raise whatever goes wrong inside as an InputError that names `what` and the line.

    With `or_ours`, the harness runs inside too, and an error with no line of theirs is a crash.
    """
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        places = [(frame.f_code.co_filename, line) for frame, line in frames]
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno or 0))
        theirs = [place for place in places if is_users(place[0])]
        where = _line(*theirs[-1]) if theirs else ""
        if isinstance(error, InputError):
            raise type(error)(f"{error}{where * (where not in str(error))}") from error.__cause__
        if or_ours and not theirs:
            raise
        raise InputError(f"{what} raised {type(error).__name__}: {error}{where}") from error


def defined_at(function: object) -> str:
    """The line that defines a user's function, to end a message with; '' for anyone else's."""
    code = getattr(function, "__code__", None)
    if code is None or not is_users(code.co_filename):
        return ""
    return _line(code.co_filename, code.co_firstlineno)


def _line(file: str, number: int) -> str:
    linecache.checkcache(file)
    return f"\n  {file}, line {number}: {linecache.getline(file, number).strip()}"
