"""A user's posterior function, checked at every call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from verify.base import Floats, InputError
from verify.distributions.blocks import SUM_TOLERANCE
from verify.distributions.user_code import blame, defined_at

_ROUNDING = 1e-12  # 1 - a - b may land just below 0


class CheckedPosterior:
    """Maps points to log posteriors of shape (n, classes)."""

    def __init__(self, function: Callable[[Floats], Any], name: str, probe: Floats) -> None:
        """`probe` holds more points than there can be classes or coordinates."""
        self.function, self.title = function, f"The posterior of {name!r}"
        if not callable(function):
            raise InputError(f"{self.title} is {function!r}. Give a function of an (n, d) array.")
        try:
            self.classes = self._table(probe).shape[1]
        except InputError as error:
            if self._takes_one_point(probe[0]):
                raise InputError(
                    f"{self.title} is written for one point at a time. It gets all points as one "
                    "(n, d) array and returns a row for each: write x[:, 0] for x[0], and use "
                    f"NumPy's functions. {error}"
                ) from error
            raise
        self(probe, strict=True)

    def __call__(self, x: Floats, strict: bool) -> Floats:
        """Rows that are no probabilities raise an error if `strict`, and otherwise become NaN."""
        p = self._table(x)
        total = p @ np.ones(p.shape[1])
        with np.errstate(all="ignore"):
            logs: Floats = np.log(np.maximum(p, 0) / total[:, None])
        if p.min() >= -_ROUNDING and np.abs(total - 1).max() <= SUM_TOLERANCE:
            return logs
        good = (p >= -_ROUNDING).all(axis=1) & (np.abs(total - 1) <= SUM_TOLERANCE)
        if strict:
            row = good.argmin()
            raise InputError(
                f"{self.title} is {p[row].tolist()} at x = {x[row].tolist()}. "
                "Return probabilities: none NaN or negative, and each row must sum to 1."
                + defined_at(self.function)
            )
        return np.where(good[:, None], logs, np.nan)

    def _table(self, x: Floats) -> Floats:
        with blame(self.title), np.errstate(all="ignore"):
            p = np.asarray(self.function(x.copy()), dtype=float)  # it may write to its argument
        n = len(x)
        if p.shape in ((n,), (n, 1)):
            return np.column_stack([1 - p, p])
        if p.ndim == 2 and len(p) == n:
            return p
        transposed = p.ndim == 2 and p.shape[1] == n
        raise InputError(
            f"{self.title} gave shape {p.shape} for x of shape {x.shape}. "
            + ("The result is transposed: add .T to it. " if transposed else "")
            + "Return shape (n, classes), or (n,) for P(class 1)."
            + defined_at(self.function)
        )

    def _takes_one_point(self, point: Floats) -> bool:
        try:
            with np.errstate(all="ignore"):
                p = np.asarray(self.function(point.copy()), dtype=float)
        except Exception:
            return False
        return p.size == 1 or (p.ndim == 1 and bool(np.isclose(p.sum(), 1)))
