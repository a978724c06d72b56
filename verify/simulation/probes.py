"""What the exact checks compare: the code's results beside what they must be."""

from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from verify.base import Floats, Ints, log_of
from verify.exact import limit_vote, mixed_vote
from verify.neighbours.search import DISTANCES
from verify.neighbours.votes import COIN_SIDES
from verify.rules.paper import Rule
from verify.simulation.close_votes import TILTED
from verify.simulation.curves import FIXED_KS, curves
from verify.simulation.whole_samples import Trial

_BRUTE_FORCE_UP_TO = 1000
_LEAST_POINTS = 50_000  # for the plain averages
_PREDICTION_WORK = 3_000_000  # for one point set on one rung


def probed_curves(rule: Rule, trial: Trial, top: int) -> dict[str, Any]:
    """`curves`, with the tallies. Those that concern the points alone are taken at n = `top`."""
    sample, found = trial.sample, curves(rule, trial)
    found |= {"loo_tally": _loo_tally(rule, trial, found), "mismatches": -1}
    paired, unit = len(found["expected"]), trial.losses.max() or 1.0
    found["risk_tally"] = tally(
        found["excess"][:, :paired].sum(axis=0) / unit,
        found["expected"] * sample.labels.shape[1] / unit,
        len(trial.losses) * sample.labels.shape[1],
        _largest_in_degree(sample.nearest(paired, rule.distance)),
    )
    if sample.n <= (_BRUTE_FORCE_UP_TO if trial.point_set == 0 else 100):
        coins = sample.coins(np.arange(sample.n))
        found["mismatches"] = _brute_force_mismatches(
            sample.x, sample.labels, coins, found["errors"], rule.distance
        )
    if sample.n == top:
        found["label_tally"] = _label_tally(trial.kept, sample.labels)
        found["averages"] = _plain_averages(trial)
    return found


def tally(observed: Any, predicted: Any, terms: int, reads: int) -> Floats:
    """Sums of `terms` variables in [0, 1], one sum for each quantity, beside their known means.

    The variables are functions of independent draws, and no draw enters more than `reads`.
    """
    return np.array([observed, predicted, [terms] * len(observed), [reads] * len(observed)], float)


def _largest_in_degree(neighbours: Ints) -> int:
    """The most votes that any one point takes part in."""
    return int(np.unique(neighbours.astype(np.int32), return_counts=True)[1].max())


def _loo_tally(rule: Rule, trial: Trial, found: dict[str, Any]) -> Floats:
    """Blocks depend on the points alone, so the first few are a fair probe."""
    sample, (labellings, cap) = trial.sample, found["errors"].shape
    k = min(cap, len(found["expected"]))
    blocks = iter(sample.left_out(cap, rule.distance))
    first = next(blocks)
    more = _PREDICTION_WORK // mixed_vote.work(k, sample.classes) // len(first[0])
    probed = ((rows, near[:, :k]) for rows, near in (first, *islice(blocks, more)))
    rows, near = map(np.concatenate, zip(*probed, strict=True))
    errors = found["errors"][:, :k]
    if len(rows) < sample.n:
        errors = rule.count_errors(rows, near, sample.labels, sample.classes, sample.coins(rows))
    predicted = mixed_vote.expected_loss(trial.posterior(near), 1 - trial.posterior(rows)).sum(0)
    reads = 1 + _largest_in_degree(near)
    return tally(errors.sum(axis=0), predicted * labellings, len(rows) * labellings, reads)


def _label_tally(posterior: Floats, labels: NDArray[np.uint8]) -> Floats:
    """How often each class is drawn, and how often the likeliest is."""
    count = min(len(posterior), 10_000)
    posterior, labels = posterior[:count], labels[:count]
    likeliest = posterior.argmax(axis=1).astype(np.uint8)[:, None]
    observed = [np.count_nonzero(labels == j) for j in (*range(posterior.shape[1]), likeliest)]
    predicted = np.append(posterior.sum(axis=0), posterior.max(axis=1).sum())
    return tally(observed, predicted * labels.shape[1], labels.size, 1)


