"""Data for a law's pictures: errors and risks against k, and the boundaries in the plane."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from verify.base import Floats, Ints, Rng, stream
from verify.distributions.distribution import Distribution
from verify.exact.limits import ExactTier
from verify.exact.mixed_vote import regret
from verify.neighbours.search import Index
from verify.neighbours.votes import vote_losses
from verify.rules.leave_one_out import adaptive_k, loo_errors
from verify.simulation.best import Best, best_fixed_k
from verify.simulation.finite import BRIEFLY, Risks
from verify.simulation.plans import plan_for, show_size
from verify.statistics.estimate import Estimate

SIZE = 500
KS = (1, 3, 5, 7, 11, 17, 25, 39, 59, 99, 149, 249)
_SAMPLES, _TEST_POINTS = 32, 500
_CELLS = {1: (800,), 2: (200, 200)}


@dataclass(frozen=True)
class Boundaries:
    """One sample, and what three classifiers predict on a grid over `box`.

    A grid is rows of (class, run length) pairs, from the lowest row up. The class is -1 where the
    vote is tied or X never falls.
    """

    x: list[list[float]]
    y: list[int]
    box: list[list[float]]  # (low, high) for each coordinate
    k_star: int
    grids: dict[str, list[list[list[int]]]]


@dataclass(frozen=True)
class BestOnRung(Best):
    n: str  # as the rung shows it


@dataclass(frozen=True)
class Pictures:
    n: int
    samples: int
    ks: tuple[int, ...]
    errors: dict[str, list[Estimate]]  # "training", "loo" and "true", at each k
    boundaries: Boundaries | None  # for d <= 2
    best_k: BestOnRung | None = None


def best_on_a_rung(exact: ExactTier, sizes: Sequence[int], distance: str) -> BestOnRung:
    """On the largest of these sizes, or in many dimensions on one where whole samples are cheap."""
    by_balls = exact.dist.dim <= 2
    n = sizes[-1] if by_balls else max((n for n in sizes if n <= 1000), default=sizes[0])
    risks = Risks(exact, distance, BRIEFLY)
    found = best_fixed_k(risks, n, n - 1, 0.3, "far" if by_balls else "direct")
    return BestOnRung(**vars(found), n=show_size(n))


def pictures(dist: Distribution, seed: int = 0, effort: str | None = None) -> Pictures:
    """With the `effort` of a check, also the best fixed k on that check's ladder."""
    best = (exact := ExactTier(dist, seed)).risk()
    curves = [_errors(dist, stream(seed, "pictures", number)) for number in range(_SAMPLES)]
    training, loo, excess = np.transpose(curves, (1, 2, 0))[:, np.subtract(KS, 1)]
    errors = {
        "training": [Estimate.mean_of(values, "direct") for values in training],
        "loo": [Estimate.mean_of(values, "direct") for values in loo],
        "true": [best + Estimate.mean_of(values, "direct") for values in excess],
    }
    drawn = _boundaries(dist, stream(seed, "boundaries")) if dist.dim in _CELLS else None
    fixed = (
        best_on_a_rung(exact, plan_for(effort, dist.dim).direct, "euclidean") if effort else None
    )
    return Pictures(SIZE, _SAMPLES, KS, errors, drawn, fixed)


def _errors(dist: Distribution, rng: Rng) -> list[Floats]:
    """Training error, leave-one-out error and excess risk on one sample, for every k."""
    x, y = dist.sample(SIZE, rng)
    index, labels = Index(x, rng=rng), y.astype(np.uint8)[:, None]

    def mean_loss(queries: Floats, losses: Floats) -> Floats:
        blocks = index.blocks(KS[-1], queries)
        totals = [vote_losses(near, labels, losses[rows])[0] for rows, near in blocks]
        return np.asarray(np.sum(totals, axis=0) / len(queries))

    test = dist.marginal.sample(_TEST_POINTS, rng)
    return [
        mean_loss(x, 1 - np.eye(dist.n_classes)[y]),
        loo_errors(x, y, KS[-1]),
        mean_loss(test, regret(dist.posterior(test))),
    ]


def _boundaries(dist: Distribution, rng: Rng) -> Boundaries:
    x, y = dist.sample(SIZE, rng)
    low, high = np.quantile(x, [0.02, 0.98], axis=0)  # a heavy tail would leave nothing to see
    box = np.column_stack([low - (high - low) / 8, high + (high - low) / 8])
    cells = _CELLS[dist.dim]
    axes = [a + (b - a) * (np.arange(m) + 0.5) / m for (a, b), m in zip(box, cells, strict=True)]
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])
    k_star = adaptive_k(x, y, rng=rng)
    votes = y[Index(x, rng=rng).neighbours(k_star, grid)]
    ballots = votes[..., None] == np.arange(dist.n_classes)
    log_f, bayes = dist.joint(grid)
    scores = {"bayes": bayes, "nearest": ballots[:, 0], "adaptive": ballots.sum(axis=1)}
    grids = {
        name: [_runs(row).tolist() for row in winners.reshape(-1, cells[0])]
        for name, score in scores.items()
        for winners in [np.where(np.isneginf(log_f), -1, _winners(score))]
    }
    return Boundaries(x.tolist(), y.tolist(), box.tolist(), k_star, grids)


def _winners(scores: Floats) -> Ints:
    leaders = scores == scores.max(axis=1, keepdims=True)
    return np.where(leaders.sum(axis=1) == 1, leaders.argmax(axis=1), -1)


def _runs(row: Ints) -> Ints:
    starts = np.flatnonzero(np.diff(row, prepend=-2))
    return np.column_stack([row[starts], np.diff(starts, append=len(row))])
