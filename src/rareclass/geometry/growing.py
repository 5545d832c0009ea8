"""Follow the nearest rows of a set that only grows."""

import numpy as np

from rareclass.geometry.index import SKIP, Index
from rareclass.geometry.points import Points


class GrowingSet:
    """Some of the rows, with how far each row's k nearest among them reach."""

    def __init__(self, points: Points, k: int, n_jobs: int | None) -> None:
        self.everyone, self.k = Index(points, n_jobs), k
        self.is_member = np.zeros(len(points), bool)
        self.reach = np.full(len(self.everyone.duplicates.firsts), np.inf)

    def grow_to(self, is_member: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose k nearest members may have changed, and those members."""
        members, joining = np.flatnonzero(is_member), np.flatnonzero(is_member & ~self.is_member)
        within, groups = self.reach, self.everyone.duplicates.groups
        if self.is_member.any():
            found = self._index(joining).search(self.everyone, 1, within)
            within = np.where(found.indices[:, 0] < len(joining), within, SKIP)
        found = self._index(members).search(self.everyone, min(self.k, len(members)), within)
        changed, self.is_member = within != SKIP, is_member.copy()
        if len(members) >= self.k:
            self.reach[changed] = found.distances[changed, -1]
        rows = np.flatnonzero(changed[groups])
        return rows, members[found.indices[groups[rows]]]

    def _index(self, rows: np.ndarray) -> Index:
        return Index(self.everyone.points[rows], self.everyone.n_jobs, like=self.everyone)
