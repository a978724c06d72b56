"""The direct tier: draw growing samples, and run the rule on them."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, InputError, Ints, Rng, stream
from verify.knn.rule import Rule
from verify.knn.search import Index
from verify.knn.votes import draw_coins, vote_losses
from verify.simulation import probes
from verify.simulation.pairing import excess_and_limit, weighted_regret
from verify.simulation.plans import Plan
from verify.simulation.probes import Tally
from verify.theory import mixed_vote
from verify.theory.nodes import Nodes, Quadrature

Progress = Callable[[float], None]  # is told what share of the work has just been done

_MOST_PAIRED = 16  # beyond this k, enumerating the vote costs more than it saves
_MOST_VOTES = 10**10  # n * C_n on one rung
_LEAST_POINTS = 50_000  # for the plain averages
_PREDICTION_WORK = 3_000_000  # for one point set on one rung


@dataclass(frozen=True)
class DirectRung:
    """Measurements at one n. Arrays run over point sets, then labellings, then k = 1, 2, ..."""

    n: int
    cap: int  # as the rule applied it
    errors: Ints  # n L_n(k)
    chosen: Ints  # k*
    excess: Floats  # of each labelling's k-NN over R*, at the test points
    expected: Floats  # its mean given the points, for the first few k
    limit: Floats  # the limit of that as n grows, at the same test points
    test_points: int
    loo: Tally
    risk: Tally
    mismatches: int | None  # against brute force, where that ran


@dataclass(frozen=True)
class DirectLadder:
    rungs: tuple[DirectRung, ...]
    labels: Tally
    averages: dict[int, tuple[float, int]]  # see probes.plain_averages


def paired_ks(cap: int, classes: int) -> int:
    """The largest k whose risk is measured against its limit."""
    return mixed_vote.affordable(min(max(cap, *probes.FIXED_KS), _MOST_PAIRED), classes)


def climb(
    quadrature: Quadrature,
    rule: Rule,
    plan: Plan,
    seed: int,
    mapper: Callable[..., Iterable[DirectLadder]] = map,
    progress: Progress = lambda share: None,
) -> DirectLadder:
    """Run the rule on each rung. A rung's sample begins with the one below it."""
    dist, top = quadrature.dist, plan.direct[-1]
    if top * rule.largest_k(top) > _MOST_VOTES:
        raise InputError(
            f"The cap {rule.cap.name} is {rule.largest_k(top):,} at n = {top:,}, and n * C_n may "
            f"be at most {_MOST_VOTES:.0e}. Use a smaller cap or a lower effort."
        )

    def one_set(number: int) -> DirectLadder:
        rng = stream(seed, "direct", number)
        x = dist.marginal.sample(max(top, _LEAST_POINTS), rng)
        posterior = dist.posterior(x)
        labels = dist.draw_labels(posterior[:top], plan.labellings, rng)
        tests = quadrature.draw(plan.test_points, rng)
        rungs = []
        for n in plan.direct:
            brute_force = n <= probes.BRUTE_FORCE_UP_TO and (number == 0 or n <= 100)
            rungs.append(_run(x[:n], posterior[:n], labels[:n], tests, rule, brute_force, rng))
            progress(n / sum(plan.direct) / plan.point_sets)
        tally = probes.label_tally(posterior[:top], labels)
        return DirectLadder(tuple(rungs), tally, probes.plain_averages(posterior))

    sets = list(mapper(one_set, range(plan.point_sets)))
    averages = {
        key: (float(np.mean([s.averages[key][0] for s in sets])), count * len(sets))
        for key, (_, count) in sets[0].averages.items()
    }
    rungs = tuple(_pool(same_n) for same_n in zip(*(s.rungs for s in sets), strict=True))
    return DirectLadder(rungs, reduce(operator.add, (s.labels for s in sets)), averages)


def _run(
    x: Floats,
    posterior: Floats,
    labels: NDArray[np.uint8],
    tests: Nodes,
    rule: Rule,
    brute_force: bool,
    rng: Rng,
) -> DirectRung:
    """One point set at one n: one search serves every k and every labelling."""
    n, cap, classes = len(x), rule.largest_k(len(x)), posterior.shape[1]
    index, paired = Index(x, rule.distance, rng), paired_ks(cap, classes)
    errors = np.zeros((labels.shape[1], cap), np.int64)
    all_coins = np.zeros(labels.shape if brute_force else 0, np.int64)
    probed: list[tuple[Ints, Ints]] = []
    wanted, observed = _PREDICTION_WORK // mixed_vote.work(paired, classes), errors[0, :paired]
    for rows, neighbours in index.blocks(cap):
        coins = draw_coins(rng, (len(rows), labels.shape[1]))
        errors += rule.count_errors(rows, neighbours, labels, classes, coins)
        if brute_force:
            all_coins[rows] = coins
        if wanted > 0:  # blocks depend on the points alone, so the first few are a fair probe
            probed.append((rows.copy(), neighbours[:, :paired].copy()))
            wanted, observed = wanted - len(rows), errors[:, :paired].sum(axis=0)
    rows, neighbours = map(np.concatenate, zip(*probed, strict=True))
    predicted = probes.predicted_errors(posterior, rows, neighbours) * len(errors)
    reads = 1 + probes.largest_in_degree(neighbours)
    loo = Tally(observed.astype(float), predicted, len(rows) * len(errors), reads)

    losses, voters = weighted_regret(tests), index.neighbours(max(cap, *probes.FIXED_KS), tests.x)
    excess = vote_losses(voters, labels, losses)
    expected, limit = excess_and_limit(tests, posterior[voters[:, :paired]])
    unit = losses.max() or 1.0
    risk = Tally(
        excess[:, :paired].sum(axis=0) / unit,
        expected * len(excess) / unit,
        len(losses) * len(excess),
        probes.largest_in_degree(voters[:, :paired]),
    )
    mismatches = None
    if brute_force:
        mismatches = probes.brute_force_mismatches(x, labels, all_coins, errors, rule.distance)
    return DirectRung(
        n=n,
        cap=cap,
        errors=errors[None],
        chosen=rule.choose(errors)[None],
        excess=excess[None],
        expected=expected[None],
        limit=limit[None],
        test_points=len(losses),
        loo=loo,
        risk=risk,
        mismatches=mismatches,
    )


def _pool(sets: Sequence[DirectRung]) -> DirectRung:
    counted = [s.mismatches for s in sets if s.mismatches is not None]
    return DirectRung(
        n=sets[0].n,
        cap=sets[0].cap,
        errors=np.concatenate([s.errors for s in sets]),
        chosen=np.concatenate([s.chosen for s in sets]),
        excess=np.concatenate([s.excess for s in sets]),
        expected=np.concatenate([s.expected for s in sets]),
        limit=np.concatenate([s.limit for s in sets]),
        test_points=sum(s.test_points for s in sets),
        loo=reduce(operator.add, (s.loo for s in sets)),
        risk=reduce(operator.add, (s.risk for s in sets)),
        mismatches=sum(counted) if counted else None,
    )
