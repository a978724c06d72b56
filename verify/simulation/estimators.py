"""The direct ladder for a user's rule: any classifier with scikit-learn's `fit` and `predict`."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.base import Floats, InputError, Ints, Rng, stream
from verify.distributions.user_code import blame
from verify.simulation.direct import Progress
from verify.simulation.pairing import weighted_regret
from verify.simulation.plans import Plan
from verify.theory.nodes import Quadrature

_HINT = " (to suit it to each size, give a function from n to a classifier)"


@dataclass(frozen=True)
class EstimatorRung:
    """Measurements at one n. `excess` has one entry for each point set."""

    n: int
    excess: Floats
    chosen: Ints | None  # the classifier's `k_`, if it has one
    test_points: int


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
    for name, value in getattr(model, "get_params", dict)().items():
        if name.endswith("random_state") and value is None:
            model.set_params(**{name: int(rng.integers(2**32))})
    return model


def climb(
    quadrature: Quadrature, rule: Any, plan: Plan, seed: int, progress: Progress
) -> tuple[EstimatorRung, ...]:
    """Fit and score the rule on each rung. A rung's sample begins with the one below it."""
    dist, shape = quadrature.dist, (len(plan.direct), 2 * plan.point_sets, 4)
    excess, chosen = np.full(shape, np.nan), np.zeros(shape, np.int64)
    for number in range(shape[1]):
        rng = stream(seed, "estimator", number)
        x = dist.marginal.sample(plan.direct[-1], rng)
        labels = dist.draw_labels(dist.posterior(x), shape[2], rng).astype(np.int64)
        tests = quadrature.draw(2 * plan.test_points, rng)
        losses = weighted_regret(tests)
        for rung, n in enumerate(plan.direct):
            for b in range(shape[2]):
                model = classifier_for(rule, n, rng)
                answers = _answers(model, x[:n].copy(), labels[:n, b], tests.x)
                excess[rung, number, b] = losses[np.arange(len(losses)), answers].sum()
                chosen[rung, number, b] = getattr(model, "k_", 0)
                if not chosen.any():  # only the bound on P(k_ <= K) needs many labellings
                    break
            progress(n / sum(plan.direct) / shape[1])
    return tuple(
        EstimatorRung(n, np.nanmean(e, axis=1), k if chosen.any() else None, len(losses) * len(e))
        for n, e, k in zip(plan.direct, excess, chosen, strict=True)
    )


def _answers(model: Any, x: Floats, y: Ints, tests: Floats) -> Ints:
    # Many classifiers refuse a sample with one class, or with a gap in its class numbers.
    present, y = np.unique(y, return_inverse=True)
    if len(present) == 1:
        return np.full(len(tests), present[0])
    with blame(f"The rule {describe(model)}, on {len(x):,} points{_HINT},"):
        model.fit(x, y)
        answers = np.ravel(model.predict(tests.copy()))
    if len(answers) != len(tests) or not np.isin(answers, np.arange(len(present))).all():
        raise InputError(
            f"The rule {describe(model)} predicted {answers[:3].tolist()}, ... for "
            f"{len(tests):,} points. Use a classifier, which gives each point one of its labels."
        )
    return present[answers.astype(np.int64)]
