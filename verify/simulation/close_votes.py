"""Neighbours' labels, drawn so that close votes are common, with the weights that undo that.

Half of the members keep the true posteriors. Each of the others picks a length m and a challenger,
and its first m labels make the challenger as likely as the leading class. A weight is that of the
mixture over every m and challenger, so it is at most 2.
"""

import math

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Ints, Rng
from verify.compiled import inlined, kernel
from verify.distributions.labels import uniform_bits

TILTED = 0.5
_MOST_CHALLENGERS = 5


def draw_labels(
    own: Floats, neighbours: Floats, lengths: Floats, members: int, rng: Rng
) -> tuple[NDArray[np.uint8], Floats]:
    """Labels of shape (k, sites * members), and the log weight of each column.

    `own` is the posterior at each site. `neighbours` is (sites, k, classes), or has 1 for k where
    they all have one posterior. `lengths` is (sites, k): the chance of each m.
    """
    k = lengths.shape[1]
    ranked = np.argsort(-own, axis=1, kind="stable")[:, : 1 + _MOST_CHALLENGERS]
    p = np.take_along_axis(own, ranked, axis=1)
    shrink = np.where(p[:, 1:] > 0, np.sqrt(p[:, 1:] / p[:, :1]).clip(1e-12), 1.0)
    count = len(own) * members
    uniform = rng.random((len(own), members))
    edges = 1 - TILTED + TILTED * (lengths.cumsum(axis=1) - lengths)
    length = np.concatenate([np.searchsorted(*site) for site in zip(edges, uniform, strict=True)])
    # A challenger gets its share by Chernoff's bound on its winning a vote of k / 4.
    logs = k / 4 * np.log1p(-((np.sqrt(p[:, :1]) - np.sqrt(p[:, 1:])) ** 2).clip(max=1 - 1e-16))
    shares = np.exp(logs - logs[:, :1]) + 0.02
    shares /= shares.sum(axis=1, keepdims=True)
    edges = shares.cumsum(axis=1)[:, None, :-1]
    challenger = (rng.random((len(own), members, 1)) > edges).sum(axis=2).ravel()
    labels, log_ratio = np.empty((k, count), np.uint8), np.empty(count)
    bits = uniform_bits(rng, k, count)
    _draw(
        neighbours,
        ranked.copy(),
        shrink,
        shares,
        lengths,
        length,
        challenger,
        bits,
        labels,
        log_ratio,
    )
    return labels, -np.logaddexp(math.log1p(-TILTED), math.log(TILTED) + log_ratio)


@kernel
def _draw(
    posteriors: Floats,
    ranked: Ints,
    shrink: Floats,
    shares: Floats,
    chances: Floats,
    length: Ints,
    challenger: Ints,
    bits: NDArray[np.uint32],
    labels: NDArray[np.uint8],
    log_ratio: Floats,
) -> None:
    """`log_ratio` gets the log of the likelihood ratio's mean over lengths and challengers."""
    (k, count), (sites, tilts), classes = labels.shape, shrink.shape, posteriors.shape[2]
    members, halvings = count // sites, math.ceil(math.log2(classes))
    ratios, edges = np.empty((tilts, 3)), np.full((tilts + 1, 2**halvings), 2**32)
    products, total, log_unit = np.empty((tilts, members)), np.empty(members), np.empty(members)
    for site in range(sites):
        total[:], log_unit[:] = 0.0, 0.0
        for t in range(tilts):
            products[t] = shares[site, t]
        own = slice(site * members, (site + 1) * members)
        lengths, challengers, leader = length[own], challenger[own], ranked[site, 0]
        for j in range(k):
            if j < posteriors.shape[1]:
                _tilt(posteriors[site, j], ranked[site], shrink[site], ratios, edges)
            drawn, numbers = labels[j, own], bits[j, own]
            drawn[:] = 0
            for halving in range(halvings):  # a binary search among the edges
                half = 1 << (halvings - 1 - halving)
                for b in range(members):
                    row = np.uintp(challengers[b] if j < lengths[b] else tilts)
                    drawn[b] += half * (numbers[b] >= edges[row, np.uintp(drawn[b] + half - 1)])
            for t in range(tilts):
                down, up, same = ratios[t, 0], ratios[t, 1], ratios[t, 2]
                lifted, chance = ranked[site, t + 1], chances[site, j]
                for b in range(members):
                    products[t, b] *= (
                        down if drawn[b] == leader else up if drawn[b] == lifted else same
                    )
                    total[b] += chance * products[t, b]
            if j % 8 == 7:  # before a product can overflow, or crawl through the subnormals
                for t in range(tilts):
                    for b in range(members):
                        products[t, b] *= (products[t, b] > 1e-100) * (
                            1e-100 if total[b] > 1e100 else 1.0
                        )
                for b in range(members):
                    log_unit[b] += math.log(1e100) * (total[b] > 1e100)
                    total[b] *= 1e-100 if total[b] > 1e100 else 1.0
        log_ratio[own] = np.log(total) + log_unit


@inlined
def _tilt(p: Floats, ranked: Ints, shrink: Floats, ratios: Floats, edges: Ints) -> None:
    """Each tilt's cumulative shares, and its likelihood ratios for leader, challenger and the rest.

    The last row of shares is p's own.
    """
    for t in range(len(edges)):
        s, lifted = (shrink[t], ranked[t + 1]) if t < len(shrink) else (1.0, ranked[1])
        total, below = 0.0, 0.0
        for c in range(len(p)):
            total += p[c] * (s if c == ranked[0] else 1 / s if c == lifted else 1.0)
        down, up, same = s / total, 1 / s / total, 1 / total
        for c in range(len(p) - 1):
            below += p[c] * (down if c == ranked[0] else up if c == lifted else same)
            edges[t, c] = np.int64(below * 2.0**32 + 0.5)
        if t < len(shrink):
            ratios[t, 0], ratios[t, 1], ratios[t, 2] = down, up, same
