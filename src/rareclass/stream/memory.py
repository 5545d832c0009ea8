"""What is remembered of a class: its fading total weight, and a bounded sample of its rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np


class Rows(NamedTuple):
    """Encoded rows of one class, oldest first."""

    matrix: np.ndarray
    scores: np.ndarray  # given before the row was learnt; NaN if there was no model
    log_weights: np.ndarray  # faded: later rows start higher, so earlier ones need no update
    log_claims: np.ndarray  # the chance of being kept is in proportion to the claim
    priorities: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(*(part[rows] for part in self))


@dataclass(eq=False)
class Memory:
    """One class's past.

    The sample is a priority sample (Duffield, Lund and Thorup): its `weights` give unbiased sums
    over all the class's faded rows, and exact ones until a row has been dropped.
    """

    rows: Rows
    bar: float = -np.inf  # the highest priority of a dropped row
    clock: float = 0.0  # the first row's weight has faded to exp(-clock)
    last_seen: int = -1  # the stream position of the latest row
    mass: float = 0.0  # the total faded weight
    fresh: float = 0.0  # the part of it that came after the last refit
    traffic: float = 0.0  # the total weight, faded at the one pace of the whole stream

    @classmethod
    def empty(cls, width: int, n_classes: int) -> Self:
        return cls(Rows(np.empty((0, width)), np.empty((0, n_classes)), *np.empty((3, 0))))

    def __len__(self) -> int:
        return len(self.rows.matrix)

    @property
    def weights(self) -> np.ndarray:
        """The faded weight that each kept row stands for."""
        rows = self.rows
        return np.exp(rows.log_weights - self.clock + np.maximum(self.bar - rows.log_claims, 0))

    def age(
        self, positions: np.ndarray, weights: np.ndarray, pace: float, most: float
    ) -> tuple[float, np.ndarray]:
        """Count new rows. Return the factor on all earlier weights, and the new rows' logarithms.

        Weights fade by exp(-pace) for each row of the stream, but between two rows of the class
        by no more than exp(-most).
        """
        ages = np.minimum(np.diff(positions, prepend=self.last_seen) * pace, most).cumsum()
        kept, log_weights = float(np.exp(-ages[-1])), np.log(weights) + (ages - ages[-1])
        added = float(np.exp(log_weights).sum())
        self.mass, self.fresh = self.mass * kept + added, self.fresh * kept + added
        self.clock, self.last_seen = self.clock + float(ages[-1]), int(positions[-1])
        return kept, log_weights

    def keep(self, new: Rows, size: int) -> None:
        rows = Rows(*map(np.concatenate, zip(self.rows, new, strict=True)))
        if (surplus := len(rows.matrix) - size) > 0:
            self.bar = float(np.partition(rows.priorities, surplus - 1)[surplus - 1])
            rows = rows.take(np.flatnonzero(rows.priorities > self.bar))
        self.rows = rows

    def widen(self, width: int) -> None:
        """Give the rows gaps in columns that have only now appeared."""
        extra = (0, 0), (0, width - self.rows.matrix.shape[1])
        matrix = np.pad(self.rows.matrix, extra, constant_values=np.nan)
        self.rows = self.rows._replace(matrix=matrix)
