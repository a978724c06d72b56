"""Digests that change whenever a stored result could."""

import hashlib
import json
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from verify.base import Floats, InputError, Rng, stream
from verify.distributions.distribution import Distribution

PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARIES = ("knn-verify", "numpy", "scipy", "numba", "statsmodels", "hypothesis")
_REACHES = (2, 5, 30, 1e3, 1e9)
_NO_MASS = 700  # this far below the usual log density, no float holds a point's weight


def digest(value: Any) -> str:
    """Of bytes, or of anything that JSON holds."""
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:32]


def versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {name: version(name) for name in _LIBRARIES} | {"python": python}


@cache
def harness() -> str:
    """Of the versions, and of all the package's source but that which only shows results."""
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    sources = {
        name: path.read_text(encoding="utf-8")
        for name, path in files.items()
        if not name.startswith("report/")
    }
    return digest([versions(), sources])


def behaviour(dist: Distribution) -> str:
    """Of fixed points with their density and posterior, without the bits that vary by CPU."""
    rng = stream(0, "fingerprint")
    x = dist.marginal.sample(2000, rng)
    values = [x, dist.posterior(x).round(9), log_f := dist.log_density(x)]
    parts = [part for _, part in dist.marginal.strata()]
    drawn = [part.sample(1000 // len(parts), rng) for part in parts]
    for reach in _REACHES:
        tails = np.vstack([_outward(points, reach, rng) for points in drawn])
        with suppress(InputError):  # a user's function may refuse points so far out
            log_tail, posterior = dist.joint(tails)
            inside = log_tail > np.median(log_f) - _NO_MASS
            values += [log_tail[inside], posterior[inside].round(9)]
    mantissas, exponents = np.frexp(np.concatenate(values, axis=None))
    return digest(mantissas.astype(np.float32).tobytes() + exponents.tobytes())


def _outward(x: Floats, reach: float, rng: Rng) -> Floats:
    """Each point goes up to `reach` times as far from the centre."""
    centre = np.median(x, axis=0)
    moved: Floats = centre + (x - centre) * reach ** rng.random((len(x), 1))
    return moved
