"""A quick check on many classes beside one on three of the same kind, in CPU time."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special, stats

from benchmarks.timing import seconds, show, table
from verify import Distribution, check


def gaussians(classes: int, dim: int) -> Distribution:
    centres = 2 * np.random.default_rng(0).standard_normal((classes, dim))
    return Distribution.from_classes([stats.multivariate_normal(centre) for centre in centres])


def softmax(classes: int, dim: int) -> Distribution:
    rng = np.random.default_rng(0)
    slopes, heights = 1.5 * rng.standard_normal((dim, classes)), rng.standard_normal(classes)
    return Distribution.from_posterior(
        [stats.norm()] * dim, lambda x: special.softmax(x @ slopes + heights, axis=1)
    )


def row(kind: Callable[[int, int], Distribution], dim: int) -> tuple[object, ...]:
    checks = [partial(check, kind(classes, dim), effort="quick") for classes in (3, 30, 100)]
    checks[0]()  # it may compile
    few, many, most = map(seconds, checks)
    return kind.__name__, dim, show(few), f"{many / few:.1f}", f"{most / few:.1f}"


def run(quick: bool) -> None:
    table(
        "A quick `check` on many classes",
        ("law", "d", "3 classes", "30 classes: times the CPU", "100 classes: times the CPU"),
        (row(kind, dim) for dim in ((2,) if quick else (2, 5)) for kind in (gaussians, softmax)),
    )
    table(
        "A `check` on 100 classes in the plane, at default effort",
        ("law", "CPU time"),
        (
            (kind.__name__, show(seconds(partial(check, kind(100, 2)))))
            for kind in (() if quick else (gaussians, softmax))
        ),
    )
