"""Find identical rows in linear time."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Matrix
from rareclass.runtime.compiled import as_input, kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Duplicates(NamedTuple):
    """Groups of identical rows, numbered in order of first appearance."""

    firsts: np.ndarray  # each group's first row
    groups: np.ndarray  # each row's group
    sizes: np.ndarray  # each group's number of rows
    next_twin: np.ndarray  # for each row, the next one in its group, or -1


def no_duplicates(count: int) -> Duplicates:
    """Every row in a group of its own."""
    rows = np.arange(count, dtype=np.int32)
    return Duplicates(rows, rows, np.ones_like(rows), np.full_like(rows, -1))


def find_duplicates(matrix: Matrix) -> Duplicates:
    """Group the rows of a float matrix, dense or CSR, that are the same bit for bit."""
    count = matrix.shape[0]
    if sparse.issparse(matrix):
        values = as_input(matrix.data).view(np.uint32).reshape(-1, matrix.dtype.itemsize // 4)
        words = np.column_stack([matrix.indices.astype(np.uint32), values])
        starts = words.shape[1] * matrix.indptr.astype(np.intp)
    else:
        words = as_input(matrix).view(np.uint32)
        starts = words.shape[1] * np.arange(count + 1)
    firsts, groups, sizes, next_twin, lasts = (np.empty(count, np.int32) for _ in range(5))
    slots = np.full(2 << count.bit_length(), -1, np.int32)
    found = _group(as_input(words.ravel()), starts, slots, firsts, lasts, groups, sizes, next_twin)
    return Duplicates(firsts[:found], groups, sizes[:found], next_twin)


@kernel(_nrt=False)
def _group(
    words: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
    groups: np.ndarray,
    sizes: np.ndarray,
    next_twin: np.ndarray,
) -> int:
    """Fill the arrays of `Duplicates` through an open-addressing hash table."""
    found, mask = 0, len(slots) - 1
    for row in range(len(groups)):
        start, width = starts[row], starts[row + 1] - starts[row]
        digest = np.uint64(width)
        for at in range(width):  # a sum, so that the words are mixed side by side
            salt = np.uint64(2 * at + 1) * GOLDEN
            mixed = (words[np.uintp(start + at)] ^ salt) * GOLDEN
            digest += (mixed ^ mixed >> np.uint64(32)) * salt
        digest ^= digest >> np.uint64(32)
        slot = np.intp(digest) & mask
        while slots[slot] >= 0:
            first = firsts[slots[slot]]
            other, same = starts[first], 0
            if starts[first + 1] - other == width:
                while same < width and words[start + same] == words[other + same]:
                    same += 1
                if same == width:
                    break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[found], sizes[found] = found, row, 0
            found += 1
        else:
            next_twin[lasts[slots[slot]]] = row
        group = slots[slot]
        groups[row], lasts[group], next_twin[row] = group, row, -1
        sizes[group] += 1
    return found
