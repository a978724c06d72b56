"""What was measured, as one tidy table: law, rule, n, point set, quantity and value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats
from verify.statistics.estimate import Estimate

COLUMNS = ("law", "rule", "n", "point_set", "quantity", "value")


@dataclass(frozen=True, eq=False)
class Cell:
    """One rule on one law at one n. Each quantity's first axis runs over the point sets."""

    law: str
    rule: str
    n: int
    source: str  # cells with the same source met the same point sets
    quantities: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    not_fitted: str = ""  # why the rule refused a sample; nothing is then kept

    def __getitem__(self, quantity: str) -> NDArray[Any]:
        return self.quantities[quantity]

    def __add__(self, later: Cell) -> Cell:
        """Pool with the point sets that follow."""
        if self.not_fitted or later.not_fitted:
            return self if self.not_fitted else later
        pooled = {key: np.concatenate([own, later[key]]) for key, own in self.quantities.items()}
        return Cell(self.law, self.rule, self.n, self.source, pooled)

    @property
    def point_sets(self) -> int:
        return len(next(iter(self.quantities.values()), ()))

    def mean(self, values: Floats, bias: float = 0.0, if_equal: float = 0.0) -> Estimate:
        """Of values for each point set. If they all agree, `if_equal` bounds what they missed."""
        by_set = values.reshape(len(values), -1).mean(axis=1)
        equal = np.ptp(by_set) <= 1e-14 * abs(by_set[0])
        return Estimate.mean_of(by_set, "direct", bias + if_equal * bool(equal), self.source)

    def rows(self, *quantities: str) -> Iterator[tuple[Any, ...]]:
        """Under COLUMNS. A quantity that each labelling has gets a row for each."""
        for quantity in quantities:
            for number, own in enumerate(self[quantity].reshape(self.point_sets, -1).tolist()):
                yield from ((self.law, self.rule, self.n, number, quantity, v) for v in own)
