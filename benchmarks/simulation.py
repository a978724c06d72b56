"""The simulation beside the plain way of getting the same answer, in CPU time."""

import time

import numpy as np

from benchmarks.peers import vote, with_scipy
from benchmarks.timing import seconds, show, table
from verify import Cap, Distribution, catalogue, check, finite_risk
from verify.simulation.plans import plan_for


def counted_risk(law: Distribution, n: int, k: int, seed: int, tests: int = 10_000) -> float:
    """Draw a sample and labelled test points, and count k-NN's errors with SciPy's tree."""
    x, y = law.sample(n + tests, seed)
    voters = y[with_scipy(x[:n], 2)(x[n:], k)]
    return float(np.mean((2 * voters.sum(axis=1) > k) != y[n:]))


def precision_row(name: str, seeds: int, n: int = 10**4, k: int = 7) -> tuple[object, ...]:
    """CPU time for a given standard error is time x variance, with the variance over seeds."""
    law, costs, cells = catalogue[name], [], []
    for risk in (lambda s: finite_risk(law, n, k, s).value, lambda s: counted_risk(law, n, k, s)):
        risk(seeds)
        start = time.process_time()
        error = np.std([risk(seed) for seed in range(seeds)], ddof=1)
        took = (time.process_time() - start) / seeds
        costs.append(took * error**2)
        cells.append(f"{error:.1e} in {show(took)}")
    return name, *cells, f"{float(f'{costs[1] / costs[0]:.2g}'):,.0f}"


def ladder_row(name: str) -> tuple[object, ...]:
    """The plain ladder is timed on one replicate, and scaled to the number that `check` runs."""
    law, cap = catalogue[name], Cap.log_power()
    plan = plan_for("standard", law.dim)

    def one_replicate() -> None:
        x, y = law.sample(plan.direct[-1] + plan.test_points, 0)
        y = y.astype(np.uint8)
        for n in plan.direct:
            query = with_scipy(x[:n], 2)
            vote(y[query(x[:n], cap(n) + 1)[:, 1:]], y[:n], law.n_classes)
            tests = slice(-plan.test_points, None)
            vote(y[query(x[tests], cap(n))], y[tests], law.n_classes)

    check(law, up_to=1000)
    ours = seconds(lambda: check(law, up_to=plan.direct[-1]))
    plain = seconds(one_replicate) * plan.point_sets * plan.labellings
    return name, show(ours), show(plain), f"{plain / ours:.0f}"


def run(quick: bool) -> None:
    table(
        "R_n(7) at n = 10^4, d = 2",
        ("law", "`finite_risk`: standard error", "counting errors", "times less CPU"),
        (precision_row(name, 10 if quick else 40) for name in ("lecture", "ripley")),
    )
    table(
        "A whole `check`, direct tier",
        ("law", "CPU", "one SciPy search for each replicate", "times faster"),
        map(ladder_row, ("lecture", "ripley", "three-gaussians", "fukunaga-i-i")),
    )
