"""The direct ladder for a user's rule: any classifier with scikit-learn's `fit` and `predict`."""

import copy
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.base import Floats, InputError, Ints, Rng, stream
from verify.distributions.user_code import blame
from verify.simulation.direct import Progress
from verify.simulation.pairing import weighted_regret
from verify.simulation.plans import Plan
from verify.theory.nodes import Quadrature


class NotFitted(InputError):
    """The classifier refused a sample."""


@dataclass(frozen=True)
class EstimatorRung:
    """Measurements at one n. `excess` has one entry for each point set."""

    n: int
    excess: Floats
    chosen: Ints | None  # the classifier's `k_`, if it has one
    test_points: int
    not_fitted: str = ""  # why a fit failed; nothing was then measured


def describe(rule: Any) -> str:
    """A short name for a classifier, or for a function from n to one."""
    return str(getattr(rule, "__name__", None) or " ".join(repr(rule).split()))


def classifier_for(rule: Any, n: int, rng: Rng) -> Any:
    """A fresh, seeded classifier for n points. The user's own object is never fitted."""
    with blame(f"The rule {describe(rule)}"):
        if isinstance(rule, type):
            model = rule()
        else:
            model = rule(n) if callable(rule) and not hasattr(rule, "fit") else rule
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(
            f"rule gives {model!r}. Use a Rule, a classifier with fit and predict, or a function "
            "from n to such a classifier."
        )
    # A clone forgets an earlier fit, which warm_start would carry into ours.
    model = getattr(model, "__sklearn_clone__", lambda: copy.deepcopy(model))()
    _seed_parts(model, rng)
    return model


def climb(
    quadrature: Quadrature, rule: Any, plan: Plan, seed: int, progress: Progress
) -> tuple[EstimatorRung, ...]:
    """Fit and score the rule on each rung. A rung's sample begins with the one below it."""
    dist, shape = quadrature.dist, (len(plan.direct), 2 * plan.point_sets, 4)
    excess, chosen = np.full(shape, np.nan), np.zeros(shape, np.int64)
    not_fitted = [""] * len(plan.direct)
    for number in range(shape[1]):
        rng = stream(seed, "estimator", number)
        x = dist.marginal.sample(plan.direct[-1], rng)
        labels = dist.draw_labels(dist.posterior(x), shape[2], rng).astype(np.int64)
        tests = quadrature.draw(2 * plan.test_points, rng)
        losses = weighted_regret(tests)
        for rung, n in enumerate(plan.direct):
            for b in range(0 if not_fitted[rung] else shape[2]):
                try:
                    answers, k = _answers(rule, x[:n], labels[:n, b], tests.x, dist.n_classes, rng)
                except NotFitted as error:
                    not_fitted[rung] = str(error)
                    break
                excess[rung, number, b] = losses[np.arange(len(losses)), answers].sum()
                chosen[rung, number, b] = k
                if not chosen.any():  # only the bound on P(k_ <= K) needs many labellings
                    break
            progress(n / sum(plan.direct) / shape[1])
    if all(not_fitted):
        raise InputError(not_fitted[-1])
    return tuple(
        EstimatorRung(n, np.empty(0), None, 0, why)
        if why
        else EstimatorRung(n, np.nanmean(e, 1), k if chosen.any() else None, len(losses) * len(e))
        for n, e, k, why in zip(plan.direct, excess, chosen, not_fitted, strict=True)
    )


def _answers(
    rule: Any, x: Floats, y: Ints, tests: Floats, classes: int, rng: Rng
) -> tuple[Ints, int]:
    """The classifier's answer at each test point, and its `k_`, or 0 unless that is one number."""
    with _global_seeds(rng):
        model = classifier_for(rule, len(x), rng)
        try:
            with blame(f"The rule {describe(model)}, on {len(x):,} points,"):
                model.fit(x.copy(), y.copy())
                answers = np.ravel(model.predict(tests.copy()))
        except InputError as error:
            if np.ptp(y) == 0:  # many classifiers refuse one class, which leaves one answer
                return np.full(len(tests), y[0]), 0
            raise NotFitted(str(error)) from error.__cause__
    if len(answers) != len(tests) or not np.isin(answers, np.arange(classes)).all():
        raise InputError(
            f"The rule {describe(model)} predicted {answers[:3].tolist()}, ... for "
            f"{len(tests):,} points. Use a classifier, which gives each point one of its labels."
        )
    k = getattr(model, "k_", None)
    is_number = np.isscalar(k) and np.issubdtype(type(k), np.number) and np.isfinite(k)
    return answers.astype(np.int64), int(np.asarray(k)) if is_number else 0


def _seed_parts(part: Any, rng: Rng) -> None:
    """Seed every estimator and splitter within, since they may run in other processes."""
    if hasattr(part, "get_params") or hasattr(part, "get_n_splits"):
        if isinstance(part, type):
            return
        if getattr(part, "random_state", 0) is None:
            part.random_state = int(rng.integers(2**32))
        part = getattr(part, "__dict__", {})
    if isinstance(part, dict | list | tuple):
        for inner in part.values() if isinstance(part, dict) else part:
            _seed_parts(inner, rng)


@contextmanager
def _global_seeds(rng: Rng) -> Iterator[None]:
    """Seed the generators that a classifier with no `random_state` draws from."""
    seed, numpys, pythons = int(rng.integers(2**32)), np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpys)  # noqa: NPY002
        random.setstate(pythons)
