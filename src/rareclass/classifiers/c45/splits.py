"""Kernels that split all the nodes of one depth.

A *piece* is a training row, or the fraction of one that a missing value sent down a branch.
The pieces of a depth are numbered node by node: node v has `starts[v]` to `starts[v + 1]`.
An *item* packs a value's rank above a piece's number. `items[column]` lists each node's
pieces by rank, missing values last, and splitting keeps that order, so nothing is sorted twice.

Entropies and gains are in nats, summed over the weight of a node.
"""

import math

import numpy as np

from rareclass.classifiers.c45.tree import FINEST_PIECE, TINY
from rareclass.runtime.compiled import kernel

PIECE = 2**32 - 1
MISSING = 2**31 - 1
FEW_CLASSES = 6
GAIN_SLACK = 1e-3  # a gain this little below the average still counts as average
# Keeps rounding, and so the column's unit, from deciding about a value right in the middle.
PAST_MIDDLE = 1 + 1e-6


@kernel(_nrt=False)
def _xlogx(x: float) -> float:
    return x * math.log(x) if x > TINY else 0.0


@kernel(_nrt=False)
def _least_side(total: float, n_classes: int, min_leaf: float) -> float:
    """The weight that a cut must leave on each side."""
    least = 0.1 * total / n_classes
    least = 25.0 if least > 25.0 else least
    return (min_leaf if least < min_leaf else least) - TINY


@kernel(_nrt=False)
def _best_cut(
    items: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    known: np.ndarray,
    work: np.ndarray,
    total: float,
    entropy: float,
    least: float,
    margin: float,
) -> tuple[float, int, float]:
    """The best cut's gain less the MDL penalty, its position, and the weight left of it."""
    # Each class's weight left of the cut, that when its entropy was last taken, and that entropy.
    left, taken_at, terms = work[0], work[1], work[2]
    for c in range(len(known)):
        left[c], taken_at[c] = 0.0, -1.0
    position, below = 0, 0.0
    while position < len(items) and (
        below < least or items[position] >> 32 == items[position - 1] >> 32
    ):
        piece = items[position] & PIECE
        left[classes[piece]] += weights[piece]
        below += weights[piece]
        position += 1
    last, above = len(items), 0.0
    while last >= position and (above < least or items[last] >> 32 == items[last - 1] >> 32):
        last -= 1
        above += weights[items[last] & PIECE]
    if last < position:
        return 0.0, 0, 0.0
    n_cuts = 1
    for i in range(np.uint64(position), np.uint64(last)):
        n_cuts += (items[i] ^ items[i + np.uint64(1)]) > PIECE
    penalty = math.log(n_cuts)
    to_beat = penalty + margin
    best = (0.0, 0, 0.0)
    while to_beat < entropy:
        above = total - below
        # The gain never exceeds chi-square, which needs no logarithm. Nor do most of many classes.
        spread = 0.0 if len(known) <= FEW_CLASSES else np.inf
        for c in range(len(known) if len(known) <= FEW_CLASSES else 0):
            excess = left[c] * total - known[c] * below
            spread += excess * excess / (known[c] + 1e-12)
        if spread > to_beat * below * above:
            gain = entropy - _xlogx(below) - _xlogx(above)
            for c in range(len(known)):
                if left[c] != taken_at[c]:
                    taken_at[c], terms[c] = left[c], _xlogx(left[c]) + _xlogx(known[c] - left[c])
                gain += terms[c]
            if gain > to_beat:
                to_beat = gain + margin
                best = (gain - penalty, position, below)
        if position == last:
            break
        # The gain is convex along a run of one class, so only the run's last cut can win.
        item = items[position]
        label = classes[item & PIECE]
        ahead, cut, run, passed = position, position, 0.0, 0.0
        while ahead < last and classes[item & PIECE] == label:
            run += weights[item & PIECE]
            ahead += 1
            following = items[np.uint64(ahead)]
            if (item ^ following) > PIECE:
                cut, passed = ahead, run
            item = following
        if cut == position:  # Several classes share the next value.
            rank = item >> 32
            while item >> 32 == rank:
                if classes[item & PIECE] == label:  # A sum in a register is much the quicker.
                    run += weights[item & PIECE]
                else:
                    left[classes[item & PIECE]] += weights[item & PIECE]
                    below += weights[item & PIECE]
                ahead += 1
                item = items[np.uint64(ahead)]
            cut, passed = ahead, run
        left[label] += passed
        below += passed
        position = cut
    return best


