"""Someone else's sampler and density, whose every answer is checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.base import Floats, InputError, Rng
from verify.distributions.densities import LOG_POLE, Density
from verify.distributions.user_code import blame, defined_at


@dataclass(frozen=True)
class CheckedDensity:
    """A log density that is never NaN, and is finite at a pole."""

    name: str
    function: Callable[[Floats], Any]

    def __call__(self, x: Floats) -> Floats:
        with blame(f"The log density of {self.name}"), np.errstate(all="ignore"):
            logs = np.asarray(self.function(x.copy()), dtype=float)  # it may write to x
        if logs.size != len(x):
            raise InputError(
                f"The log density of {self.name} gave shape {logs.shape} for x of shape {x.shape}. "
                f"Return one value for each row of x.{defined_at(self.function)}"
            )
        # A formula such as log(x) gives NaN outside its support.
        return np.where(np.isnan(logs), -np.inf, np.where(logs == np.inf, LOG_POLE, logs)).ravel()


class Foreign(Density):
    """A law given by two functions. `validate` tests that they agree."""

    def __init__(
        self, name: str, sample: Callable[[int, Rng], Any], log_density: Callable[[Floats], Any]
    ) -> None:
        self.name, self.where = name, defined_at(sample)
        self._sample, self._log_density = sample, CheckedDensity(name, log_density)
        with blame(f"The sampler of {name}"):
            self.dim = np.size(sample(11, np.random.default_rng(0))) // 11
        self.log_density(self.sample(self.dim + 2, np.random.default_rng(0)))

    def sample(self, n: int, rng: Rng) -> Floats:
        with blame(f"The sampler of {self.name}"):
            x = np.asarray(self._sample(n, rng), dtype=float)
        # SciPy drops axes of length one.
        if not x.size or np.squeeze(x).shape != tuple(s for s in (n, self.dim) if s != 1):
            raise InputError(
                f"The sampler of {self.name} gave shape {x.shape} when asked for {n} points. "
                f"Return shape (n, d), with one row for each point.{self.where}"
            )
        if not np.isfinite(x).all():
            raise InputError(
                f"The sampler of {self.name} gave {x[~np.isfinite(x)][0]}. "
                f"Check its parameters: every point must be finite.{self.where}"
            )
        return x.reshape(n, self.dim)

    def log_density(self, x: Floats) -> Floats:
        return self._log_density(x)
