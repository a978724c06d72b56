"""What every layer shares: array types, the error for bad input, and random streams."""

import difflib
import hashlib
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Rng = np.random.Generator
Mapper = Callable[..., Iterator[Any]]  # `in_turn`, or a pool's `map`

_SIGNS = (("±", "+/-"), ("─", "-"), ("…", "..."))


class InputError(ValueError):
    """Bad input. The message names the argument, its value and the remedy.

    >>> from verify import InputError, catalogue
    >>> try:
    ...     catalogue["triangle"].sample(-1)
    ... except InputError as error:
    ...     print(error)
    n is -1. Use a whole number of at least 1.
    """


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int in [low, high]. Whole floats such as 1e6 count."""
    number: Any = value if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if low <= number < (math.inf if high is None else high + 1) and number == int(number):
        return int(number)
    allowed = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    raise InputError(f"{name} is {value!r}. Use a whole number {allowed}.")


def positive_number(name: str, value: Any, most: float = math.inf) -> float:
    """Return `value` if it is a finite number above 0, and at most `most`."""
    if type(value) is bool or not (
        isinstance(value, Real) and 0 < float(value) <= min(most, 1e300)
    ):
        limit = f" and at most {most:g}" * (most < math.inf)
        raise InputError(f"{name} is {value!r}. Use a number above 0{limit}.")
    return float(value)


def one_of(name: str, value: Any, allowed: Iterable[str]) -> str:
    """Return `value` if it is allowed; otherwise name the nearest value that is."""
    options = list(allowed)
    if isinstance(value, str) and value in options:
        return value
    nearest = difflib.get_close_matches(str(value).lower(), options, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"{name} is {value!r}.{hint} Use one of: {', '.join(options)}.")


def in_turn[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `map`, which would take a StopIteration in a user's code for the end of the items."""
    return (function(item) for item in items)


def log_of(values: Floats) -> Floats:
    """The log, with -inf and no warning at 0."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def expanded(path: str | Path) -> Path:
    """The path with a leading ~ replaced by the home folder, if there is such a home."""
    return Path(os.path.expanduser(path))


def require_no_utf_16(path: Path) -> None:
    """Windows PowerShell saves text so, and a parser then complains of null bytes."""
    if b"\0" in path.read_bytes()[:100]:
        raise InputError(f"{path} is saved as UTF-16, or is not text. Save it as UTF-8.")


def printable(text: str) -> str:
    """The text in characters that standard output can take."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    spelled = {ord(sign): plain for sign, plain in _SIGNS if not sign.encode(encoding, "ignore")}
    return text.translate(spelled).encode(encoding, "backslashreplace").decode(encoding)


def as_rng(rng: Any) -> Rng | None:
    """A generator from a seed or a generator. None stays None."""
    if rng is None:
        return None
    if isinstance(rng, Rng | np.random.RandomState | np.random.SeedSequence):
        return np.random.default_rng(rng)
    return np.random.default_rng(whole_number("rng", rng, 0))


def stream(seed: int, *key: int | str) -> Rng:
    """An independent generator for each (seed, key), the same in every process."""
    # Hashing the text keeps 7, (7, 0) and (7, 0, 0) apart; SeedSequence pads them into one.
    text = "/".join(map(str, (whole_number("seed", seed, 0), *key)))
    return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()))