@kernel(_nrt=False)
def score_columns(
    first: int,
    stop: int,
    items: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    nominal: np.ndarray,
    min_leaf: float,
    scores: np.ndarray,
    work: np.ndarray,
) -> None:
    """Find the best test on columns `first` to `stop`, in every node.

    `scores[node, column]`, zeros at first, gets its gain in bits per unit of weight, its gain
    ratio, its number of branches and the position of its cut. `work` has four rows by class.
    """
    n_classes, branch, known = counts.shape[1], work[0], work[3]
    for node in range(len(counts)):
        whole, largest = 0.0, 0.0
        for c in range(n_classes):
            whole += counts[node, c]
            largest = counts[node, c] if counts[node, c] > largest else largest
        if whole < 2 * min_leaf - TINY or whole - largest < TINY:
            continue
        start, bit = starts[node], whole * math.log(2.0)
        total, entropy, complete = 0.0, 0.0, False
        for column in range(first, stop):
            end = starts[node + 1]
            if not complete or items[column, end - 1] >> 32 == MISSING:
                for c in range(n_classes):
                    known[c] = counts[node, c]
                while end > start and items[column, end - 1] >> 32 == MISSING:
                    end -= 1
                    piece = items[column, end] & PIECE
                    known[classes[piece]] -= weights[piece]
                total, entropy, complete = 0.0, 0.0, end == starts[node + 1]
                for c in range(n_classes):
                    known[c] = abs(known[c])
                    total += known[c]
                    entropy -= _xlogx(known[c])
                entropy += _xlogx(total)
            if end == start or items[column, start] >> 32 == items[column, end - 1] >> 32:
                continue
            if nominal[column]:
                for c in range(n_classes):
                    branch[c] = 0.0
                gain, parts, weight, n_branches, n_large, cut = entropy, 0.0, 0.0, 0, 0, 0
                for i in range(start, end):
                    item = items[column, i]
                    branch[classes[item & PIECE]] += weights[item & PIECE]
                    weight += weights[item & PIECE]
                    if i + 1 == end or (item ^ items[column, i + 1]) > PIECE:
                        for c in range(n_classes):
                            gain += _xlogx(branch[c])
                            branch[c] = 0.0
                        parts += _xlogx(weight)
                        n_branches += 1
                        n_large += weight >= min_leaf - TINY
                        weight = 0.0
                if n_large < 2:
                    continue
                gain -= parts
            else:
                least = _least_side(total, n_classes, min_leaf)
                ordered = items[column, start:end]
                gain, cut, below = _best_cut(
                    ordered, classes, weights, known, work, total, entropy, least, TINY * bit
                )
                if cut == 0:
                    continue
                n_branches, parts = 2, _xlogx(below) + _xlogx(total - below)
            scores[node, column, 0] = gain / bit
            scores[node, column, 1] = gain / (_xlogx(whole) - parts - _xlogx(whole - total))
            scores[node, column, 2] = n_branches
            scores[node, column, 3] = start + cut


@kernel(_nrt=False)
def choose_tests(
    scores: np.ndarray,
    items: np.ndarray,
    starts: np.ndarray,
    fractions: np.ndarray,
    nominal: np.ndarray,
    averaged: np.ndarray,
    columns: np.ndarray,
    n_children: np.ndarray,
) -> tuple[int, int]:
    """Pick the best gain ratio among tests of at least average gain.

    Returns the number of nodes and of pieces at the next depth.
    """
    n_nodes, n_pieces = 0, 0
    for node in range(len(scores)):
        gains, n_tests = 0.0, 0
        for column in range(len(nominal)):
            if scores[node, column, 2] > 0 and averaged[column]:
                gains += scores[node, column, 0]
                n_tests += 1
        best, best_ratio = -1, 0.0
        for column in range(len(nominal) if n_tests else 0):
            gain, ratio = scores[node, column, 0], scores[node, column, 1]
            if gain >= gains / n_tests - GAIN_SLACK and ratio > best_ratio + TINY:
                best, best_ratio = column, ratio
        columns[node], n_children[node] = best, 0
        if best >= 0:
            n_branches = int(scores[node, best, 2])
            n_children[node] = n_branches + nominal[best]
            n_nodes += n_children[node]
            n_pieces += starts[node + 1] - starts[node]
            for i in range(starts[node + 1] - 1, starts[node], -1):
                if items[best, i] >> 32 != MISSING:
                    break
                if fractions[items[best, i] & PIECE] >= FINEST_PIECE * n_branches:
                    n_pieces += n_branches - 1
    return n_nodes, n_pieces


