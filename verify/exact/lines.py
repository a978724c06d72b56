"""Nodes for an integrand that lives in a thin strip along the Bayes boundary.

A line is laid through each ordinary node, and cut into cells. Cells near a tie between classes are
halved again and again, and every cell then gets one node. So the cost grows only with the log of
the strip's thinness, whatever the boundary's shape.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from verify.base import Floats, Ints, Rng, log_of
from verify.exact.nodes import Nodes, Quadrature, middle_and_spread, settled

_CELLS, _STEP = 32, 0.25  # on one line; a step is in units of the spread of X
_MOST_DIRECTIONS = 4
_HIDDEN = 0.002  # the mass that cells may step over, as a share of that in cells which cross
_DEEPEST, _AT_AN_EDGE = 44, 6  # halvings
_MOST_CELLS = 200  # halved at once, for each line


class Cells(NamedTuple):
    nodes: Nodes
    replicate: Ints
    depth: Ints  # halvings
    crossing: Floats  # the change of the posterior over a cell in which the best class changes


@dataclass(frozen=True)
class Lines:
    """Lines run in the few directions in which the posterior changes most."""

    quadrature: Quadrature
    steps: Floats  # one cell along each direction
    shares: Floats  # of the lines
    scale: float = 1.0  # by how much the steps were shortened, to meet a narrow class

    @classmethod
    def through(cls, quadrature: Quadrature, rng: Rng) -> Lines:
        dist, pilot = quadrature.dist, quadrature.draw(512, rng)
        axes = _STEP * middle_and_spread(dist.marginal.sample(4096, rng))[1].T
        changes = _changes(quadrature, pilot.x, axes) * np.exp(pilot.log_weight / 2)[:, None]
        flat = changes.reshape(dist.dim, -1)
        sizes, vectors = np.linalg.eigh(flat @ flat.T)
        sizes = np.sqrt(sizes[::-1][:_MOST_DIRECTIONS].clip(1e-300))
        shares = np.maximum(sizes / sizes.sum(), 0.1)
        lines = cls(quadrature, vectors.T[::-1][:_MOST_DIRECTIONS] @ axes, shares)
        nodes = quadrature.draw(4096, rng)
        while lines.scale > 1e-9 and lines._steps_over_a_class(nodes, rng):
            lines = replace(lines, steps=lines.steps / 2, scale=lines.scale / 2)
        if lines.scale < 1:  # a cell that just meets a narrow class is still much wider than it
            lines = replace(lines, steps=lines.steps / 4, scale=lines.scale / 4)
        return lines

    def _steps_over_a_class(self, nodes: Nodes, rng: Rng) -> bool:
        """Whether a class often lies within a cell and at neither end, so that none is halved."""
        joint, own = self.quadrature.dist.joint, np.exp(nodes.log_posterior)
        best, starts = own.argmax(axis=1), -rng.random((len(own), 1))
        ends = np.array(
            [[joint(nodes.x + (starts + j) * s)[1] for s in self.steps] for j in (0, 1)]
        )
        (low, high), inside = ends.argmax(axis=3), ends.any(axis=3).all(axis=0)
        mass = np.exp(nodes.log_weight) * (margin(own) > 1e-9) * inside * self._squareness(nodes.x)
        return bool(mass[(low == high) & (low != best)].sum() > _HIDDEN * mass[low != high].sum())

    def _squareness(self, x: Floats) -> Floats:
        """Each point is shared out among the directions, most to one that crosses it squarely."""
        if len(self.steps) == 1:
            return np.ones((1, len(x)))
        squares = (_changes(self.quadrature, x, self.steps) ** 2).sum(axis=2) + 1e-30
        return np.asarray(squares / squares.sum(axis=0))

    def draw(
        self, count: int, lines: int, tolerance: float, rng: Rng, least_crossing: float = 0
    ) -> Cells:
        """`count` independent replicates, each of about `lines` lines.

        Near a tie, cells are halved until the posterior changes by less than `tolerance` in each.
        Only those with at least the `least_crossing` are kept.
        """
        found: list[tuple[Any, ...]] = []
        for direction, share in enumerate(self.shares):
            anchors, own = self.quadrature.replicates(count, round(lines * share), rng)
            line, *more = self._along(direction, anchors, tolerance, least_crossing, rng)
            found.append((own[line], *more))
        columns: list[Any] = [np.concatenate(column) for column in zip(*found, strict=True)]
        own, x, log_weight, posterior, depth, crossing = columns
        return Cells(Nodes(x, log_weight, settled(log_of(posterior))), own, depth, crossing)

    def _along(
        self, direction: int, anchors: Nodes, tolerance: float, least_crossing: float, rng: Rng
    ) -> tuple[Ints, Floats, Floats, Floats, Ints, Floats]:
        dist, step = self.quadrature.dist, self.steps[direction]
        found: Any = self._cells(anchors.x, step, tolerance)
        line, start, depth, crossing = (column[found[3] >= least_crossing] for column in found)
        x = anchors.x[line] + (start + rng.random(len(line)) / 2.0**depth)[:, None] * step
        log_f, posterior = dist.joint(x)
        # A cell is reached from every anchor within half a line of it, in proportion to f.
        places, cells = np.arange(1 - _CELLS, _CELLS), np.arange(_CELLS) - _CELLS // 2
        reaches = abs(places[:, None] - cells - 0.5) < _CELLS / 2
        with np.errstate(all="ignore"):
            logs = dist.marginal.log_density(_lattice(anchors.x, places, step))
            logs = np.nan_to_num(logs, nan=-np.inf).reshape(-1, len(places))
            own = logs[:, _CELLS - 1, None]
            log_sources = own + np.log(np.exp(np.minimum(logs - own, 600)) @ reaches)
        log_weight = anchors.log_weight[line] + log_f
        log_weight -= log_sources[line, np.floor(start).astype(int) + _CELLS // 2]
        kept = log_weight > anchors.log_weight.min() - 25
        x, log_weight = x[kept], (log_weight - depth * np.log(2))[kept]
        log_weight += np.log(self._squareness(x)[direction])
        return line[kept], x, log_weight, posterior[kept], depth[kept], crossing[kept]

    def _cells(
        self, anchors: Floats, step: Floats, tolerance: float
    ) -> tuple[Ints, Floats, Ints, Floats]:
        """Each cell's line, its start in steps from the anchor, its depth and its crossing."""
        joint, places = self.quadrature.dist.joint, np.arange(_CELLS + 1.0) - _CELLS // 2
        p = joint(_lattice(anchors, places, step))[1].reshape(len(anchors), _CELLS + 1, -1)
        low, high = (ends.reshape(-1, p.shape[2]) for ends in (p[:, :-1], p[:, 1:]))
        line, start = np.repeat(np.arange(len(anchors)), _CELLS), np.tile(places[:-1], len(anchors))
        cells = []
        for depth in range(_DEEPEST + 1):
            change, at_an_edge = abs(high - low).sum(axis=1), low.any(axis=1) != high.any(axis=1)
            near_a_tie = np.minimum(margin(low), margin(high)) < change
            halve = np.where(at_an_edge, depth < _AT_AN_EDGE, near_a_tie & (change > tolerance))
            halve &= depth < _DEEPEST and halve.sum() < _MOST_CELLS * len(anchors)
            crossing = change * ((low.argmax(axis=1) != high.argmax(axis=1)) & ~at_an_edge)
            cells.append([a[~halve] for a in (line, start, np.full(len(line), depth), crossing)])
            if not halve.any():
                break
            line, start, low, high = line[halve], start[halve], low[halve], high[halve]
            middle = start + 0.5 ** (depth + 1)
            between = joint(anchors[line] + middle[:, None] * step)[1]
            line, start = np.tile(line, 2), np.append(start, middle)
            low, high = np.vstack([low, between]), np.vstack([between, high])
        line, start, depths, crossing = map(np.concatenate, zip(*cells, strict=True))
        return line, start, depths, crossing


def margin(posterior: Floats) -> Floats:
    """By how much the likeliest class leads the next."""
    if posterior.shape[1] > 2:
        posterior = np.partition(posterior, -2, axis=1)
    return abs(posterior[:, -1] - posterior[:, -2])


def _lattice(anchors: Floats, places: Floats | Ints, step: Floats) -> Floats:
    return (anchors[:, None] + places[:, None] * step).reshape(-1, len(step))


def _changes(quadrature: Quadrature, x: Floats, steps: Floats) -> Floats:
    """Of the posterior over each step, as (steps, points, classes). At an edge it is one-sided."""
    joint = quadrature.dist.joint
    ends = np.array([[joint(x + side * step)[1] for step in steps] for side in (0.5, -0.5)])
    if (outside := ~ends.any(axis=3, keepdims=True)).any():
        ends = np.where(outside, joint(x)[1], ends)
    changes: Floats = ends[0] - ends[1]
    return changes
