"""What a rule sees. Every rule of a run gets the same `Sample`, and so shares its searches."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.base import Floats, Ints, Mapper, Rng, in_turn, stream
from verify.neighbours import votes
from verify.neighbours.search import Index, require_work

_MOST_KEPT = 2**22  # neighbours; more are searched for again by each rule that wants them
_MOST_COINS = 2**16  # rows


@dataclass(frozen=True, eq=False)
class Sample:
    """What a rule learns from. `nearest(k)` and `left_out(k)` give neighbours, from one search.

    Attributes:
        x: The n points.
        labels: Several independent labellings of them, one to a column.
        classes: How many classes there are.
        queries: The points to classify.

    >>> import numpy as np
    >>> from verify import rules
    >>> x, labels = np.array([[0.0], [1.0]]), np.array([[0], [1]], np.uint8)
    >>> rules.Sample(x, labels, 2, queries=np.array([[0.9]]), seed=0).nearest(1).tolist()
    [[1]]
    """

    x: Floats
    labels: NDArray[np.uint8]
    classes: int
    queries: Floats
    seed: int
    mapper: Mapper = field(default=in_turn, repr=False)  # for work on the blocks of `left_out`
    _kept: dict[Hashable, tuple[int, Any]] = field(default_factory=dict, repr=False)

    @property
    def n(self) -> int:
        return len(self.x)

    def rng(self, purpose: str) -> Rng:
        """A generator that is the same for every rule that names this purpose."""
        return stream(self.seed, purpose)

    def shared[T](self, key: Hashable, k: int, compute: Callable[[], T]) -> T:
        """`compute()`, or what it gave before under this key for k neighbours or more."""
        if key not in self._kept or self._kept[key][0] < k:
            self._kept[key] = k, compute()
        found: T = self._kept[key][1]
        return found

    def index(self, distance: str = "euclidean") -> Index:
        return self.shared(distance, 0, lambda: Index(self.x, distance, self.rng("ties")))

    def nearest(self, k: int, distance: str = "euclidean") -> Ints:
        """The rows of each query's k nearest points, nearest first."""
        index = self.index(distance)
        return self.shared(("near", distance), k, lambda: index.neighbours(k, self.queries))[:, :k]

    def left_out(self, k: int, distance: str = "euclidean") -> Iterable[tuple[Ints, Ints]]:
        """Blocks of rows of the sample, each with the k nearest among the other rows."""
        require_work(self.n, k)
        blocks = self.index(distance).blocks(k)
        if self.n * k > _MOST_KEPT:
            return blocks
        kept = self.shared(("left out", distance), k, lambda: list(blocks))
        return [(rows, near[:, :k]) for rows, near in kept]

    def coins(self, rows: Ints) -> NDArray[np.uint16]:
        """For the tied votes on these rows, in each labelling. A small sample keeps its coins."""
        if self.n <= _MOST_COINS:
            return self._coins[rows]
        shape = len(rows), self.labels.shape[1]
        return votes.draw_coins(self.rng(f"coins from {rows[0]}"), shape)

    def vote(self, weights: Floats, voters: Ints, distance: str = "euclidean") -> NDArray[np.uint8]:
        """The winner at each query, when the nearest voters[b] have weights in labelling b."""
        shape = len(self.queries), self.labels.shape[1]
        coins = self.shared("query coins", 0, lambda: votes.draw_coins(self.rng("votes"), shape))
        near = np.ascontiguousarray(self.nearest(int(voters.max()), distance))
        return votes.weighted_winners(near, self.labels, self.classes, weights, voters, coins)

    @cached_property
    def _coins(self) -> NDArray[np.uint16]:
        return votes.draw_coins(self.rng("coins"), self.labels.shape)
