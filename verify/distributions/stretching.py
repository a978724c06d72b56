"""A law that reaches far into the tails of another, however light or heavy each of them is."""

import numpy as np

from verify.base import Floats, Rng
from verify.distributions.densities import Affine, Density, Independent, Mixture

_SCALES = 1.5 ** np.arange(100)
_POINTS, _COPIES = 128, 4


def stretched(density: Density, log_fall: float, rng: Rng) -> Density | None:
    """Wider copies of it, out to where log f has fallen so far. None if it has no tails."""
    if isinstance(density, Affine):
        base = stretched(density.base, log_fall, rng)
        return base and Affine(base, density.matrix, density.shift)
    if isinstance(density, Mixture):
        parts = [wide for part in density.parts if (wide := stretched(part, log_fall, rng))]
        return _evenly(parts) if parts else None
    middle, scales = _reach(density, log_fall, rng)
    copies = [Affine(density, s * np.eye(density.dim), (1 - s) * middle) for s in scales]
    found: list[Density] = [_evenly([*copies])] if copies else []
    # A light tail would hold back a heavy one beside it, so that is stretched alone too.
    blocks = density.parts if isinstance(density, Independent) else ()
    for i, block in enumerate(blocks):
        heavier = _reach(block, log_fall, rng)[1].max(initial=0) > 4 * scales.max(initial=0)
        if heavier and (wide := stretched(block, log_fall, rng)):
            found.append(Independent([*blocks[:i], wide, *blocks[i + 1 :]]))
    return _evenly(found) if found else None


def _reach(density: Density, log_fall: float, rng: Rng) -> tuple[Floats, Floats]:
    """The median, and a few scales about it, up to the last that keeps most points high enough."""
    x = density.sample(_POINTS, rng)
    middle = np.median(x, axis=0)
    moved = (middle + _SCALES[:, None, None] * (x - middle)).reshape(-1, density.dim)
    with np.errstate(all="ignore"):
        logs = np.sort(density.log_density(moved).reshape(-1, _POINTS))[:, _POINTS // 4]
    count = int(np.append(logs[1:] > logs[0] - log_fall, False).argmin())
    return middle, _SCALES[
        np.unique(np.linspace(1, count, _COPIES * (count > 0)).round().astype(int))
    ]


def _evenly(parts: list[Density]) -> Density:
    return Mixture(parts) if parts[1:] else parts[0]
