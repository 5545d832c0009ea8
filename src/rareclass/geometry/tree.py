"""Cut sketched rows into the leaves of a KD-tree."""

import numpy as np

from rareclass.geometry.kernels import LEAF, Leaves
from rareclass.geometry.sketch import Sketch
from rareclass.runtime.compiled import as_input, kernel


def build_leaves(values: np.ndarray, firsts: np.ndarray, sketch: Sketch) -> Leaves:
    count, width = sketch.coordinates.shape
    n_leaves = -(-count // LEAF)
    order, nodes = np.arange(count), np.zeros((2 * n_leaves - 1, 4), np.intp)
    _split(sketch.coordinates, order, nodes, np.empty(count, np.float32), np.empty((2, width)))
    blocks = _aligned((n_leaves, width, LEAF))
    blocks[-1] = np.nan
    boxes = np.empty((len(nodes), width, 2), np.float32)
    _pack(sketch.coordinates, order, nodes, blocks, boxes)
    return Leaves(as_input(values), firsts, order, blocks, sketch.slack, nodes, boxes)


def _aligned(shape: tuple[int, int, int]) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no vector load straddles two."""
    size = shape[0] * shape[1] * shape[2]
    spare = np.empty(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


@kernel(_nrt=False)
def _split(
    sketch: np.ndarray, order: np.ndarray, nodes: np.ndarray, keys: np.ndarray, sums: np.ndarray
) -> None:
    """Halve each node, at a whole leaf, along the column in which a sample of it varies most."""
    nodes[0, 1], made = (len(nodes) + 1) // 2, 1
    for node in range(len(nodes)):
        first, end = nodes[node, 0], nodes[node, 1]
        if end - first == 1:
            continue
        middle = (first + end) // 2
        nodes[node, 2] = made
        nodes[made, 0], nodes[made, 1] = first, middle
        nodes[made + 1, 0], nodes[made + 1, 1] = middle, end
        made += 2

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


@kernel(_nrt=False)
def _pack(
    sketch: np.ndarray, order: np.ndarray, nodes: np.ndarray, blocks: np.ndarray, boxes: np.ndarray
) -> None:
    """Store each leaf column by column, and each node's box."""
    for node in range(len(nodes) - 1, -1, -1):
        leaf, left = nodes[node, 0], nodes[node, 2]
        for column in range(sketch.shape[1]):
            low, high = np.float32(np.inf), np.float32(-np.inf)
            if left:
                low = min(boxes[left, column, 0], boxes[left + 1, column, 0])
                high = max(boxes[left, column, 1], boxes[left + 1, column, 1])
            boxes[node, column, 0], boxes[node, column, 1] = low, high
        for lane in range(0 if left else min(LEAF, len(order) - leaf * LEAF)):
            row = np.uintp(order[leaf * LEAF + lane])
            for column in range(sketch.shape[1]):
                value = blocks[leaf, column, lane] = sketch[row, column]
                boxes[node, column, 0] = min(boxes[node, column, 0], value)
                boxes[node, column, 1] = max(boxes[node, column, 1], value)
