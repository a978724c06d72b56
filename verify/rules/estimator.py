"""The paper's rule as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.base import Floats, InputError, as_rng
from verify.neighbours.chance import row_keys
from verify.neighbours.search import Index, require_work
from verify.neighbours.votes import share_votes
from verify.rules.arrays import as_labels, as_points
from verify.rules.caps import CapLike
from verify.rules.leave_one_out import leave_one_out, resolve_k_max

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "AdaptiveKNNClassifier needs scikit-learn. Install it with: pip install scikit-learn"
    ) from error


class AdaptiveKNNClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """k-NN with k chosen by leave-one-out error, equation (10).

    Parameters
    ----------
    cap : int, str, Cap or function of n, default=None
        The largest k to try. The default is the paper's (log n)^0.9, which is only 9 at
        n = 100,000. That is small for practical use, and "sqrt" usually does better.
    distance : {"euclidean", "manhattan", "chebyshev"}, default="euclidean"
    random_state : int, Generator or RandomState, default=None
        Breaks ties in distance, and tied votes in `predict`. None means a fixed seed.

    Attributes
    ----------
    k_ : int
        k*. It comes from errors averaged over tied votes, so it does not hang on a coin toss.
    cap_ : int
        The largest k that was tried.
    loo_errors_ : ndarray of shape (cap_,)
        L_n(1), ..., L_n(cap_).
    classes_ : ndarray

    Examples
    --------
    >>> from verify import AdaptiveKNNClassifier
    >>> model = AdaptiveKNNClassifier(cap=3).fit([[0], [1], [2], [9], [10], [11]], list("aaabbb"))
    >>> model.k_, model.predict([[8]]).tolist()
    (3, ['b'])
    """

    def __init__(
        self, cap: int | CapLike = None, distance: str = "euclidean", random_state: Any = None
    ) -> None:
        self.cap = cap
        self.distance = distance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose k* and keep the sample."""
        X, y = validate_data(self, X, y, ensure_all_finite=False)
        points = as_points(X)
        check_classification_targets(y)
        if len(points) < 2:
            raise InputError("X has 1 sample. Leaving one out needs at least 2.")
        self.classes_, labels = np.unique(y, return_inverse=True)
        self._labels, _ = as_labels(labels, len(points))
        self.cap_ = resolve_k_max("cap", self.cap, len(points))
        require_work(len(points), self.cap_)
        rng = as_rng(self.random_state) or np.random.default_rng(0)
        self._index = Index(points, self.distance, rng)
        self._seed = rng.integers(2**64, dtype=np.uint64)
        curve = leave_one_out(self._index, self._labels, len(self.classes_), self.cap_, None)
        self.loo_errors_, self.k_ = curve.errors, curve.best_k
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the k* votes.

        In a tied vote the winner of the toss gets 1e-9 more, so the largest share is `predict`'s.
        """
        check_is_fitted(self)
        X = as_points(validate_data(self, X, ensure_all_finite=False, reset=False))
        shares = np.zeros((len(X), len(self.classes_)))
        keys = row_keys(X, self._seed)
        for rows, neighbours in self._index.blocks(self.k_, X):
            share_votes(rows, neighbours, self._labels, keys, shares)
        return shares

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the most votes. A tie is tossed for, the same way for the same point."""
        winners = self.predict_proba(X).argmax(axis=1)
        predicted: NDArray[Any] = self.classes_[winners]
        return predicted
