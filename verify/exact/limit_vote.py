"""g(k) at a single point, in logs: the regret of a vote of k labels drawn from P(x), eq. (17).

g(k | x) = sum over j of (max P - P_j) P(j wins)
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import special

from verify.base import Floats, Ints, log_of
from verify.compiled import inlined, kernel
from verify.exact import mixed_vote

ACCURACY = 1e-7  # relative, of every method here
_NATS = 22.0  # a term this far below the largest is dropped
_CHALLENGERS = 4  # that a rough gap looks at


def log_gaps(log_posterior: Floats, ks: Sequence[int]) -> Floats:
    """log g(k | x), with a row for each point and a column for each k."""
    classes = log_posterior.shape[1]
    if classes == 2:
        return np.column_stack([_two_classes(log_posterior, k) for k in ks])
    if _cost_of_tallies(ks, classes) < _cost_of_fourier(ks, classes):
        p = np.exp(log_posterior)
        gaps = mixed_vote.limit_loss(p, mixed_vote.regret(p), max(ks))[:, np.array(ks) - 1]
        if gaps.max() > 1e-250:  # otherwise underflow may have taken all that matters
            return log_of(gaps)
    descending = -np.sort(-log_posterior, axis=1)
    return np.column_stack([_many_classes(descending, k, _gauss_rules(classes)) for k in ks])


def nanoseconds(ks: Sequence[int], classes: int) -> float:
    """Roughly what `log_gaps` costs at one point."""
    if classes == 2:
        return 100.0 * len(ks)
    return min(_cost_of_tallies(ks, classes), _cost_of_fourier(ks, classes))


def _cost_of_tallies(ks: Sequence[int], classes: int) -> float:
    fits = mixed_vote.affordable(max(ks), classes) == max(ks)
    return mixed_vote.work(max(ks), classes) / 4 if fits else math.inf


def _cost_of_fourier(ks: Sequence[int], classes: int) -> float:
    return float(1400 * math.sqrt(classes) * sum(k**0.6 for k in ks))


@kernel
def log_rough_gap(log_posterior: Floats, k: int) -> Floats:
    """A quick likeness of log g(k | x), which says where to spend the exact methods.

    Each of the likeliest challengers meets the best class alone: Chernoff's bound, with Mills's
    ratio for its prefactor.
    """
    out = np.full(len(log_posterior), -np.inf)
    for i in range(len(out)):
        best = log_p = _largest_below(log_posterior[i], np.inf)
        p, least, total = math.exp(best), np.inf, 0.0
        for _ in range(min(_CHALLENGERS, log_posterior.shape[1] - 1)):
            log_p = _largest_below(log_posterior[i], log_p)
            if log_p == -np.inf:
                break
            root = math.exp((log_p - best) / 2)
            lead = p * (1 - root) ** 2
            rate = -k * (math.log1p(-lead) if lead < 1 - 1e-12 else (log_p + best) / 2)
            least = min(least, rate)
            if rate > least + _NATS:
                break
            size = (1 - root**2) / (2 + 2.5 * math.sqrt(2 * rate))
            total += size * math.exp(least - rate) if rate > least else size
        out[i] = best + math.log(total) - least
    return out


@inlined
def _largest_below(values: Floats, limit: float) -> float:
    largest = -np.inf
    for value in values:
        largest = max(largest, value if value < limit else -np.inf)
    return largest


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
def _many_classes(descending: Floats, k: int, gauss: Floats) -> Floats:
    """The counts are made independent Poissons, and a Fourier sum picks out those that total k.

    Given the winner's count, the others are independent, so one pass serves every challenger.
    """
    out = np.full(len(descending), -np.inf)
    log_factorial = np.array([math.lgamma(count + 1) for count in range(k + 1)])
    log_below = np.zeros((k + 1, descending.shape[1]))
    for i, logs in enumerate(descending):
        logs = logs[logs > -np.inf]
        if len(logs) and logs[-1] < logs[0]:
            log_regret = logs[0] + np.log(-np.expm1(logs - logs[0]))
            log_rate, period = _rate_and_period(logs, log_regret, k)
            log_means = logs + log_rate
            near, log_size = _winning_counts(log_means, log_regret, log_factorial, log_below)
            found = _fourier_sum(
                log_means, log_regret, log_factorial, log_below, near, log_size, period, gauss
            )
            if found > 0:
                out[i] = math.log(found) + log_size.max() + log_factorial[k] - k * log_rate
    return out


@kernel
def _rate_and_period(logs: Floats, log_regret: Floats, k: int) -> tuple[float, int]:
    """The log of a Poisson rate at which wrong votes total about k, and how far they may stray.

    Chernoff's bound on a win of j is Z^k, where Z is the sum of the shares once j is levelled with
    those that it must overtake, at their geometric mean. The rate is k / Z for the worst j. So
    rounding errors stay small beside the result, however rare a wrong vote is.
    """
    log_z, log_tail = np.empty(len(logs)), logs.copy()
    for j in range(len(logs) - 2, -1, -1):
        log_tail[j] = np.logaddexp(logs[j], log_tail[j + 1])
    for j, log_p in enumerate(logs):
        pooled, level = 0, log_p
        while pooled < j and logs[pooled] > level:
            level += (logs[pooled] - level) / (pooled + 2)
            pooled += 1
        others = math.exp(log_tail[pooled] - level) - math.exp(log_p - level)
        log_z[j] = level + math.log(pooled + 1 + others)
    worst = np.argmax(log_regret + k * log_z)
    log_means = math.log(k) + log_z - log_z[worst]
    least = log_regret[worst] + k * math.log(k) - math.lgamma(k + 1) - _NATS
    period = 2 * int(3 * math.sqrt(k) + 3)  # even, since an odd vote can err far less often
    for j in range(len(logs)):
        for side in (-1, 1):
            total = k + side * period
            while 0 < total <= k * len(logs):  # no count above k is summed
                if log_regret[j] + total * log_means[j] - math.lgamma(total + 1) < least:
                    break
                period, total = period + 2, total + 2 * side
    return math.log(k) - log_z[worst], period


@kernel
def _winning_counts(
    log_means: Floats, log_regret: Floats, log_factorial: Floats, log_below: Floats
) -> tuple[Ints, Floats]:
    """For each count c: how many classes can reach it, and the log size of the regret won with it.

    `log_below[c, i]` gets the log of the sum of mean^n / n! over n <= c, for those classes.
    """
    near, log_size = np.full(len(log_factorial), len(log_means)), np.full(len(log_below), -np.inf)
    classes, beyond, peak = len(log_means), 0.0, -np.inf
    for c in range(1, len(near)):
        log_all, log_wrong, log_level = beyond, -np.inf, 0.0
        for i in range(classes):
            log_mass = c * log_means[i] - log_factorial[c]
            log_below[c, i] = np.logaddexp(log_below[c - 1, i], log_mass)
            log_all, log_level = log_all + log_below[c, i], log_mass - log_below[c, i]
            log_wrong = max(log_wrong, log_regret[i] + log_level)
        near[c], log_size[c] = classes, log_all + log_wrong
        peak = max(peak, log_size[c])
        if log_size[c] < peak - _NATS:
            return near[:c], log_size[:c]
        for i in range(classes - 1, 0, -1):
            log_level = c * log_means[i] - log_factorial[c] - log_below[c, i]
            if log_level > min(0.0, log_wrong - log_regret[i]) - _NATS:
                break
            classes, beyond = i, beyond + log_below[c, i]
    return near, log_size


@kernel
def _fourier_sum(
    log_means: Floats,
    log_regret: Floats,
    log_factorial: Floats,
    log_below: Floats,
    near: Ints,
    log_size: Floats,
    period: int,
    gauss: Floats,
) -> float:
    """The winner's regret, summed over the counts that total k, in units of the largest size.

    At the winning count c, `behind[i]` is the transform of class i's count less c, where that is
    negative, and `level[i]` is the chance that it is 0. A win shared with t others is worth
    1 / (t + 1), the integral of u^t, so Gauss's rule in u takes the place of a sum over ties.
    Real and imaginary parts lie in separate rows, so that the frequencies go in vector steps.
    """
    k, log_unit = len(log_factorial) - 1, log_size.max()
    first = 1
    while log_size[first] < log_unit - _NATS:
        first += 1
    # A class that cannot reach the lead only adds to the total, and damps the high frequencies.
    classes, aside = near[first], np.exp(log_means[near[first] :]).sum()
    angles = np.pi / period * np.arange(1, period, 2)
    width = (aside * (1 - np.cos(angles)) < _NATS).sum()
    turn = np.exp(1j * angles[:width])
    rest = np.exp(aside * (turn - 1) + 1j * ((first - 1) * classes - k) * angles[:width])
    step = turn**classes
    back, behind = np.stack((turn.real, -turn.imag)), np.zeros((classes, 2, width))
    level, wrong, sums, found = np.ones(classes), np.empty(classes), np.empty((4, width)), 0.0
    for c in range(1, len(near)):
        while classes > near[c]:  # it has fallen behind for good
            classes -= 1
            for w in range(width):
                rest[w] *= complex(behind[classes, 0, w] + level[classes], behind[classes, 1, w])
                step[w] /= turn[w]
        for i in range(classes):
            if log_below[c, i] > log_below[first, i] - _NATS:
                kept = math.exp(log_below[c - 1, i] - log_below[c, i])
                _step_back(behind[i], level[i], kept, back)
                level[i] = math.exp(c * log_means[i] - log_factorial[c] - log_below[c, i])
        if c < first:
            continue
        top, ties = -np.inf, 0.0
        for i in range(classes):
            wrong[i] = log_regret[i] + c * log_means[i] - log_below[c, i]
            top, ties = max(top, wrong[i]), ties + level[i]
        for i in range(classes):
            wrong[i] = math.exp(wrong[i] - top + log_size[c] - log_unit)
        for w in range(width):
            rest[w] *= step[w]
        points = min((min(classes, k // c) + 1) // 2, 4 + int(ties))
        for point in range(points):
            u, weight = gauss[points - 1, point, 0], gauss[points - 1, point, 1]
            for w in range(width):
                sums[0, w], sums[1, w], sums[2, w], sums[3, w] = rest[w].real, rest[w].imag, 0, 0
            for i in range(classes):
                _join(behind[i], u * level[i], wrong[i], sums)
            for w in range(width):
                found += weight * sums[2, w]
    return 2 * found / period


@inlined
def _step_back(behind: Floats, level: float, kept: float, back: Floats) -> None:
    """The winning count rises by 1, so a count that was level with it is now behind."""
    for w in range(behind.shape[1]):
        z = complex(behind[0, w] + level, behind[1, w]) * complex(back[0, w], back[1, w])
        behind[0, w], behind[1, w] = kept * z.real, kept * z.imag


@inlined
def _join(behind: Floats, tied: float, wrong: float, sums: Floats) -> None:
    """One more class joins two transforms: that none has won, and the regret if one has."""
    for w in range(behind.shape[1]):
        own, none = complex(behind[0, w] + tied, behind[1, w]), complex(sums[0, w], sums[1, w])
        one = complex(sums[2, w], sums[3, w]) * own
        sums[2, w], sums[3, w] = one.real + wrong * none.real, one.imag + wrong * none.imag
        sums[0, w], sums[1, w] = (none * own).real, (none * own).imag


@cache
def _gauss_rules(classes: int) -> Floats:
    """Row n - 1 holds the n points of Gauss's rule on [0, 1], each with its weight."""
    rules = np.zeros(((classes + 1) // 2, (classes + 1) // 2, 2))
    for n, rule in enumerate(rules, 1):
        rule[:n] = np.transpose(special.roots_sh_legendre(n))
    return rules
