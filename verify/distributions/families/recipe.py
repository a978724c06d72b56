"""The few choices that fix a generated law, and the line of code that states them."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Real

from verify.base import InputError, Rng, one_of, stream, whole_number
from verify.distributions.distribution import Distribution
from verify.distributions.families.parts import COORDINATES, MARGINALS

DIMENSIONS = (1, 8)
CLASSES = (2, 6)


@dataclass(frozen=True)
class Recipe:
    """The arguments of `valid_law` and `violating_law`."""

    family: str
    dim: int = 1
    n_classes: int = 2
    marginal: str = "normal"
    df: float = 5  # of a t marginal or Student classes
    signal: float = 2  # how far apart the classes lie, or how much the log odds vary
    twist: str | None = None
    coordinates: str = "plain"
    variant: int = 0  # seeds the centres, directions, priors and scales

    def __post_init__(self) -> None:
        for name, limits in (("dim", DIMENSIONS), ("n_classes", CLASSES), ("variant", (0, None))):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), *limits))
        one_of("marginal", self.marginal, MARGINALS)
        one_of("coordinates", self.coordinates, COORDINATES)
        for name, low, high in (("df", 1, 100), ("signal", 0.01, 20)):
            value = getattr(self, name)
            number = float(value) if isinstance(value, Real) else math.nan
            if not low <= number <= high:
                raise InputError(f"{name} is {value!r}. Use a number from {low} to {high}.")
            object.__setattr__(self, name, int(number) if number.is_integer() else number)

    def rng(self, part: str) -> Rng:
        """A stream for each part, so that simplifying one choice leaves the others as they were."""
        return stream(self.variant, self.family, part)

    def label(self, law: Distribution, builder: str) -> Distribution:
        """`law` with a name, and with the call of `builder` that rebuilds it."""
        chosen = {
            field.name: getattr(self, field.name)
            for field in fields(self)[1:]
            if getattr(self, field.name) != field.default
        }
        arguments = [repr(self.family), *(f"{name}={value!r}" for name, value in chosen.items())]
        words = [chosen[name] for name in ("marginal", "twist", "coordinates") if name in chosen]
        name = "-".join([self.family, *words, f"d{self.dim}m{self.n_classes}", str(self.variant)])
        return replace(law, name=name, recipe=f"{builder}({', '.join(arguments)})")
