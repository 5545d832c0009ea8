"""A labelled table after encoding: what samplers and classifiers work on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rareclass.geometry.points import Matrix, Points, take_rows
from rareclass.tables.scaling import Scaler


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded rows with their classes.

    Attributes
    ----------
    matrix : ndarray or CSR array of float32 or float64
        As `Schema.encode` makes it; in any layout, and never to be written to.
    n_levels : ndarray
        For each column, its number of levels, or 0 if it is numeric.
    classes : ndarray
        Each row's position in `labels`.
    labels : ndarray
        The distinct labels, sorted. After `take`, some may have no rows.
    weights : ndarray, optional
    names : list, optional
        Column names, for messages.
    scaler : Scaler, optional
        That of a larger table, of which these rows are a part.
    """

    matrix: Matrix
    n_levels: np.ndarray
    classes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | None = None
    names: list[Any] | None = None
    scaler: Scaler | None = None
    _points: dict[bool, Points] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows of each class."""
        if len(self.labels) == 2:  # bincount stalls on long runs of one value
            ones = np.count_nonzero(self.classes)
            return np.array([len(self) - ones, ones])
        return np.bincount(self.classes, minlength=len(self.labels))

    @property
    def minority(self) -> int:
        """The code of the smallest class that has rows."""
        return int(np.where(self.counts > 0, self.counts, len(self) + 1).argmin())

    def members(self, code: int) -> np.ndarray:
        """The positions of a class's rows."""
        return np.flatnonzero(self.classes == code)

    def take(self, rows: np.ndarray) -> Self:
        return self.with_rows(take_rows(self.matrix, rows), rows)

    def with_rows(self, matrix: Matrix, origins: np.ndarray) -> Self:
        """Other rows, with the classes and weights of this data's rows at `origins`."""
        weights = None if self.weights is None else self.weights[origins]
        return replace(self, matrix=matrix, classes=self.classes[origins], weights=weights)

    def points(self, scale: bool = True, n_jobs: int | None = None) -> Points:
        """The rows as points, scaled whatever their weights."""
        if scale not in self._points:
            scaler = self.scaler or Scaler.fit(
                self.matrix,
                self.n_levels,
                scale=scale,
                names=self.names,
                for_new_rows=False,
                n_jobs=n_jobs,
            )
            self._points[scale] = scaler.points(self.matrix)
        return self._points[scale]
