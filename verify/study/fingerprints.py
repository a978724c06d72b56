"""Digests that change whenever a stored result could."""

import hashlib
import json
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from verify.base import stream
from verify.distributions.distribution import Distribution

PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARIES = ("knn-verify", "numpy", "scipy", "numba", "statsmodels", "hypothesis")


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
    """Of a fixed sample with its density and posterior, without the bits that vary by CPU."""
    x = dist.marginal.sample(2000, stream(0, "fingerprint"))
    values = np.column_stack([x, np.exp(dist.log_posterior(x)).round(9), dist.log_density(x)])
    mantissas, exponents = np.frexp(values)
    return digest(mantissas.astype(np.float32).tobytes() + exponents.tobytes())
