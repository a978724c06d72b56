"""`loo_errors` and the classifier, beside the fastest peer, on one thread."""

from collections.abc import Iterator

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.peers import fastest_search, vote, with_scipy
from benchmarks.timing import seconds, show, table
from verify import AdaptiveKNNClassifier, catalogue, loo_errors
from verify.base import Floats, Ints, Rng
from verify.neighbours.search import DISTANCES


def clusters(rng: Rng, size: tuple[int, int], count: int, spread: float) -> Floats:
    centres = rng.normal(0, spread, (count, size[1]))
    return centres[rng.integers(count, size=size[0])] + rng.normal(size=size)


SHAPES = {
    "normal": lambda rng, size: rng.standard_normal(size),
    "Cauchy": lambda rng, size: rng.standard_cauchy(size),
    "50 clusters": lambda rng, size: clusters(rng, size, 50, 100),
    "remote clusters of 10": lambda rng, size: clusters(rng, size, size[0] // 10, 1e6),
    "in a plane": lambda rng, size: rng.normal(size=(size[0], 2)) @ rng.normal(size=(2, size[1])),
    "coarse lattice": lambda rng, size: np.round(2 * rng.standard_normal(size)),
    "a row per cell": lambda rng, size: np.floor(size[0] ** (1 / size[1]) * rng.random(size)),
    "three decimals": lambda rng, size: rng.standard_normal(size).round(3),
}

# n, d, k_max, and then anything other than normal points, two classes and the Euclidean distance.
CASES = [
    *((10**5, d, 13) for d in (1, 2, 3, 5, 8)),
    *((n, d, 13) for n in (200, 1000, 10**4, 10**6) for d in (2, 5)),
    *((10**5, d, 13, "50 clusters") for d in (2, 3, 5, 7)),
    *((10**5, d, 13, shape) for shape in ("Cauchy", "remote clusters of 10") for d in (2, 5)),
    (10**5, 6, 13, "in a plane"),
    *((10**5, d, 13, "coarse lattice") for d in (2, 3, 4, 5, 8)),
    *((10**5, d, 13, "a row per cell") for d in (2, 4)),
    (10**5, 1, 13, "three decimals"),
    (10**5, 3, 13, "normal", 100),
    *((10**5, 3, 13, "normal", 2, distance) for distance in ("manhattan", "chebyshev")),
    *((10**5, d, k) for k in (300, 1000) for d in (1, 2, 5)),
    *((20_000, d, 13) for d in (20, 50, 100)),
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
    model.predict(asked[:1])  # loads the kernel of the vote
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
    # A peer's neighbours must give our errors. This also loads the kernels.
    theirs = vote(y[with_scipy(x, 2)(x, 14)[:, 1:]], y, 3) / len(x)
    np.testing.assert_allclose(loo_errors(x, y, 13), theirs)
    table(
        "`loo_errors`",
        ("n", "d", "k_max", "data", "time", "fastest peer, leaf size", "times faster"),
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
        "Growth of `loo_errors`, k_max = 13",
        ("d", "n", "time", "times the row above"),
        (row for d in (1, 2, 3) for row in growth(d, powers)),
    )
    table(
        "A larger cap: the classifier's risk above R* at n = 20,000",
        ("law", "the paper's cap", '`cap="sqrt"`'),
        map(cap_gain, ("lecture", "ripley", "three-gaussians")),
    )
