"""Cut sketched rows into the leaves of a KD-tree."""

from contextlib import nullcontext

import numpy as np

from rareclass.geometry.kernels import LEAF, Leaves
from rareclass.geometry.points import Points
from rareclass.geometry.sketch import Sketcher
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.compiled import kernel
from rareclass.runtime.threads import spans, thread_map

CELLS_PER_TASK = 1 << 17


def build_leaves(
    points: Points, firsts: np.ndarray, sketcher: Sketcher, arrange: bool, n_jobs: int | None
) -> Leaves:
    """Without `arrange`, leaves are runs of consecutive rows.

    Rows are sketched once to be sorted and again to be stored, which spares a copy of them all.
    """
    count, width = len(firsts), sketcher.width
    n_leaves = -(-count // LEAF)
    parts = spans(count, LEAF * max(1, CELLS_PER_TASK // (width * LEAF)))
    order, nodes = np.arange(count), np.zeros((2 * n_leaves - 1, 4), np.intp)
    unsorted = np.empty((count if arrange and n_leaves > 1 else 0, width), np.float32)

    def sketch(part: slice) -> None:
        unsorted[part] = sketcher(points[firsts[part]]).coordinates

    def store(part: slice) -> None:
        coordinates, slack[order[part]] = sketcher(points[firsts[order[part]]])
        leaves = slice(part.start // LEAF, None)
        _pack(coordinates, leaf_nodes[leaves], blocks[leaves], boxes)

    with nullcontext() if sketcher.axes is None else serial_blas():
        thread_map(sketch, parts if len(unsorted) else [], n_jobs)
        scratch = np.empty(len(unsorted), np.float32), np.empty((2, width))
        nodes[0, 1], done, made = n_leaves, 0, 1
        while done < len(nodes):  # a large tree level by level, so that Ctrl-C is noticed
            end = made if count > CELLS_PER_TASK else len(nodes)
            done, made = end, _split(unsorted, order, nodes, done, end, made, *scratch)
        del scratch
        unsorted = unsorted[:0].copy()
        leaf_nodes = np.flatnonzero(nodes[:, 2] == 0)
        leaf_nodes = leaf_nodes[nodes[leaf_nodes, 0].argsort()]
        blocks, slack = _aligned((n_leaves, width, LEAF)), np.empty(count)
        blocks[-1] = np.nan
        boxes = np.empty((len(nodes), 2, width), np.float32)
        thread_map(store, parts, n_jobs)
    _enclose_children(nodes, boxes)
    return Leaves(points.values, firsts, order, blocks, slack, nodes, boxes)


def _aligned(shape: tuple[int, int, int]) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no vector load straddles two."""
    size = shape[0] * shape[1] * shape[2]
    spare = np.empty(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


@kernel(_nrt=False)
def _split(
    sketch: np.ndarray,
    order: np.ndarray,
    nodes: np.ndarray,
    first_node: int,
    end_node: int,
    made: int,
    keys: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Halve each node, at a whole leaf, along the column in which a sample of it varies most.

    Returns the number of nodes made so far.
    """
    for node in range(first_node, end_node):
        first, end = nodes[node, 0], nodes[node, 1]
        if end - first == 1:
            continue
        middle = (first + end) // 2
        nodes[node, 2] = made
        nodes[made, 0], nodes[made, 1] = first, middle
        nodes[made + 1, 0], nodes[made + 1, 1] = middle, end
        made += 2
        if len(keys) == 0:
            continue

        low, high = first * LEAF, min(end * LEAF, len(order)) - 1
        for column in range(sketch.shape[1]):
            sums[0, column] = sums[1, column] = 0
        taken = 0
        for at in range(low, high + 1, max(2, (high - low) // 256)):
            row = np.uintp(order[at])
            taken += 1
            for column in range(sketch.shape[1]):
                value = np.float64(sketch[row, column])
                sums[0, column] += value
                sums[1, column] += value * value
        axis, widest = 0, 0.0
        for column in range(sketch.shape[1]):
            spread = sums[1, column] - sums[0, column] * sums[0, column] / taken
            if spread > widest:
                axis, widest = column, spread
        nodes[node, 3] = axis

        for at in range(low, high + 1):
            keys[at] = sketch[order[at], axis]
        # Quickselect whose partition has no branch to mispredict.
        cut, luck = middle * LEAF, 12345
        while low < cut <= high:
            luck = (luck * 48271) % 2147483647
            pivot, below = keys[low + luck % (high - low + 1)], low
            for strict in range(1, -1, -1):
                for at in range(below, high + 1):
                    here, there = np.uintp(at), np.uintp(below)
                    key, row = keys[here], order[here]
                    keys[here], order[here] = keys[there], order[there]
                    keys[there], order[there] = key, row
                    below += (key < pivot) if strict else (key <= pivot)
                if below > low:
                    if below <= cut:
                        low = below
                    elif strict:
                        high = below - 1
                    else:
                        low = cut  # the cut falls among equal keys
                    break
    return made


@kernel(_nrt=False)
def _pack(sketch: np.ndarray, nodes: np.ndarray, blocks: np.ndarray, boxes: np.ndarray) -> None:
    """Store each leaf column by column, and its box at its node."""
    for row in range(len(sketch)):
        leaf, lane = row // LEAF, row % LEAF
        node = np.uintp(nodes[leaf])
        for column in range(sketch.shape[1]):
            blocks[leaf, column, lane] = sketch[row, column]
        for column in range(sketch.shape[1]):
            value = sketch[row, column]
            boxes[node, 0, column] = min(boxes[node, 0, column], value) if lane else value
            boxes[node, 1, column] = max(boxes[node, 1, column], value) if lane else value


@kernel(_nrt=False)
def _enclose_children(nodes: np.ndarray, boxes: np.ndarray) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        left = nodes[node, 2]
        for column in range(boxes.shape[2] if left else 0):
            boxes[node, 0, column] = min(boxes[left, 0, column], boxes[left + 1, 0, column])
            boxes[node, 1, column] = max(boxes[left, 1, column], boxes[left + 1, 1, column])
