"""Building blocks that make laws from papers short to write."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from verify.base import Floats, InputError
from verify.distributions.adapters import as_density
from verify.distributions.densities import Affine, Mixture, is_singular

SUM_TOLERANCE = 1e-6  # probabilities computed in float32 still pass


def mixture(laws: Iterable[Any], weights: ArrayLike | None = None) -> Mixture:
    """A mixture of laws of X.

    Args:
        laws: The parts, all of one dimension.
        weights: Their probabilities. The default is equal ones.

    Returns:
        A law of X, to give to either constructor of `Distribution`.

    >>> from scipy import stats
    >>> from verify import mixture
    >>> mixture([stats.norm(-2), stats.norm(2)], [0.3, 0.7]).dim
    1
    """
    return weighted(laws, weights, "laws", "weights")


def weighted(laws: Iterable[Any], weights: Any, what: str, shares: str) -> Mixture:
    """`mixture`, with the two arguments' names for its messages."""
    keys = list(laws) if isinstance(laws, Mapping) else []
    if set(keys) == set(range(len(keys))):  # labels that are class numbers keep their meaning
        keys.sort()
    if isinstance(laws, Mapping):
        laws = [laws[key] for key in keys]
    parts = [as_density(law) for law in laws] if isinstance(laws, Iterable) else []
    if not parts:
        raise InputError(f"{what} is {laws!r}. Give a list of laws.")
    dims = [part.dim for part in parts]
    if len(set(dims)) > 1:
        raise InputError(f"The {what} have different dimensions, {dims}. Give them all the same.")
    if hasattr(weights, "keys"):  # a dict, or a pandas Series, which is ordered by frequency
        weights = _in_order(shares, dict(weights), keys or list(range(len(parts))), bool(keys))
    w = np.full(len(parts), 1 / len(parts)) if weights is None else _numbers(shares, weights)
    if w.shape != (len(parts),) or w.min() <= 0:
        raise InputError(
            f"{shares} is {w.tolist()}. Give one positive number for each of the {len(parts)} "
            f"{what}."
        )
    if abs(w.sum() - 1) > SUM_TOLERANCE:
        raise InputError(f"The {shares} {w.tolist()} sum to {w.sum():.7g}. Make them sum to 1.")
    return Mixture(parts, w / w.sum())


def affine(law: Any, matrix: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> Affine:
    """The law of matrix @ X + shift.

    Args:
        law: The law of X, such as a SciPy law or a list of independent ones.
        matrix: A square matrix, or a number or a vector that scales the coordinates.
        shift: A number or a vector.

    Returns:
        A law of X, to give to either constructor of `Distribution`.

    >>> from scipy import stats
    >>> from verify import affine
    >>> affine([stats.norm(), stats.norm()], [[1, 0], [1, 1]], shift=3).dim
    2
    """
    base, a, b = as_density(law), _numbers("matrix", matrix), _numbers("shift", shift)
    d = base.dim
    if a.shape in ((), (d,)):
        a = np.eye(d) * a
    if a.shape != (d, d) or is_singular(a):
        raise InputError(
            f"matrix is {a.tolist()}. Use a non-zero number, {d} of them, or an invertible "
            f"{d} x {d} matrix."
        )
    if b.shape not in ((), (d,)):
        raise InputError(f"shift is {b.tolist()}. Use one number, or {d}.")
    return Affine(base, a, np.zeros(d) + b)


def _in_order(name: str, weights: dict[Any, Any], keys: list[Any], must_match: bool) -> list[Any]:
    if set(weights) == set(keys):
        return [weights[key] for key in keys]
    if must_match:
        raise InputError(f"{name} has the keys {list(weights)}. Use those of the laws: {keys}.")
    return list(weights.values())


def _numbers(name: str, value: ArrayLike) -> Floats:
    try:
        return np.asarray_chkfinite(value, dtype=np.float64)
    except TypeError, ValueError:
        raise InputError(f"{name} is {value!r}. Use finite numbers.") from None
