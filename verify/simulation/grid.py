"""Rules side by side at one n, on as many point sets as the wanted precision takes."""

import math
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from verify.base import positive_number, stream, whole_number
from verify.exact.choice import Chooser
from verify.exact.nodes import Quadrature
from verify.neighbours.ball import Ball
from verify.rules import Learner, Weighting
from verify.simulation.blind_spots import rare_sample_risk
from verify.simulation.measurements import Cell
from verify.simulation.plans import LARGEST_DIRECT, sample_size
from verify.simulation.whole_samples import Draws, Progress, own_threads, score
from verify.statistics.estimate import Estimate, undrawn_chance

_FIRST_SETS, _FEWEST_SETS, _MOST_SETS = 32, 4, 100_000
_LABELLINGS, _MORE_LABELLINGS = 32, 128
_LONG_VOTE = 100
_MOST_NEIGHBOURS = 2**24  # of all the test points together
_THREADS_FROM = 500  # below this n, threads would only wait for each other


@dataclass(frozen=True)
class Goal:
    """The 99% error wanted of each excess risk, as a share of it, and the time allowed for it."""

    precision: float = 0.05
    seconds: float = 60.0  # for all the rules, on one law at one n

    def __post_init__(self) -> None:
        positive_number("precision", self.precision, 1)
        positive_number("seconds", self.seconds, 10**7)


@dataclass(frozen=True)
class Entry:
    """One entry of a table of rules x laws x n."""

    law: str
    parameters: dict[str, float | int | str]  # of a law in a sweep
    rule: str
    n: int
    excess: Estimate | None  # None if the rule was not fitted
    replicates: tuple[float, ...] = ()  # the excess risk on each point set
    chosen_k: dict[int, int] | None = None  # how often the rule chose each k
    stopped_short: bool = False  # of the precision, by the time allowed
    not_fitted: str = ""


def whole_sample_size(n: int | str) -> int:
    return whole_number("n", sample_size(n, 2), 2, LARGEST_DIRECT)


def excess_of(cell: Cell, k: int, bayes_risk: float) -> Estimate:
    """From what `score` read of a rule that chooses its k, or else reads `k` neighbours."""
    sets, k = cell.point_sets, int(cell["k"].max()) or k
    missed = float(cell["largest_loss"].mean()) * undrawn_chance(sets)
    return cell.mean(cell["excess"], rare_sample_risk(cell.n, k, bayes_risk, sets), missed)


def _chooser(
    quadrature: Quadrature,
    rules: Mapping[str, Learner],
    reach: Mapping[str, int],
    n: int,
    seed: int,
) -> Chooser | None:
    """Long votes with fixed weights err only where they are close, so they are tested there."""
    dim, votes = quadrature.dist.dim, []
    for name, rule in rules.items():
        if not isinstance(rule, Weighting) or reach[name] < _LONG_VOTE or n > 2 * 10**6:
            return None
        votes.append((math.ceil(rule.effective_k(n, dim)), rule.distance))
    ks = sorted(k for k, _ in votes)
    ball, rng = Ball(dim, votes[0][1]), stream(seed, "test points")
    return Chooser(quadrature, ball, ks, np.log(np.divide(ks, n)), rng)


def measure_rules(
    quadrature: Quadrature,
    rules: Mapping[str, Learner],
    n: int,
    seed: int,
    goal: Goal,
    threads: int = 1,
    progress: Progress = lambda share: None,
) -> list[tuple[Entry, Cell]]:
    """All the rules go on until the last is precise enough, so that every replicate pairs."""
    deadline, dist = time.monotonic() + goal.seconds, quadrature.dist
    one_by_one = any(rule.fits_each_labelling for rule in rules.values())
    draws = Draws(quadrature, [n], 1 if one_by_one else _LABELLINGS, 0, seed)
    reach = {name: max(1, draws.reach(name, rule, n)) for name, rule in rules.items()}
    test_points = min(max(256, n // 2), 2048, max(16, _MOST_NEIGHBOURS // max(reach.values())))
    draws = replace(draws, test_points=test_points)
    if chooser := _chooser(quadrature, rules, reach, n, seed):
        few = min(test_points, 1024, max(128, _MOST_NEIGHBOURS // 6 // max(reach.values())))
        draws = replace(draws, chooser=chooser, test_points=few, labellings=_MORE_LABELLINGS)
    bayes_risk = quadrature.draw(4096, stream(seed, "pilot")).bayes_risk

    def excess(cell: Cell) -> Estimate:
        return excess_of(cell, reach[cell.rule], bayes_risk)

    def sets_needed(cell: Cell) -> float:
        found, sets = excess(cell), cell.point_sets
        if not found.error:
            return 0
        # Student's interval needs more replicates the more they are skewed (Cochran's rule).
        centred = cell["excess"] - found.value
        skewed = 25 * np.mean(centred**3) ** 2 / max(np.mean(centred**2) ** 3, 1e-300)
        wanted = goal.precision * found.value
        return max(sets * (found.error / wanted) ** 2 if wanted > 0 else math.inf, float(skewed))

    def late(sets: int) -> bool:
        return sets >= _FEWEST_SETS and time.monotonic() > deadline

    cells: dict[str, Cell] = {}
    done, wanted, shown = 0, _FIRST_SETS, 0.0
    with own_threads(threads) as pool:
        side_by_side = n >= _THREADS_FROM and all(rule.thread_safe for rule in rules.values())
        used = pool if side_by_side else None
        while done < wanted and not late(done):
            more = draws.measure(rules, score, range(done, wanted), used, stop=late)
            cells = {name: cells[name] + new if cells else new for name, (new,) in more.items()}
            done = max(cell.point_sets for cell in cells.values())
            needed = max((sets_needed(c) for c in cells.values() if not c.not_fitted), default=0)
            enough = needed <= done
            wanted = done if enough else math.ceil(min(1.1 * needed, 4 * done, _MOST_SETS))
            share = max(shown, 1.0 if enough else done / needed)
            progress(share - shown)
            shown = share
    progress(1 - shown)

    def entry(cell: Cell) -> Entry:
        about = dist.name, dict(dist.parameters), cell.rule, n
        if cell.not_fitted:
            return Entry(*about, None, not_fitted=cell.not_fitted)
        counts = Counter(sorted(cell["k"][cell["k"] > 0].tolist()))
        short = sets_needed(cell) > cell.point_sets
        return Entry(
            *about, excess(cell), tuple(cell["excess"].tolist()), dict(counts) or None, short
        )

    return [(entry(cell), cell) for cell in cells.values()]