def _plain_averages(trial: Trial) -> Floats:
    """The means over the points of 1 - max P and of each g(k | x), over the numbers of points."""
    dist, n, step = trial.dist, trial.sample.n, len(trial.kept)
    more = dist.marginal.sample(max(1, _LEAST_POINTS - n), trial.sample.rng("averages"))
    first = np.vstack([trial.kept, dist.posterior(more)])
    rest = (dist.posterior(trial.sample.x[start : start + step]) for start in range(step, n, step))
    bayes_risk = sum((1 - mixed_vote.best_share(p)).sum() for p in chain([first], rest))
    logs = log_of(first[: int(5e6 / limit_vote.nanoseconds(FIXED_KS, dist.n_classes)) + 1])
    gaps, points = np.exp(limit_vote.log_gaps(logs, FIXED_KS)).mean(axis=0), n + len(more)
    return np.array([[bayes_risk / points, *gaps], [points, *[len(logs)] * len(gaps)]])


def _brute_force_mismatches(
    x: Floats, labels: NDArray[np.uint8], coins: Ints, errors: Ints, distance: str
) -> int:
    """How many of the error counts differ from equation (8), worked out from every distance."""
    n, k = len(x), errors.shape[1]
    distances = cdist(
        *[(x - x[0]) / np.abs(x - x[0]).max()] * 2, "minkowski", p=DISTANCES[distance]
    )
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, k, axis=1)[:, : k + 1]
    nearest = np.take_along_axis(nearest, np.take_along_axis(distances, nearest, 1).argsort(1), 1)
    ranked = np.take_along_axis(distances, nearest, axis=1)
    # Where two distances agree to rounding, either point may rightly come k-th.
    ambiguous = (np.diff(ranked, axis=1) <= 1e-14).sum(axis=0)
    mismatches = 0
    for b in range(min(len(errors), 1 + 200_000 // (n * k))):
        wrong = errors_by_brute_force(labels[:, b], labels[nearest[:, :k], b], coins[:, b])
        mismatches += int((abs(wrong.sum(axis=0) - errors[b]) > ambiguous).sum())
    return mismatches


def errors_by_brute_force(own: Ints, voters: Ints, coins: Ints) -> NDArray[np.bool_]:
    """Whether the first k voters of each row miss its own label, for every k."""
    votes = (voters == np.unique(voters)[:, None, None]).cumsum(axis=2)
    best = votes.max(axis=0)
    leads = (voters == own[:, None]).cumsum(axis=1) == best
    wrong: NDArray[np.bool_] = ~leads | (coins[:, None] * (votes == best).sum(axis=0) >= COIN_SIDES)
    return wrong


def losses_by_brute_force(voters: Ints, losses: Floats) -> Floats:
    """The mean loss of the classes that lead among the first k voters of each row."""
    votes = (voters[..., None] == np.arange(len(losses))).cumsum(axis=1)
    leads = votes == votes.max(axis=2, keepdims=True)
    return np.asarray(leads @ losses / leads.sum(axis=2))


def weighted_label_tally(posteriors: Floats, labels: Ints, log_weight: Floats) -> Floats:
    """Weighted back, a poll's labels must follow the posteriors. Two neighbours are tried."""
    weight = (1 - TILTED) * np.exp(log_weight).reshape(len(posteriors), -1)  # now at most 1
    observed, predicted = [weight.sum()], [float(len(posteriors))]
    for j in (0, -1):
        likeliest = labels[j].reshape(weight.shape) == posteriors[:, j].argmax(axis=1)[:, None]
        observed.append(weight[likeliest].sum())
        predicted.append(posteriors[:, j].max(axis=1).sum())
    return tally(observed, np.array(predicted) * (1 - TILTED) * weight.shape[1], weight.size, 1)
