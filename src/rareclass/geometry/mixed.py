"""The narrow question of cleaning rules: which rows have another class among their k nearest?"""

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
    n_distinct = len(index.duplicates.firsts)
    enough, glance = np.full(n_distinct, np.inf), None
    for code in codes:
        is_member = classes == code
        asking = groups[is_member]
        if n_distinct <= FEW_ROWS or not len(classes) / 4 < len(asking) < len(classes):
            enough[asking] = 0
            continue
        if glance is None:
            glance = index.search(index, k + 1, enough=np.inf).distances[:, -1]
        within = np.full(n_distinct, SKIP)
        within[asking] = glance[asking]
        strangers = Index(index.points[np.flatnonzero(~is_member)], index.n_jobs, like=index)
        found = strangers.search(index, 1, within=within)
        near = found.indices[:, 0] < len(strangers.points)
        enough[near] = np.minimum(enough[near], found.distances[near, 0])
    in_doubt = enough < np.inf
    found = index.search(index, k + 1, np.where(in_doubt, np.inf, SKIP), enough)
    rows = np.flatnonzero(in_doubt[groups] & np.isin(classes, codes))
    nearest = own_lists(found, groups[rows], rows).indices
    is_mixed = (classes[nearest] != classes[rows, None]).any(axis=1)
    return rows[is_mixed], nearest[is_mixed]
