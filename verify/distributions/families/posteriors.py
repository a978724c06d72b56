"""Lipschitz posteriors, and the twists that make them awkward."""

import math

import numpy as np

from verify.base import Floats, Rng, log_of
from verify.distributions.families.parts import (
    Posterior,
    diameter,
    direction,
    scatter,
    shares,
    softmax,
)


def linear(dim: int, classes: int, signal: float, rng: Rng) -> Posterior:
    """Multinomial logistic regression."""
    slopes, offsets = scatter(classes, dim, signal, rng), np.log(shares(classes, rng))[:, None]
    return softmax(lambda x: np.dot(slopes, x.T) + offsets, diameter(slopes))


def bump(dim: int, classes: int, signal: float, rng: Rng) -> Posterior:
    """Class 0 is the background, and each other class has a Gaussian bump in its score."""
    centres = rng.normal(0, 0.7, (classes - 1, dim))
    widths = rng.uniform(0.5, 1.2, classes - 1) * math.sqrt(dim)  # |X| grows like sqrt(d)

    def scores(x: Floats) -> Floats:
        rows = np.zeros((classes, len(x)))
        for row, centre, width in zip(rows[1:], centres, widths, strict=True):
            z = x - centre
            row[:] = signal * (2 * np.exp(np.einsum("ij,ij->i", z, z) / (-2 * width**2)) - 1)
        return rows

    return softmax(scores, np.sort(2 * signal / (widths * math.sqrt(math.e)))[-2:].sum())


def sinusoid(dim: int, classes: int, signal: float, rng: Rng) -> Posterior:
    """Each class but the first has a plane wave for its score."""
    frequencies = rng.uniform(0.5, 3, classes - 1)
    waves = np.array([np.zeros(dim), *(f * direction(dim, rng) for f in frequencies)])
    phases = np.append(0, rng.uniform(0, 2 * np.pi, classes - 1))[:, None]
    steepest = signal * np.sort(frequencies)[-2:].sum()
    return softmax(lambda x: signal * np.sin(np.dot(waves, x.T) + phases), steepest)


def network(dim: int, classes: int, signal: float, rng: Rng) -> Posterior:
    """One hidden layer of two to six tanh units."""
    units = int(rng.integers(2, 7))
    inner = rng.normal(0, 1.5 / math.sqrt(dim), (units, dim))
    biases, outer = rng.standard_normal((units, 1)), scatter(classes, units, signal, rng)
    steepest = diameter(outer) * float(np.linalg.norm(inner, 2))
    return softmax(lambda x: outer @ np.tanh(np.dot(inner, x.T) + biases), steepest)


def constant(dim: int, classes: int, signal: float, rng: Rng) -> Posterior:
    """The same unequal probabilities everywhere."""
    scores = scatter(classes, 1, signal / 2, rng)
    return softmax(lambda x: np.repeat(scores, len(x), axis=1), 0)


SHAPES = {shape.__name__: shape for shape in (linear, bump, sinusoid, network, constant)}
TWISTS = ("rare", "lopsided", "touching", "tied")


def rarity(rng: Rng) -> float:
    """The share of a rare class, from 0.001 to 0.05."""
    return math.exp(rng.uniform(math.log(0.001), math.log(0.05)))


def twisted(base: Posterior, twist: str, dim: int, classes: int, rng: Rng) -> Posterior:
    """`base` with one of TWISTS."""
    certain = np.eye(classes)
    if twist == "rare":  # the last class loses nearly all its points to the first
        kept = rarity(rng)
        moves = np.vstack([certain[:-1], kept * certain[-1] + (1 - kept) * certain[0]])
        return _relabelled(base, moves)
    if twist == "lopsided":  # P_0 stays above 1/2
        least = rng.uniform(0.55, 0.8)
        return _relabelled(base, least * certain[0] + (1 - least) * certain)
    across = direction(dim, rng)
    if twist == "touching":  # P_0 is 1 on one side and 0 on the other
        return _faded(base, across, certain[0], certain[1], rng)
    tied = int(rng.integers(2, classes + 1))
    return _faded(base, across, certain[:tied].mean(axis=0), None, rng)


def _relabelled(base: Posterior, moves: Floats) -> Posterior:
    """Class i becomes class j with probability moves[i, j], which steepens no posterior."""
    return Posterior(lambda x: log_of(np.exp(base.logs(x)) @ moves), base.lipschitz)


def _faded(
    base: Posterior, across: Floats, ahead: Floats, behind: Floats | None, rng: Rng
) -> Posterior:
    """`base` on a slab, fading linearly into constant probabilities ahead of it and behind it."""
    start, width = rng.uniform(0.1, 0.5), rng.uniform(0.4, 1)
    ends = ahead[:, None], (ahead if behind is None else behind)[:, None]

    def logs(x: Floats) -> Floats:
        t = np.dot(x, across)
        weight = np.clip(((t if behind is None else abs(t)) - start) / width, 0, 1)
        return log_of((1 - weight) * np.exp(base.logs(x).T) + weight * np.where(t > 0, *ends)).T

    return Posterior(logs, base.lipschitz + 1 / width)
