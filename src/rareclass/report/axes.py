"""Where values fall on a chart, in percent, so that it fits any width with its text unscaled."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_MOST_STEPS = 4  # more labels would collide on a phone


@dataclass(frozen=True)
class Axis:
    """A linear axis from its first tick to its last."""

    ticks: tuple[float, ...]

    @classmethod
    def around(cls, values: Iterable[float], least_step: float = 0.01) -> Self:
        """Round ticks that hold the values in a few steps."""
        values = list(values) or [0, 1]
        steps_tried = (least_step * 10**power * size for power in range(20) for size in (1, 2, 5))
        for step in steps_tried:
            first = math.floor(round(min(values) / step, 9))
            last = math.ceil(round(max(values) / step, 9))
            if last - first <= _MOST_STEPS:
                break
        if first == last:
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls(tuple(round(step * count, 9) for count in range(first, last + 1)))

    @classmethod
    def from_one(cls, last: float) -> Self:
        """Whole ticks for ranks, which start at 1."""
        return cls((1, *cls.around([1, last], least_step=1).ticks[1:]))

    def at(self, value: float) -> float:
        """Percent of the way along; what lies beyond an end is drawn at that end."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(100 * min(max(share, 0), 1), 1)

    def down(self, value: float) -> float:
        """The same for an upright axis, from the top as SVG counts."""
        return round(100 - self.at(value), 1)


UNIT = Axis((0, 0.5, 1))


def polyline(xs: Iterable[float], ys: Iterable[float], across: Axis, up: Axis) -> str:
    return " ".join(f"{across.at(x):g},{up.down(y):g}" for x, y in zip(xs, ys, strict=True))
