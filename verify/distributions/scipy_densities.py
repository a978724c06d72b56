"""SciPy's laws on the line, of both styles. Only their densities are used.

Their samplers and quantiles can be slow, and some are wrong once they have a location or a scale.
"""

import re
import warnings
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from verify.base import Floats, InputError, stream
from verify.distributions.densities import Affine, Density, Laplace, Logistic, Spherical, Uniform
from verify.distributions.foreign import CheckedDensity
from verify.distributions.univariate import Interpolated, LogDensity, Univariate, first_knots

# Ours are quicker, and SciPy's Laplace log density underflows.
_OURS = {
    type(stats.norm): Spherical(1),
    type(stats.laplace): Laplace(1),
    type(stats.logistic): Logistic(1),
    type(stats.uniform): Uniform(1),
}
# SciPy computes these point by point. Timing them instead would let the machine decide a result.
_SLOW = re.compile("irwin_?hall|ks_?one|ks_?two(?!bign)|levy_?stable|studentized_?range", re.I)


def is_on_the_line(law: Any) -> bool:
    classic = isinstance(getattr(law, "dist", law), stats.rv_continuous)
    return classic or all(hasattr(law, method) for method in ("icdf", "logpdf", "support"))


def on_the_line(law: Any, name: str) -> Density:
    law = law() if isinstance(law, stats.rv_continuous) else law
    if np.ndim(law.support()[0]):
        raise InputError(
            f"The law {name} has array parameters. For independent coordinates, give a list of "
            "laws with one number for each parameter."
        )
    support = float(law.support()[0]), float(law.support()[1])
    if not support[0] < support[1]:
        raise InputError(
            f"SciPy finds the parameters of {name} out of range. Check its shapes, and that its "
            "scale is above 0."
        )
    family = type(getattr(law, "dist", law))
    if family in _OURS:
        shift, scale = _location_and_scale(law)
        return Affine(_OURS[family], np.array([[scale]]), np.array([shift]))
    if name == "vonmises":
        raise InputError(
            "The law vonmises is periodic: it is a law on the circle, and its density repeats "
            "along the whole line. Use vonmises_line, which is one period of it."
        )
    # Far out, and only there, SciPy warns that its integrals and series lose their digits.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        centre, spread = _bulk(law)
        density: LogDensity = CheckedDensity(name, partial(_within, support, law.logpdf))
        if _SLOW.search(name):
            density = Interpolated(density, support, centre, spread)
        found = Univariate(name, density, first_knots(support, centre, spread))
    if _is_users(family) and _overrides(family, "_rvs", "_ppf"):
        _compare_samplers(law, found, name)
    return found


def _within(support: tuple[float, float], log_density: LogDensity, x: Floats) -> Floats:
    """Outside the support, some of SciPy's formulas warn."""
    nearest = x.clip(*support)
    return np.where(nearest == x, log_density(nearest), -np.inf)


def _bulk(law: Any) -> tuple[float, float]:
    """Roughly the centre and the spread."""
    family = type(getattr(law, "dist", law))
    if _is_users(family) and not _overrides(family, "_ppf"):  # SciPy's search may never end
        return _location_and_scale(law)
    low = middle = high = 0.0
    with suppress(TypeError):  # a shape named p clashes with an argument of icdf
        low, middle, high = (law.icdf if hasattr(law, "icdf") else law.ppf)([0.25, 0.5, 0.75])
    return (float(middle), float(high - low)) if 0 < high - low < np.inf else (0.0, 1.0)


def _location_and_scale(frozen: Any) -> tuple[float, float]:
    _, location, scale = frozen.dist._parse_args(*frozen.args, **frozen.kwds)
    return float(location), float(scale)


def _is_users(family: type) -> bool:
    return issubclass(family, stats.rv_continuous) and not family.__module__.startswith("scipy.")


def _overrides(family: type, *methods: str) -> bool:
    return any(getattr(family, name) is not getattr(stats.rv_continuous, name) for name in methods)


def _compare_samplers(frozen: Any, law: Density, name: str) -> None:
    """If its author's sampler says otherwise, the density may be the one with the mistake."""
    rng = stream(0, "agreement")
    theirs, ours = frozen.rvs(size=20_000, random_state=rng), law.sample(20_000, rng)[:, 0]
    if stats.ks_2samp(theirs, ours).pvalue < 1e-7:
        raise InputError(
            f"The sampler of {name} disagrees with its density. Mend _pdf, or else mend or remove "
            "_rvs and _ppf: the density alone is enough."
        )