@kernel(_nrt=False)
def make_children(
    matrix: np.ndarray,
    root_items: np.ndarray,
    nominal: np.ndarray,
    items: np.ndarray,
    scores: np.ndarray,
    columns: np.ndarray,
    parents: tuple,
    children: tuple,
    moves: np.ndarray,
) -> None:
    """Fill the next depth, `children`, and note in `moves` where each piece went.

    A move packs the child above the new piece's number. The divided pieces of a node come first
    in each of its children, and the move of the k-th of them is -1 - k.
    """
    starts, _, _, rows, fractions, weights, classes = parents
    new_starts, edges, counts, new_rows, new_fractions, new_weights, new_classes = children
    child, filled = 0, 0
    for node in range(len(columns)):
        column = columns[node]
        if column < 0:
            continue
        n_branches, cut = int(scores[node, column, 2]), int(scores[node, column, 3])
        end, stop = starts[node + 1], starts[node + 1]
        while items[column, end - 1] >> 32 == MISSING:
            end -= 1
        # Mark out the branches, borrowing `new_starts` and `edges` for their ends and weights.
        position, heaviest, total = starts[node], child, 0.0
        for b in range(child, child + n_branches):
            limit = cut if b == child and not nominal[column] else end
            rank, weight = items[column, position] >> 32, 0.0
            if end == stop and not nominal[column]:  # With no gaps, nothing needs weighing.
                position = limit
            while position < limit and (
                not nominal[column] or items[column, position] >> 32 == rank
            ):
                weight += weights[items[column, position] & PIECE]
                position += 1
            new_starts[b + 1], edges[b] = position, weight
            total += weight
            heaviest = b if weight > edges[heaviest] + TINY else heaviest
        position = starts[node]
        for b in range(child, child + n_branches):
            limit, share, first = new_starts[b + 1], edges[b] / total, filled
            for i in range(end, stop):
                piece = items[column, i] & PIECE
                if fractions[piece] >= FINEST_PIECE * n_branches:
                    moves[piece] = first - filled - 1
                    new_rows[filled] = piece
                    filled += 1
            divided = filled
            for i in range(end, stop if b == heaviest else end):
                if fractions[items[column, i] & PIECE] < FINEST_PIECE * n_branches:
                    new_rows[filled] = items[column, i] & PIECE
                    filled += 1
            for i in range(position, limit):
                new_rows[np.uint64(filled)] = items[column, np.uint64(i)] & PIECE
                filled += 1
            for new in range(np.uint64(first), np.uint64(filled)):
                piece = new_rows[new] & PIECE
                part = share if new < divided else 1.0
                if new >= divided:
                    moves[piece] = b << 32 | np.int64(new)
                new_rows[new], new_classes[new] = rows[piece], classes[piece]
                new_fractions[new] = fractions[piece] * part
                new_weights[new] = weights[piece] * part
                counts[b, classes[piece]] += weights[piece] * part
            new_starts[b + 1] = filled
            edges[b] = matrix[rows[items[column, limit - 1] & PIECE], column]
            position = limit
        if nominal[column]:  # One more, empty, child takes the levels not met here.
            child += 1
            new_starts[child + n_branches], edges[child + n_branches - 1] = filled, np.inf
        else:
            # C4.5 lowers the midpoint to a value of the training data.
            upper = matrix[rows[items[column, cut] & PIECE], column]
            middle = edges[child] + (upper / 2 - edges[child] / 2) * PAST_MIDDLE
            low, high = 0, len(matrix)
            while high - low > 1:
                probe = (low + high) >> 1
                value = matrix[root_items[column, probe] & PIECE, column]
                low, high = (probe, high) if value <= middle and value < upper else (low, probe)
            edges[child] = matrix[root_items[column, low] & PIECE, column]
            edges[child + 1] = np.inf
        child += n_branches


@kernel(_nrt=False)
def move_items(
    first: int,
    stop: int,
    items: np.ndarray,
    starts: np.ndarray,
    n_children: np.ndarray,
    moves: np.ndarray,
    new_starts: np.ndarray,
    new_items: np.ndarray,
    cursors: np.ndarray,
) -> None:
    """Deal the items of columns `first` to `stop` out to the children, in order."""
    for column in range(first, stop):
        for b in range(len(cursors)):
            cursors[b] = new_starts[b]
        child = 0
        for node in range(len(n_children)):
            if n_children[node] == 0:
                continue
            old, new = items[column, starts[node] : starts[node + 1]], new_items[column]
            children = range(child, child + n_children[node])
            if len(children) == 2 and new_starts[child + 2] - new_starts[child] == len(old):
                # The usual case, two branches and no divided piece, needs no cursor in memory.
                left, right = new_starts[child], new_starts[child + 1]
                for i in range(len(old)):
                    move = moves[old[i] & PIECE]
                    side = (move >> 32) - child
                    new[np.uint64(right if side else left)] = old[i] & ~PIECE | move & PIECE
                    left, right = left + 1 - side, right + side
            else:
                for i in range(len(old)):
                    move, rank = moves[old[i] & PIECE], old[i] & ~PIECE
                    if move >= 0:
                        new[cursors[move >> 32]] = rank | move & PIECE
                        cursors[move >> 32] += 1
                        continue
                    for b in children:
                        if new_starts[b] < new_starts[b + 1]:
                            new[cursors[b]] = rank | new_starts[b] - 1 - move
                            cursors[b] += 1
            child += n_children[node]


