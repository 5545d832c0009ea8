"""Sort a table's columns into the items that `splits` works on.

Sorting integers is about three times as quick as `argsort`, so each value's last bits give way to
its row number. The few values that differ only in those bits are put right afterwards.
"""

import numpy as np

from rareclass.classifiers.c45.splits import MISSING, PIECE
from rareclass.runtime.compiled import kernel

LAST = 2**63 - 1


def sort_columns(items: np.ndarray) -> None:
    """Turn each line of `items`, the bits of a column's float64 values, into its items."""
    row_bits = (1 << items.shape[1].bit_length()) - 1
    keys, disordered = np.empty_like(items), np.empty(len(items), bool)
    _pack_rows(items, keys, row_bits)
    items.sort(axis=1)
    _pack_ranks(items, keys, row_bits, disordered)
    for column in np.flatnonzero(disordered):
        rows, one = items[column] & PIECE, slice(column, column + 1)
        # A stable sort takes linear time on what is nearly in order.
        items[column] = rows[keys[column, rows].argsort(kind="stable")]
        _pack_ranks(items[one], keys[one], row_bits, disordered[one])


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
def _pack_ranks(items: np.ndarray, keys: np.ndarray, row_bits: int, disordered: np.ndarray) -> None:
    for column in range(len(items)):
        rank, previous, fell = 0, -LAST, False
        for i in range(items.shape[1]):
            row = items[column, i] & row_bits
            key = keys[column, np.uint64(row)]
            rank += key != previous
            fell |= key < previous
            previous = key
            items[column, i] = (MISSING if key == LAST else rank) << 32 | row
        disordered[column] = fell
