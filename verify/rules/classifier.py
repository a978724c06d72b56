"""Any classifier with scikit-learn's `fit` and `predict`, as a rule."""

import copy
import math
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from verify.base import InputError, Ints, Rng
from verify.distributions.user_code import blame
from verify.rules.learner import Answers, Learner, NotFitted
from verify.rules.sample import Sample


def as_rule(rule: Any) -> Learner:
    """A rule, or else a classifier, its class, or a function from n to one."""
    if isinstance(rule, type) and issubclass(rule, Learner):
        rule = rule()
    if isinstance(rule, Learner):
        return rule
    if not callable(rule):
        _require_classifier(rule)
    return Classifier(rule)


@dataclass(frozen=True)
class Classifier(Learner):
    """Each fit gets a fresh, seeded copy. The user's own object is never fitted."""

    given: Any
    fits_each_labelling = True

    def __str__(self) -> str:
        return str(getattr(self.given, "__name__", None) or " ".join(repr(self.given).split()))

    def answer(self, sample: Sample) -> Answers:
        rng = sample.rng("classifier")
        with _global_seeds(rng):
            fits = [self._fit(sample, y.astype(np.int64), rng) for y in sample.labels.T]
        classes, ks = map(np.array, zip(*fits, strict=True))
        return Answers(classes.T, ks if ks.any() else None)

    def _fit(self, sample: Sample, y: Ints, rng: Rng) -> tuple[Ints, int]:
        """The answer at each query, and the classifier's `k_`, or 0 unless that is one number."""
        model = self._fresh(sample.n, rng)
        try:
            with blame(f"The rule {self}, on {sample.n:,} points,"):
                model.fit(sample.x.copy(), y.copy())
                answers = np.ravel(model.predict(sample.queries.copy()))
        except InputError as error:
            if np.ptp(y) == 0:  # many classifiers refuse one class, which leaves one answer
                return np.full(len(sample.queries), y[0]), 0
            raise NotFitted(str(error)) from error.__cause__
        k: Any = getattr(model, "k_", None)
        is_number = isinstance(k, Real) and not isinstance(k, bool) and math.isfinite(k)
        return answers, int(k) if is_number else 0

    def _fresh(self, n: int, rng: Rng) -> Any:
        model = self.given
        with blame(f"The rule {self}"):
            if isinstance(model, type):
                model = model()
            elif not hasattr(model, "fit"):
                model = model(n)
        _require_classifier(model)
        # A clone forgets an earlier fit, which warm_start would carry into ours.
        model = getattr(model, "__sklearn_clone__", lambda: copy.deepcopy(model))()
        _seed_parts(model, rng)
        return model


def _require_classifier(model: Any) -> None:
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(
            f"rule gives {model!r}. Use a rule such as rules.knn(9), a classifier with fit and "
            "predict, or a function from n to such a classifier."
        )


def _seed_parts(part: Any, rng: Rng) -> None:
    """Seed every estimator and splitter within, since they may run in other processes."""
    if hasattr(part, "get_params") or hasattr(part, "get_n_splits"):
        if isinstance(part, type):
            return
        if getattr(part, "random_state", 0) is None:
            part.random_state = int(rng.integers(2**32))
        part = getattr(part, "__dict__", {})
    if isinstance(part, Mapping | list | tuple):
        for inner in part.values() if isinstance(part, Mapping) else part:
            _seed_parts(inner, rng)


@contextmanager
def _global_seeds(rng: Rng) -> Iterator[None]:
    """Seed the generators that a classifier with no `random_state` draws from."""
    seed, pythons = int(rng.integers(2**32)), random.getstate()
    numpys = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpys)  # noqa: NPY002
        random.setstate(pythons)