@kernel(_nrt=False)
def score_cells(
    cells: np.ndarray,
    zero: int,
    n_rows: int,
    counts: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    min_leaf: float,
    tests: np.ndarray,
    items: np.ndarray,
    work: np.ndarray,
) -> tuple[int, int]:
    """Find the best cut of each column in one node of a sparse table, where 0 has the rank `zero`.

    A row of `tests` gets a gain, a gain ratio, the column and the ranks around the cut. Columns too
    light for any later cut are dropped from `cells`. Returns the numbers of tests and of cells.
    """
    n_classes, stand_ins = len(counts), len(weights) - len(counts)
    total, largest, entropy = 0.0, 0.0, 0.0
    for c in range(n_classes):
        total += counts[c]
        largest = counts[c] if counts[c] > largest else largest
        entropy -= _xlogx(counts[c])
    if total < 2 * min_leaf - TINY or total - largest < TINY:
        return 0, 0
    entropy, bit = entropy + _xlogx(total), total * math.log(2.0)
    least = _least_side(total, n_classes, min_leaf)
    n_tests, kept, at = 0, 0, 0
    while at < len(cells):
        column, first, stored = cells[at, 0], kept, 0.0
        while at < len(cells) and cells[np.uint64(at), 0] == column:
            item = cells[np.uint64(at), 1]
            cells[np.uint64(kept), 0], cells[np.uint64(kept), 1] = column, item
            stored += weights[item & PIECE]
            at, kept = at + 1, kept + 1
        if stored < least:
            kept = first if stored < min_leaf - TINY else kept
            continue
        for c in range(n_classes):
            weights[stand_ins + c] = counts[c]
        n_zeros, n_below = n_classes * (kept - first < n_rows), 0
        for i in range(kept - first):
            item = cells[np.uint64(first + i), 1]
            weights[np.uint64(stand_ins + classes[item & PIECE])] -= weights[item & PIECE]
            n_below += item >> 32 < zero
            items[np.uint64(i + n_zeros * (item >> 32 > zero))] = item
        for c in range(n_zeros):
            weights[stand_ins + c] = abs(weights[stand_ins + c])
            items[n_below + c] = zero << 32 | stand_ins + c
        ordered = items[: kept - first + n_zeros]
        gain, cut, below = _best_cut(
            ordered, classes, weights, counts, work, total, entropy, least, TINY * bit
        )
        if cut:
            tests[n_tests, 0] = gain / bit
            tests[n_tests, 1] = gain / (_xlogx(total) - _xlogx(below) - _xlogx(total - below))
            tests[n_tests, 2] = column
            tests[n_tests, 3], tests[n_tests, 4] = items[cut - 1] >> 32, items[cut] >> 32
            n_tests += 1
    return n_tests, kept


@kernel(_nrt=False)
def deal_cells(
    cells: np.ndarray, column: int, rank: int, above: np.ndarray, spare: np.ndarray
) -> int:
    """Note which rows stored in `column` are `above` a rank, and move those rows' cells last.

    Returns the number of other cells. Both parts keep their order.
    """
    for i in range(len(cells)):
        if cells[i, 0] == column:
            above[cells[i, 1] & PIECE] = cells[i, 1] >> 32 > rank
    n_left, n_right = 0, 0
    for i in range(len(cells)):
        place, item = cells[i, 0], cells[i, 1]
        cells[np.uint64(n_left), 0], cells[np.uint64(n_left), 1] = place, item
        spare[np.uint64(n_right), 0], spare[np.uint64(n_right), 1] = place, item
        n_right += above[item & PIECE]
        n_left = i + 1 - n_right
    for i in range(n_right):
        cells[n_left + i, 0], cells[n_left + i, 1] = spare[i, 0], spare[i, 1]
    return n_left
