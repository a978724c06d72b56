"""A user's X and y, checked and turned into what the kernels take."""

import math

import numpy as np
from numpy.typing import ArrayLike

from verify.base import Floats, InputError, Ints
from verify.neighbours.search import require_size


def as_points(X: ArrayLike, name: str = "X") -> Floats:
    """X as finite float64 of shape (n, d). One-dimensional X is n points on a line."""
    if hasattr(X, "shape") and X.shape:  # before any copy is made
        require_size(X.shape[0], math.prod(X.shape[1:]))
    try:
        if np.iscomplexobj(X):
            raise TypeError("it is complex")
        points = np.ma.filled(np.asanyarray(X, np.float64), np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} is not a table of real numbers ({error}). Use a dense array of shape (n, d)."
        ) from error
    if points.ndim not in (1, 2) or 0 in points.shape[1:]:
        raise InputError(f"{name} has shape {points.shape}. Use shape (n, d), or (n,) for d = 1.")
    points = np.asarray(points[:, None] if points.ndim == 1 else points)
    if not np.isfinite(points).all():
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise InputError(
            f"{name} has {str(points[row, column]).replace('nan', 'NaN')} in row {row}. "
            "Remove or fill in that row."
        )
    return points


def as_labels(y: ArrayLike, n: int) -> tuple[Ints, int]:
    """The class number of each of n labels, and a bound on those numbers."""
    try:
        labels = np.asarray(y)
    except ValueError as error:
        raise InputError(f"y is ragged ({error}). Give one label for each row of X.") from error
    if labels.shape not in ((n,), (n, 1)):
        raise InputError(f"y has shape {labels.shape}. Give one label for each of X's {n} rows.")
    labels = labels.ravel()
    if labels.dtype.kind in "biu" and labels.min() >= 0 and labels.max() < 256:
        return labels.astype(np.uint8), int(labels.max()) + 1
    # NumPy turns a list that mixes text and NaN into text, so look at the originals.
    originals = labels if isinstance(y, np.ndarray) else np.asarray(y, object).ravel()
    try:
        missing = np.flatnonzero(originals != originals)
        names, numbers = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise InputError(
            f"y has missing labels or mixes types ({error}). Use all numbers or all text."
        ) from error
    if missing.size:
        raise InputError(f"y has {labels[missing[0]]} in row {missing[0]}. Remove or label it.")
    if labels.dtype.kind == "f" and 20 < n < 2 * len(names) and (names % 1).any():
        raise InputError(
            f"y has {len(names):,} different fractions in {n:,} rows. Use class labels."
        )
    return numbers.astype(np.uint8 if len(names) <= 256 else np.uint32), len(names)
