"""Where a falling curve, which can only be measured with error, crosses a target."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.statistics.estimate import Estimate

_MOST_VAGUE = 2
_VAGUE = 0.3  # an interval that reaches further than this share of the target locates nothing


class Reading(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, found: Estimate, or_more_by: float = 0.0) -> Reading:
        return cls(found.value, found.value - found.error, found.value + found.error + or_more_by)


@dataclass
class Crossing:
    """The readings at each place. Every place that is reported is one where a reading was made."""

    target: Estimate
    readings: dict[float, Reading] = field(default_factory=dict)

    @property
    def low(self) -> float | None:
        """The last place where the curve is shown to be above the target."""
        most = self.target.value + self.target.error
        return max((t for t, reading in self.readings.items() if reading.low > most), default=None)

    @property
    def high(self) -> float | None:
        """The first place after that where it is shown to be below."""
        least, low = self.target.value - self.target.error, self.low or 0
        return min(
            (t for t, r in self.readings.items() if t > low and r.high < least), default=None
        )

    @property
    def between(self) -> list[float]:
        low, high = self.low or 0, self.high or math.inf
        return sorted(t for t in self.readings if low < t < high)

    @property
    def at(self) -> float | None:
        """The first place whose reading agrees with the target, or else the first after a step."""
        if sharp := [t for t in self.between if not self._is_vague(t)]:
            return min(sharp, key=lambda t: (max(self.readings[t].value, self.target.value), t))
        return self.high if self.low and self.high and _is_near(self.low, self.high) else None

    def search(
        self,
        read: Callable[[float], Reading | None],
        first: float,
        last: float,
        steps: Callable[[float, float, float], float],
        most: int,
    ) -> None:
        """Read until both ends are close, or `most` times.

        `steps` may move a wanted place, between two others, to where the curve jumps.
        """
        for _ in range(most):
            if sum(map(self._is_vague, self.between)) > _MOST_VAGUE:
                return
            place = self._next(first, last, steps)
            if place is None or place in self.readings or (reading := read(place)) is None:
                return
            self.readings[place] = reading

    def _next(
        self, first: float, last: float, steps: Callable[[float, float, float], float]
    ) -> float | None:
        low, high, between = self.low, self.high, self.between
        if high is None:
            return min(last, max(first, 2.5 * max(self.readings, default=0)))
        if low is None:
            return first
        if not between:
            wanted = self._secant(low, high, self.target.value)
            return None if _is_near(low, high) else steps(wanted, low, high)
        for outer, inner, side in ((low, between[0], 1), (high, between[-1], -1)):
            reading = self.readings[inner]
            clear = 1.2 * (reading.high - reading.low) + 2 * self.target.error
            wanted = self._secant(outer, inner, self.target.value + side * clear)
            if not _is_near(outer, inner) and abs(wanted - inner) < 0.6 * abs(outer - inner):
                return steps(wanted, *sorted((outer, inner)))
        return None

    def _secant(self, a: float, b: float, wanted: float) -> float:
        """With both scales in logs, and never so near an end that the search would creep."""
        ya, yb, y = (self.readings[a].value, self.readings[b].value, wanted)
        if min(ya, yb, y) <= 0 or ya == yb or self._is_vague(b):
            return math.sqrt(a * b)
        edge = min(0.5, 0.8 * _resolution(min(a, b)) / abs(b - a))
        share = math.log(y / ya) / math.log(yb / ya)
        place = a * (b / a) ** min(1.0, max(0.0 if self.between else 0.1, share))
        return a + (b - a) * min(1 - edge, max(edge, (place - a) / (b - a)))

    def _is_vague(self, place: float) -> bool:
        reading = self.readings[place]
        reach = max(reading.high - reading.value, reading.value - reading.low)
        return place in self.between and reach + self.target.error > _VAGUE * self.target.value


def _resolution(place: float) -> float:
    return max(0.1, 0.015 * place)


def _is_near(a: float, b: float) -> bool:
    return abs(a - b) <= _resolution(min(a, b))
