"""`loo_errors` and the classifier, beside the fastest peer, on one thread."""

from collections.abc import Iterator

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.peers import fastest_search, vote, with_scipy
from benchmarks.timing import seconds, show, table
from verify import AdaptiveKNNClassifier, catalogue, loo_errors
from verify.base import Floats, Ints
from verify.neighbours.search import DISTANCES

SHAPES = {
    "normal": lambda rng, size: rng.standard_normal(size),
    "Cauchy": lambda rng, size: rng.standard_cauchy(size),
    "50 clusters": lambda rng, size: (
        rng.normal(0, 100, (50, size[1]))[rng.integers(50, size=size[0])] + rng.normal(size=size)
    ),
    "lattice": lambda rng, size: np.round(2 * rng.standard_normal(size)),
}

# n, d, K, and then anything other than normal points, two classes and the Euclidean distance.
CASES = [
    *((10**5, d, 13) for d in (1, 2, 3, 5, 8)),
    *((n, d, 13) for n in (200, 10**4, 10**6) for d in (2, 5)),
    (10**4, 1, 13),
    (10**4, 8, 13),
    *((10**5, d, k) for k in (300, 1000) for d in (1, 2, 5)),
    *((20_000, d, 13) for d in (20, 50, 100)),
    *((10**5, d, 13, shape) for shape in list(SHAPES)[1:] for d in (2, 5)),
    (10**5, 2, 300, "Cauchy"),
    (10**5, 3, 13, "normal", 10),
    *((10**5, 3, 13, "normal", 2, distance) for distance in ("manhattan", "chebyshev")),
]


def sample(n: int, d: int, shape: str = "normal", classes: int = 2) -> tuple[Floats, Ints]:
    rng = np.random.default_rng([n, d])
    return SHAPES[shape](rng, (n, d)), rng.integers(classes, size=n)


def loo_row(
    n: int, d: int, k: int, shape: str = "normal", classes: int = 2, distance: str = "euclidean"
) -> tuple[object, ...]:
    x, y = sample(n, d, shape, classes)
    p = DISTANCES[distance]
    best, timer = fastest_search(x, k, p)
    ours, theirs = seconds(lambda: loo_errors(x, y, k, distance=distance)), timer()
    data = ", ".join([shape] + [f"{classes} classes"] * (classes > 2) + [distance] * (p != 2))
    return f"{n:,}", d, k, data, show(ours), best, f"{theirs / ours:.1f}"


def predict_row(n: int, d: int, queries: int) -> tuple[object, ...]:
    (x, y), asked = sample(n, d), sample(queries + 1, d)[0][1:]
    model = AdaptiveKNNClassifier().fit(x, y)
    peer = KNeighborsClassifier(model.k_).fit(x, y)
    ours, theirs = seconds(lambda: model.predict(asked)), seconds(lambda: peer.predict(asked))
    return f"{n:,}", d, f"{queries:,}", show(ours), f"{theirs / ours:.1f}"


def growth(d: int, powers: range) -> Iterator[tuple[object, ...]]:
    before = 0.0
    for power in powers:
        x, y = sample(10**power, d)
        took = min(seconds(lambda: loo_errors(x, y, 13)) for _ in range(2))  # noqa: B023
        yield d, f"10^{power}", show(took), f"{took / before:.1f}" if before else ""
        before = took


def cap_gain(name: str, n: int = 20_000) -> tuple[object, ...]:
    """The risk above R*, scored by the known posterior, as a mean over five samples."""
    law, excess = catalogue[name], {None: [], "sqrt": []}
    for seed in range(5):
        x, y = law.sample(2 * n, seed)
        p = law.posterior(x[n:])
        for cap, found in excess.items():
            answers = AdaptiveKNNClassifier(cap).fit(x[:n], y[:n]).predict(x[n:])
            found.append(np.mean(p.max(axis=1) - p[np.arange(n), answers]))
    return name, *(f"{np.mean(found):.4f}" for found in excess.values())


def run(quick: bool) -> None:
    x, y = sample(1000, 3, classes=3)
    # The peers' vote must do the same job as ours. This also loads the kernels.
    theirs = vote(y[with_scipy(x, 2)(x, 14)[:, 1:]], y, 3) / len(x)
    np.testing.assert_allclose(loo_errors(x, y, 13), theirs)
    table(
        "`loo_errors`",
        ("n", "d", "K", "data", "time", "fastest peer", "times faster"),
        (loo_row(*case) for case in (CASES[:5] if quick else CASES)),
    )
    sizes = [(10**5, d, 20_000) for d in (1, 2, 3, 5, 8)] + [(200, 2, 200), (10**5, 2, 1)]
    table(
        "`predict`, against `KNeighborsClassifier`",
        ("n", "d", "queries", "time", "times faster"),
        (predict_row(*size) for size in sizes),
    )
    powers = range(4, 7 if quick else 8)
    table(
        "Growth of `loo_errors`, K = 13",
        ("d", "n", "time", "times the row above"),
        (row for d in (1, 2, 3) for row in growth(d, powers)),
    )
    table(
        "A larger cap: the classifier's risk above R* at n = 20,000",
        ("law", "the paper's cap", '`cap="sqrt"`'),
        map(cap_gain, ("lecture", "ripley", "three-gaussians")),
    )
