"""Sort a table's columns into the items that `splits` works on.

Sorting integers is about three times as quick as `argsort`, so each value's last bits give way to
its row number. The few values that differ only in those bits are put right afterwards.
"""

from typing import NamedTuple

import numpy as np

from rareclass.classifiers.c45.splits import MISSING, PIECE
from rareclass.runtime.compiled import kernel

LAST = 2**63 - 1


class Head(NamedTuple):
    """Rows that many tables start with, sorted once: each column's keys in order, and its items."""

    keys: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Head":
        items = np.array(matrix.T, np.float64, order="C").view(np.int64)
        keys = sort_columns(items, cls.none(len(items)), items)
        keys.sort(axis=1)
        return cls(keys, items)

    @classmethod
    def none(cls, n_columns: int) -> "Head":
        return cls(*np.empty((2, n_columns, 0), np.int64))

    def part(self, columns: slice) -> "Head":
        return Head(self.keys[columns], self.items[columns])


def sort_columns(tail: np.ndarray, head: Head, items: np.ndarray) -> np.ndarray:
    """Fill `items` for the rows of `head` and then those of `tail`, whose keys are returned.

    Each line of `tail` holds the bits of a column's float64 values, and is overwritten. With no
    rows in `head`, `tail` may be `items` itself.
    """
    row_bits = (1 << tail.shape[1].bit_length()) - 1
    keys, disordered = np.empty_like(tail), np.empty(len(tail), bool)
    _pack_rows(tail, keys, row_bits)
    tail.sort(axis=1)
    _merge(*head, keys, tail, row_bits, items, disordered)
    for column in disordered.nonzero()[0]:
        rows, one = tail[column] & row_bits, slice(column, column + 1)
        # A stable sort takes linear time on what is nearly in order.
        tail[column] = rows[keys[column, rows].argsort(kind="stable")]
        _merge(*head.part(one), keys[one], tail[one], row_bits, items[one], disordered[one])
    return keys


@kernel(_nrt=False)
def _pack_rows(items: np.ndarray, keys: np.ndarray, row_bits: int) -> None:
    """Keys are integers in the order of the values, with both zeros equal and gaps last."""
    for column in range(len(items)):
        for row in range(items.shape[1]):
            bits = items[column, row]
            size = bits & LAST
            key = LAST if size > 0x7FF << 52 else (-size if bits < 0 else size)
            keys[column, row], items[column, row] = key, key & ~row_bits | row


@kernel(_nrt=False)
def _merge(
    head_keys: np.ndarray,
    head_items: np.ndarray,
    keys: np.ndarray,
    tail: np.ndarray,
    row_bits: int,
    items: np.ndarray,
    disordered: np.ndarray,
) -> None:
    """Rank the rows of both sorted runs, and flag the columns whose tail was out of order."""
    n_head, n_tail = head_keys.shape[1], tail.shape[1]
    for column in range(len(items)):
        h, rank, previous, fell = 0, 0, -LAST, False
        for t in range(n_tail + 1):
            row = tail[column, t] & row_bits if t < n_tail else 0
            key = keys[column, np.uint64(row)] if t < n_tail else LAST
            while h < n_head and head_keys[column, np.uint64(h)] <= key:
                early = head_keys[column, np.uint64(h)]
                rank += early != previous
                previous = early
                piece = head_items[column, np.uint64(h)] & PIECE
                items[column, np.uint64(h + t)] = (MISSING if early == LAST else rank) << 32 | piece
                h += 1
            if t < n_tail:
                rank += key != previous
                fell |= key < previous
                previous = key
                piece = n_head + row
                items[column, np.uint64(h + t)] = (MISSING if key == LAST else rank) << 32 | piece
        disordered[column] = fell
