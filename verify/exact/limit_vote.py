"""g(k) at a single point, in logs: the regret of a vote of k labels drawn from P(x), eq. (17).

g(k | x) = sum over j of (max P - P_j) P(j wins)
"""

import math
from collections.abc import Sequence

import numpy as np

from verify.base import Floats
from verify.compiled import kernel, reordering_kernel
from verify.exact import mixed_vote

ACCURACY = 1e-7  # relative, of every method here
_SIGMAS = 6.5  # counts further than this from their mean are dropped


def log_gaps(log_posterior: Floats, ks: Sequence[int]) -> Floats:
    """log g(k | x), with a row for each point and a column for each k."""
    classes = log_posterior.shape[1]
    if classes == 2:
        return np.column_stack([_two_classes(log_posterior, k) for k in ks])
    if _enumerable(ks, classes):
        p = np.exp(log_posterior)
        gaps = mixed_vote.limit_loss(p, mixed_vote.regret(p), max(ks))[:, np.array(ks) - 1]
        if gaps.max() > 1e-250:  # otherwise underflow may have taken all that matters
            with np.errstate(divide="ignore"):
                return np.log(gaps)
    descending = -np.sort(-log_posterior, axis=1)
    return np.column_stack([_many_classes(descending, k) for k in ks])


def nanoseconds(ks: Sequence[int], classes: int) -> float:
    """Roughly what `log_gaps` costs at one point."""
    if classes == 2:
        return 100.0 * len(ks)
    if _enumerable(ks, classes):
        return mixed_vote.work(max(ks), classes) / 4
    return 20.0 * classes**2 * sum(k + 100 for k in ks)


def _enumerable(ks: Sequence[int], classes: int) -> bool:
    return mixed_vote.affordable(max(ks), classes) == max(ks)


@kernel
def log_rough_gap(log_posterior: Floats, k: int) -> Floats:
    """A quick likeness of log g(k | x), which says where to spend the exact methods.

    Each class meets the best one alone: Chernoff's bound, with Mills's ratio for its prefactor.
    """
    out = np.full(len(log_posterior), -np.inf)
    for i, logs in enumerate(log_posterior):
        best = logs.max()
        for log_p in logs:
            if -np.inf < log_p < best:
                root = math.exp((log_p - best) / 2)
                lead = math.exp(best) * (1 - root) ** 2
                rate = -k * (math.log1p(-lead) if lead < 1 - 1e-12 else (log_p + best) / 2)
                size = -math.expm1(log_p - best) / (2 + 2.5 * math.sqrt(2 * rate))
                out[i] = np.logaddexp(out[i], best + math.log(size) - rate)
    return out


@kernel
def _two_classes(log_posterior: Floats, k: int) -> Floats:
    """A binomial tail, summed from its largest term."""
    k -= 1 - k % 2  # R(2m) = R(2m - 1)
    half = (k + 1) // 2
    log_ways = math.lgamma(k + 1) - math.lgamma(half + 1) - math.lgamma(half)
    steps = (k - np.arange(half, k)) / (np.arange(half, k) + 1)
    out = np.full(len(log_posterior), -np.inf)
    for i, (a, b) in enumerate(log_posterior):
        low, high = min(a, b), max(a, b)
        if -np.inf < low < high:
            odds, term, total = math.exp(low - high), 1.0, 1.0
            for step in steps:
                term *= step * odds
                total += term
                if term < 1e-13:
                    break
            out[i] = log_ways + half * (low + high) + math.log(-math.expm1(low - high) * total)
    return out


@kernel
def _many_classes(descending: Floats, k: int) -> Floats:
    out = np.full(len(descending), -np.inf)
    log_factorial = np.array([math.lgamma(count + 1) for count in range(k + 1)])
    for i, logs in enumerate(descending):
        for j, log_p in enumerate(logs):
            if -np.inf < log_p < logs[0]:
                log_regret = logs[0] + math.log(-math.expm1(log_p - logs[0]))
                log_q, discount, log_scale = _tilt(logs, j)
                if log_regret + k * log_scale > out[i] - 22:  # Chernoff: j could matter
                    wins = _tilted_wins(log_q, discount, j, log_factorial)
                    if wins > 0:
                        out[i] = np.logaddexp(out[i], log_regret + k * log_scale + math.log(wins))
    return out


@kernel
def _tilt(logs: Floats, j: int) -> tuple[Floats, Floats, float]:
    """The nearest law q under which j leads, q Z / p, and log Z, where P(j wins) <= Z^k.

    q levels j with the classes that it must overtake, at their geometric mean. Under q a win is
    no rare event, so rounding errors stay small beside it however small P(j wins) is.
    """
    pooled, level = 0, logs[j]
    while pooled < j and logs[pooled] > level:
        level += (logs[pooled] - level) / (pooled + 2)
        pooled += 1
    log_q = np.minimum(np.maximum(logs, level - 1e4), level)
    log_q[j] = level
    log_scale = level + math.log(np.exp(log_q - level).sum())
    return log_q - log_scale, np.exp(level - np.maximum(logs, level)), log_scale


@reordering_kernel
def _tilted_wins(log_q: Floats, discount: Floats, j: int, log_factorial: Floats) -> float:
    """E_q[j wins, times discount_i^(N_j - N_i) for each other class i], which is P(j wins) / Z^k.

    The counts are made independent Poissons, and a discrete Fourier sum picks out the total k.
    `behind[i]` is the transform of class i's count where it is below j's, and `tied[t]` that of
    all others together where exactly t of them equal j's.
    """
    k = len(log_factorial) - 1
    means = k * np.exp(log_q)
    first = max(0, int(means[j] - _SIGMAS * math.sqrt(means[j])))
    last = min(k, int(means[j] + _SIGMAS * math.sqrt(means[j])) + 12)
    period = 2 * int(_SIGMAS / 2 * math.sqrt(k) + 6) + 1
    turn = np.exp(2j * np.pi * np.arange(period // 2 + 1) / period)
    # A class that cannot come near the lead only adds to the total.
    near = means + _SIGMAS * np.sqrt(means) + 12 > first
    rest = np.exp(means[~near].sum() * (turn - 1)) * turn ** (-k % period)
    near[j] = False
    others = np.flatnonzero(near)
    behind = np.zeros((len(others), len(turn)), np.complex128)
    tied = np.empty((len(others) + 1, len(turn)), np.complex128)
    start = max(0, int(min([means[i] - _SIGMAS * math.sqrt(means[i]) for i in others])))
    z, wins = turn ** (start % period), np.zeros_like(turn)
    for count in range(start, last + 1):
        mass = np.exp(count * (log_q + math.log(k)) - means - log_factorial[count])
        leading = count >= first and count * len(means) >= k
        tied[0], tied[1:] = 1.0, 0.0
        for r, i in enumerate(others):
            if leading:
                for t in range(r + 1, 0, -1):
                    for w in range(len(z)):
                        tied[t, w] = tied[t, w] * behind[r, w] + tied[t - 1, w] * (mass[i] * z[w])
                for w in range(len(z)):
                    tied[0, w] *= behind[r, w]
            for w in range(len(z)):
                behind[r, w] = (behind[r, w] + mass[i] * z[w]) * discount[i]
        for t in range(len(tied) if leading else 0):
            for w in range(len(z)):
                wins[w] += mass[j] / (t + 1) * z[w] * tied[t, w]
        z *= turn
    terms = (wins * rest).real
    at_k = math.exp(k * math.log(k) - k - log_factorial[k])
    return float((2 * terms.sum() - terms[0]) / period / at_k)
