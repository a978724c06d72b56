"""Laws that differ in a parameter, which then gets a column of its own in every table."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from verify.distributions.distribution import UNNAMED, Distribution, require_distribution


def sweep(make: Callable[..., Distribution], **values: Iterable[Any]) -> list[Distribution]:
    """A family of laws that differ in some parameters, each of which gets a column in tables.

    Args:
        make: A function from the parameters to a `Distribution`.
        values: A list of values for each parameter.

    Returns:
        A law for each combination of the values.

    >>> from verify import catalogue, sweep
    >>> len(sweep(catalogue["triangle"].with_label_noise, rate=[0, 0.1, 0.2]))
    3
    """
    laws = []
    for combination in itertools.product(*values.values()):
        choice = dict(zip(values, combination, strict=True))
        law = with_parameters(require_distribution(make(**choice)), choice)
        words = [law.name] * (law.name != UNNAMED) + [f"{k}={v}" for k, v in law.parameters]
        laws.append(replace(law, name=" ".join(words)))
    return laws


def with_parameters(law: Distribution, parameters: dict[str, Any]) -> Distribution:
    def cell(value: Any) -> Any:
        if isinstance(value, Integral):
            return int(value)
        return float(f"{float(value):.12g}") if isinstance(value, Real) else str(value)

    return replace(law, parameters=tuple((key, cell(value)) for key, value in parameters.items()))
