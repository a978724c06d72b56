"""The excess risk on whole samples, measured against its limit at the same test points."""

import numpy as np

from verify.base import Ints
from verify.exact.limits import Limits
from verify.simulation.blind_spots import rare_sample_risk
from verify.simulation.measurements import Cell
from verify.statistics.estimate import Estimate, undrawn_chance


def excess_at(cell: Cell, ks: Ints, limits: Limits) -> Estimate:
    """The excess risk when each labelling uses its own k from `ks`.

    Swapping the limit at the test points for the exact g(k) cancels most of their noise.
    """
    excess, test_points = cell["excess"], cell["test_points"].sum()
    floors = [limits.floors[k + 1] for k in range(cell["limit"].shape[1])]
    shift, error = np.zeros(excess[:, 0].shape), np.zeros(excess.shape[2])
    shift[:, : len(floors)] = np.array([g.value for g in floors]) - cell["limit"]
    error[: len(floors)] = [g.error for g in floors]
    paired = np.take_along_axis(excess + shift[:, None], ks[..., None] - 1, axis=2)
    bias = float(error[ks - 1].mean())
    if np.median(np.take_along_axis(excess, ks[..., None] - 1, axis=2)) == 0:
        # Wrong votes are so rare that the labellings may have missed them. One costs about this:
        bias += float(max(len(ks) / test_points, ks.mean() / cell.n)) * undrawn_chance(ks.size)
    bias += rare_sample_risk(cell.n, int(ks.max()), limits.bayes_risk.value, len(ks))
    return cell.mean(paired, bias)


def fixed_excess(cell: Cell, k: int, limits: Limits) -> Estimate:
    """R_n(k) - R*, with the labels averaged out where the vote could be enumerated."""
    if k > cell["limit"].shape[1]:
        return excess_at(cell, np.full(cell["k"].shape, k), limits)
    missed = rare_sample_risk(cell.n, k, limits.bayes_risk.value, cell.point_sets)
    return limits.floors[k] + cell.mean((cell["expected"] - cell["limit"])[:, k - 1], missed)
