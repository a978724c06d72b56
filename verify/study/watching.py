"""Which of the user's files a piece of code reads, modules included."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from verify.distributions.user_code import is_users

_CACHES = (".pyc", ".nbi", ".nbc")  # Python's and numba's
_watchers: list[set[str]] = []


@contextmanager
def watching() -> Iterator[set[Path]]:
    """The set is filled at the end."""
    _listen()
    read, names = set[Path](), set[str]()
    _watchers.append(names)
    try:
        yield read
    finally:
        _watchers.pop()
    for name in list(names):
        with suppress(ValueError):  # a module that was read from its bytecode
            names.add(source_from_cache(name))
    paths = (Path(name) for name in names if is_users(name) and not name.endswith(_CACHES))
    read.update(filter(Path.is_file, paths))


@cache  # a hook cannot be removed
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watchers:
            file, _, flags = arguments
            if not (isinstance(file, int) or flags & (os.O_WRONLY | os.O_RDWR)):
                _watchers[-1].add(os.path.abspath(os.fsdecode(file)))

    sys.addaudithook(note)
