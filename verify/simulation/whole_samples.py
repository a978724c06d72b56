"""The direct tier: draw whole samples, and let every rule meet the same ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from verify.base import Floats, InputError, Ints, Mapper, Rng, in_turn, stream
from verify.distributions.distribution import Distribution
from verify.distributions.user_code import blame
from verify.exact.choice import Chooser
from verify.exact.nodes import Nodes, Quadrature
from verify.rules import Learner, NotFitted, Sample
from verify.simulation.measurements import Cell

Progress = Callable[[float], None]  # is told what share of the work has just been done
Quantities = Mapping[str, ArrayLike]

_MOST_KEPT = 2**21  # numbers in a table of posteriors
_MOST_POINTS = 4_000_000  # in the point sets that are in hand at once, at about 150 bytes each
_LIBRARIES = ThreadpoolController()


@dataclass(frozen=True)
class Trial:
    """A sample, with the truth that its rules do not see."""

    sample: Sample
    dist: Distribution
    kept: Floats  # the posterior at the first points, which are all of a small sample
    tests: Nodes  # its queries
    losses: Floats  # of each answer at each query; their sum estimates the excess risk
    point_set: int

    def posterior(self, rows: Ints) -> Floats:
        """At these rows of the sample, along a new last axis."""
        if rows.max() < len(self.kept):
            return self.kept.take(rows, axis=0)
        return self.dist.posterior(self.sample.x.take(rows.ravel(), axis=0)).reshape(
            *rows.shape, -1
        )


@dataclass(frozen=True)
class Draws:
    """Point sets, each drawn once at the largest size. A smaller sample is its first rows."""

    quadrature: Quadrature
    sizes: Sequence[int]
    labellings: int
    test_points: int
    seed: int
    chooser: Chooser | None = None  # of the test points, if it is known where the rules will err
    _refused: dict[tuple[str, int], str] = field(default_factory=dict)

    def measure[AnyRule: Learner](
        self,
        rules: Mapping[str, AnyRule],
        read: Callable[[AnyRule, Trial], Quantities],
        point_sets: range,
        pool: Executor | None = None,
        progress: Progress = lambda share: None,
        stop: Callable[[int], bool] = lambda sets_done: False,
    ) -> dict[str, list[Cell]]:
        """What `read` finds of each rule, at each size."""
        dist, found, (across, within) = self.quadrature.dist, [], self._mappers(pool)
        orders = {n: sorted(rules, key=lambda r: -self.reach(r, rules[r], n)) for n in self.sizes}

        def one_set(number: int) -> dict[tuple[str, int], Quantities]:
            readings = {}
            for trial in self._trials(number, within):
                n = trial.sample.n
                for name in (name for name in orders[n] if (name, n) not in self._refused):
                    with self._noting_refusal(name, n):
                        readings[name, n] = read(rules[name], trial)
                progress(n / sum(self.sizes) / len(point_sets))
            return readings

        for readings in across(one_set, point_sets):
            found.append(readings)
            if stop(point_sets.start + len(found)):
                break

        def cell(name: str, n: int) -> Cell:
            why = self._refused.get((name, n), "")
            sets = [] if why else [readings[name, n] for readings in found]
            stacked = {key: np.array([own[key] for own in sets]) for key in sets and sets[0]}
            return Cell(dist.name, name, n, f"{self.seed}/{self.sizes[-1]}", stacked, why)

        return {name: [cell(name, n) for n in self.sizes] for name in rules}

    def _mappers(self, pool: Executor | None) -> tuple[Mapper, Mapper]:
        """Threads take a point set each, or if only one fits, a block of its rows each."""
        at_once = _MOST_POINTS // self.sizes[-1]
        if pool and at_once > 1:
            return partial(pool.map, buffersize=at_once - 1), in_turn
        return in_turn, partial(pool.map, buffersize=16) if pool else in_turn

    def _trials(self, number: int, mapper: Mapper) -> Iterator[Trial]:
        dist, rng = self.quadrature.dist, stream(self.seed, "direct", self.sizes[-1], number)
        x = dist.marginal.sample(self.sizes[-1], rng)
        labels, step = np.empty((len(x), self.labellings), np.uint8), _MOST_KEPT // dist.n_classes

        def label(block: tuple[int, Rng]) -> Floats | None:
            start, own = block
            posterior = dist.posterior(x[start : start + step])
            labels[start : start + step] = dist.draw_labels(posterior, self.labellings, own)
            return None if start else posterior

        starts = range(0, len(x), step)
        posterior, *_ = mapper(label, zip(starts, rng.spawn(len(starts)), strict=True))
        if self.chooser:
            (tests,) = self.chooser.choose(1, self.test_points, rng)
        else:
            tests = self.quadrature.draw(self.test_points, rng)
        losses = tests.losses
        x.flags.writeable = tests.x.flags.writeable = False  # or one rule could spoil the next
        for n in self.sizes:
            seed = int(rng.integers(2**63))
            sample = Sample(x[:n], labels[:n], dist.n_classes, tests.x, seed, mapper)
            yield Trial(sample, dist, posterior[:n], tests, losses, number)

    def reach(self, name: str, rule: Learner, n: int) -> int:
        """How many neighbours the rule reads, or 0 if it refuses this n."""
        with self._noting_refusal(name, n):
            return rule.neighbours_read(n, self.quadrature.dist.dim)
        return 0

    @contextmanager
    def _noting_refusal(self, name: str, n: int) -> Iterator[None]:
        try:
            with blame(f"The rule {name!r}", or_ours=True):
                yield
        except NotFitted as error:
            self._refused.setdefault((name, n), str(error))


def score(rule: Learner, trial: Trial) -> Quantities:
    """The rule's `excess` risk, by the known posterior, and its `k` in each labelling, or 0."""
    answers, (queries, classes) = rule.answer(trial.sample), trial.losses.shape
    given, labellings = np.asarray(answers.classes), trial.sample.labels.shape[1]
    if given.shape != (queries, labellings) or not np.isin(given, np.arange(classes)).all():
        raise InputError(
            f"The rule {rule} predicted {given.ravel()[:3].tolist()}, ... in shape {given.shape}, "
            f"for {queries:,} points. Use a classifier, which gives each point one of its labels."
        )
    # In one layout the sum has one order, so rules that agree differ by exactly 0.
    losses = np.take_along_axis(trial.losses, given.astype(np.intp, order="C"), axis=1)
    k = np.zeros(labellings, np.int64) if answers.k is None else answers.k
    return {"excess": losses.sum() / labellings, "k": k, "largest_loss": trial.losses.max()}


@contextmanager
def own_threads(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Our own threads in place of BLAS's, which would only spin against them."""
    pool = ThreadPoolExecutor(threads)
    with _LIBRARIES.limit(limits=1, user_api="blas"):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
