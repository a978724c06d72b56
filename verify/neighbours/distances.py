"""Distances from one point or box to LANES others. Euclidean ones stay squared."""

from typing import Any

from numpy.typing import NDArray

from verify.compiled import inlined
from verify.neighbours.lanes import LANES, greater, keep_rolled, lanes, lesser, load

AnyFloats = NDArray[Any]  # float32 or float64

EVERYWHERE = 1e308  # short of the padding's infinite distance


@inlined
def to_points(leaves: AnyFloats, leaf: int, point: AnyFloats, p: float) -> Any:
    d, total = len(point), lanes(0, leaves.dtype.type)
    for axis in range(d):
        keep_rolled()
        total = _add_axis(total, load(leaves, (leaf * d + axis) * LANES) - point[axis], p)
    return total


@inlined
def to_boxes(
    lows: AnyFloats, highs: AnyFloats, node: int, low: AnyFloats, high: AnyFloats, p: float
) -> Any:
    """From the box with these corners. A point is a box too."""
    d, total = len(low), lanes(0, lows.dtype.type)
    for axis in range(d):
        keep_rolled()
        at = (node * d + axis) * LANES
        near = lesser(load(highs, at), high[axis])
        total = _add_axis(total, greater(greater(load(lows, at), low[axis]), near) - near, p)
    return total


@inlined
def _add_axis(total: Any, step: Any, p: float) -> Any:
    if p == 2:
        return total + step * step
    step = greater(step, step * -1.0)
    return total + step if p == 1 else greater(total, step)
