"""The narrow question of cleaning rules: which rows have another class among their k nearest?"""

from functools import cache

import numpy as np

from rareclass.geometry.index import SKIP, Index
from rareclass.geometry.neighbors import own_lists

FEW_ROWS = 4000  # searched in full sooner than screened


def mixed_neighborhoods(
    index: Index, classes: np.ndarray, codes: list[int], k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of these classes with a stranger among their k nearest others, and those k.

    A row is cleared by any k rows that are nearer than its nearest stranger. In a large class,
    the first k that a search meets nearly always do.
    """
    k, groups = min(k, len(classes) - 1), index.duplicates.groups
    enough = np.full(len(index.duplicates.firsts), np.inf)
    glance = cache(lambda: index.search(index, k + 1, enough=np.inf).distances[:, -1].copy())
    # Without a tree, finding the nearest stranger takes a look at every stranger.
    few_rows, least_share = (FEW_ROWS, 0.25) if index.is_tree else (FEW_ROWS // 8, 0.85)
    for code in codes:
        is_member = classes == code
        asking = groups[is_member]
        if len(enough) <= few_rows or not least_share < len(asking) / len(classes) < 1:
            enough[asking] = 0
            continue
        within = np.full(len(enough), SKIP)
        within[asking] = glance()[asking] if index.is_tree else np.inf
        np.minimum(enough, _distances_to(np.flatnonzero(~is_member), index, within), out=enough)
    rows = np.flatnonzero((enough < np.inf)[groups] & np.isin(classes, codes))
    if len(rows) == 0:
        return rows, np.empty((0, k), np.intp)
    queries = Index(index.points[rows], index.n_jobs, like=index)
    found = index.search(queries, k + 1, enough=enough[groups[rows[queries.duplicates.firsts]]])
    nearest = own_lists(found, queries.duplicates.groups, rows).indices
    is_mixed = (classes[nearest] != classes[rows, None]).any(axis=1)
    return rows[is_mixed], nearest[is_mixed]


def _distances_to(rows: np.ndarray, index: Index, within: np.ndarray) -> np.ndarray:
    """From each distinct row to the nearest of these; infinite if that is beyond `within`."""
    found = Index(index.points[rows], index.n_jobs, like=index).search(index, 1, within)
    return np.where(found.indices[:, 0] < len(rows), found.distances[:, 0], np.inf)
