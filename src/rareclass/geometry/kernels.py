"""The compiled inner loops of the neighbour search.

They share one file because they call each other, and take whole arrays with positions because
slicing would make threads fight over reference counts.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

from rareclass.runtime.compiled import kernel

LEAF = 64  # rows in a leaf: the lanes of one vector, and the bits of one mask
GROUP = 4  # queries measured against a leaf at once
STRIDE = 8  # columns between two looks at whether a leaf can be given up


class Leaves(NamedTuple):
    """Distinct rows in a KD-tree over their float32 sketches."""

    values: np.ndarray  # the exact rows, duplicates included
    firsts: np.ndarray  # of each distinct row, its position in `values`
    order: np.ndarray  # the distinct rows, leaf after leaf
    blocks: np.ndarray  # (leaf, column, lane) sketches, padded with NaN
    slack: np.ndarray  # of each distinct row, how far rounding can move its sketched distances
    nodes: np.ndarray  # (first leaf, end leaf, left child or 0, axis); the right child is next
    boxes: np.ndarray  # (node, low or high, column)


class Flat(NamedTuple):
    """Distinct rows and their float32 sketches, in input order."""

    values: np.ndarray
    firsts: np.ndarray
    sketches: np.ndarray
    slack: np.ndarray
    norms: np.ndarray  # squared, and short enough that no estimate of a distance is too long


class Ranking(NamedTuple):
    """The best rows so far for each distinct query, and the duplicates of the rows searched."""

    distances: np.ndarray
    indices: np.ndarray
    ties: np.ndarray  # rows left out although as near as the last one listed
    enough: np.ndarray  # a query rests once its whole list is nearer than this
    next_twin: np.ndarray
    sizes: np.ndarray


# Numba's vectoriser cannot keep 4 x 64 sums in registers, so these few steps are written in LLVM.

_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LEAF), ir.VectorType(ir.IntType(32), LEAF)
intrinsic: Any = _intrinsic  # its annotations count the typing context as an argument
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class _Lanes:
    """Emits operations on vectors of one value per row of a leaf."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def width(self, blocks: Any) -> Any:
        return self.builder.extract_value(blocks.shape, 1)

    def at(self, outer: Any, size: Any, inner: Any) -> Any:
        return self.builder.add(self.builder.mul(outer, size), inner)

    def item(self, array: Any, position: Any) -> Any:
        return self.builder.load(self.builder.gep(array.data, [position]))

    def pointer(self, array: Any, position: Any, kind: Any) -> Any:
        return self.builder.gep(self.builder.bitcast(array.data, kind.as_pointer()), [position])

    def load(self, array: Any, position: Any, kind: Any = _FLOATS) -> Any:
        return self.builder.load(self.pointer(array, position, kind), align=4)

    def spread(self, value: Any) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, LEAF), None)
        first = self.builder.insert_element(empty, value, _INT32(0))
        return self.builder.shuffle_vector(first, first, ir.Constant(_INTS, None))

    def new_sum(self) -> Any:
        return cgutils.alloca_once_value(self.builder, ir.Constant(_FLOATS, None))

    def add_square(self, total: Any, left: Any, right: Any) -> None:
        builder = self.builder
        gap = builder.fsub(left, right)
        square = builder.fmul(gap, gap, flags=["contract"])
        builder.store(builder.fadd(builder.load(total), square, flags=["contract"]), total)

    def at_most(self, total: Any, limits: Any) -> Any:
        within = self.builder.fcmp_ordered("<=", self.builder.load(total), limits)
        return self.builder.bitcast(within, _INT64)


@intrinsic
def _lanes_near_box(
    typing: Any, queries: Any, leaf: Any, member: Any, boxes: Any, node: Any, limits: Any
) -> Any:
    """A bit for each query of leaf `leaf + member` that is within its limit of the node's box."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _Lanes(context, builder, signature, arguments)
        queries, leaf, member, boxes, node, limits = lanes.arguments
        leaf = builder.add(leaf, member)
        width, total = lanes.width(queries), lanes.new_sum()
        with cgutils.for_range(builder, width) as column:
            nearest = values = lanes.load(queries, lanes.at(leaf, width, column.index))
            for side, inside in enumerate("><"):
                corner = lanes.at(node, _INT64(2), _INT64(side))
                edge = lanes.spread(lanes.item(boxes, lanes.at(corner, width, column.index)))
                nearest = builder.select(builder.fcmp_ordered(inside, nearest, edge), nearest, edge)
            lanes.add_square(total, values, nearest)
        return lanes.at_most(total, lanes.load(limits, member))

    return types.int64(queries, leaf, member, boxes, node, limits), emit


@intrinsic
def _measure_group(
    typing: Any,
    queries: Any,
    leaf: Any,
    active: Any,
    start: Any,
    blocks: Any,
    target: Any,
    limits: Any,
    keys: Any,
) -> Any:
    """Measure the queries `active[start : start + GROUP]`, counted from `leaf`, against a leaf.

    Returns whether any pair is within its query's limit. If so, `keys` holds the bits of each
    squared distance with the lowest six replaced by the lane, so that keys sort as distances do.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _Lanes(context, builder, signature, arguments)
        queries, leaf, active, start, blocks, target, limits, keys = lanes.arguments
        width, totals = lanes.width(blocks), [lanes.new_sum() for _ in range(GROUP)]
        chosen = [lanes.item(active, builder.add(start, _INT64(i))) for i in range(GROUP)]
        cells = builder.mul(width, _INT64(LEAF))
        starts = [
            lanes.at(
                builder.add(leaf, builder.udiv(lane, _INT64(LEAF))),
                cells,
                builder.urem(lane, _INT64(LEAF)),
            )
            for lane in chosen
        ]
        found = cgutils.alloca_once_value(builder, cgutils.false_bit)
        done = builder.append_basic_block("done")
        with cgutils.for_range_slice(builder, _INT64(0), width, _INT64(STRIDE)) as (first, _):
            end = builder.add(first, _INT64(STRIDE))
            end = builder.select(builder.icmp_signed("<", end, width), end, width)
            with cgutils.for_range(builder, end, start=first) as column:
                values = lanes.load(blocks, lanes.at(target, width, column.index))
                for cell, total in zip(starts, totals, strict=True):
                    query = lanes.item(queries, lanes.at(column.index, _INT64(LEAF), cell))
                    lanes.add_square(total, values, lanes.spread(query))
            hits = _INT64(0)
            for lane, total in zip(chosen, totals, strict=True):
                hits = builder.or_(
                    hits, lanes.at_most(total, lanes.spread(lanes.item(limits, lane)))
                )
            with builder.if_then(builder.icmp_signed("==", hits, _INT64(0))):
                builder.branch(done)
        for position, total in enumerate(totals):
            bits = builder.bitcast(builder.load(total), _INTS)
            key = builder.and_(bits, lanes.spread(_INT32(-LEAF)))
            key = builder.or_(key, ir.Constant(_INTS, list(range(LEAF))))
            builder.store(key, lanes.pointer(keys, _INT64(position), _INTS), align=4)
        builder.store(cgutils.true_bit, found)
        builder.branch(done)
        builder.position_at_end(done)
        return builder.load(found)

    return types.boolean(queries, leaf, active, start, blocks, target, limits, keys), emit


@intrinsic
def _next_key(typing: Any, keys: Any, position: Any, least: Any) -> Any:
    """The smallest of `keys[position]` that is at least `least`, or 2**32 and more if none is."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _Lanes(context, builder, signature, arguments)
        keys, position, least = lanes.arguments
        above = builder.sub(
            lanes.load(keys, position, _INTS), lanes.spread(builder.trunc(least, _INT32))
        )
        smallest = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_INT32, [_INTS]), f"llvm.vector.reduce.umin.v{LEAF}i32"
        )
        return builder.add(builder.zext(builder.call(smallest, [above]), _INT64), least)

    return types.int64(keys, position, least), emit


@intrinsic
def _lowest_bit(typing: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@kernel(_nrt=False, forceinline=True)
def _offer(ranking: Ranking, query: int, distance: float, row: int, copies: int) -> None:
    """Enter a row and its later twins in a query's list, by distance and then by position."""
    distances, indices, ties = ranking.distances, ranking.indices, ranking.ties
    last = distances.shape[1] - 1
    while copies:
        worst, at = distances[query, last], last + 1
        while at and (
            distance < distances[query, at - 1]
            or (distance == distances[query, at - 1] and row < indices[query, at - 1])
        ):
            if at <= last:
                distances[query, at] = distances[query, at - 1]
                indices[query, at] = indices[query, at - 1]
            at -= 1
        if at > last:
            ties[query] += copies if distance == worst else 0
            return
        distances[query, at], indices[query, at] = distance, row
        ties[query] = ties[query] + 1 if distances[query, last] == worst else 0
        copies -= 1
        if copies:
            row = ranking.next_twin[row]


@kernel(_nrt=False, forceinline=True)
def _distance(
    queries: np.ndarray,
    query: int,
    rows: np.ndarray,
    row: int,
    weights: np.ndarray,
    caps: np.ndarray,
) -> float:
    """`caps` is 1 for a nominal column and infinite for the others."""
    total = 0.0
    for column in range(len(weights)):
        step = np.float64(queries[np.uintp(query), column])
        step = (step - rows[np.uintp(row), column]) * weights[column]
        total += min(step * step, caps[column])
    return np.sqrt(total)


@kernel(_nrt=False)
def search_leaves(
    tree: Leaves,
    queries: Leaves,
    first_leaf: int,
    end_leaf: int,
    weights: np.ndarray,
    caps: np.ndarray,
    magnification: float,
    ranking: Ranking,
    limits: np.ndarray,
    keys: np.ndarray,
    active: np.ndarray,
    stack: np.ndarray,
) -> None:
    """Walk the tree once for each party of query leaves, which share what is fetched.

    Sketches only screen: a row within the query's limit, which allows for all their rounding,
    is measured again in float64. The last four arrays are scratch space.
    """
    width, last = tree.blocks.shape[1], ranking.distances.shape[1] - 1
    growth = magnification * (1 + (width + 8) * 2.0**-23)
    party = len(limits) // LEAF
    for leaf in range(first_leaf, end_leaf, party):
        base, n_leaves = leaf * LEAF, min(party, end_leaf - leaf)
        size, searching = min(n_leaves * LEAF, len(queries.order) - base), 0
        for lane in range(len(limits)):
            limits[lane] = -1
            if lane < size and ranking.distances[queries.order[base + lane], last] >= 0:
                searching += 1
                query = queries.order[base + lane]
                limits[lane] = (ranking.distances[query, last] * growth + queries.slack[query]) ** 2
        stack[0, 0], stack[0, 1], top = 0, (1 << n_leaves) - 1, 1
        while top and searching:
            top -= 1
            node, waiting = stack[top, 0], stack[top, 1]
            left, concerned, count = tree.nodes[node, 2], 0, 0
            while waiting:
                member = _lowest_bit(waiting)
                waiting &= waiting - 1
                near = _lanes_near_box(queries.blocks, leaf, member, tree.boxes, node, limits)
                concerned |= (near != 0) << member
                while near:
                    active[count] = member * LEAF + _lowest_bit(near)
                    near = 0 if left else near & (near - 1)
                    count += 1
            if count == 0:
                continue
            if left:
                # Go first to the side of one of the queries still concerned.
                lane, axis = active[0], tree.nodes[node, 3]
                value = queries.blocks[leaf + lane // LEAF, axis, lane % LEAF]
                is_left = value <= tree.boxes[left, 1, axis]
                stack[top, 0], stack[top + 1, 0] = left + is_left, left + 1 - is_left
                stack[top, 1] = stack[top + 1, 1] = concerned
                top += 2
                continue
            for spare in range(GROUP - 1):
                active[count + spare] = active[0]
            target = tree.nodes[node, 0]
            for start in range(0, count, GROUP):
                if not _measure_group(
                    queries.blocks, leaf, active, start, tree.blocks, target, limits, keys
                ):
                    continue
                for position in range(min(GROUP, count - start)):
                    lane = active[start + position]
                    key = _next_key(keys, position, 0)
                    while key <= np.float32(limits[lane]).view(np.int32) | (LEAF - 1):
                        query = queries.order[base + lane]
                        found = tree.order[target * LEAF + key % LEAF]
                        asking, row = queries.firsts[query], tree.firsts[found]
                        exact = _distance(queries.values, asking, tree.values, row, weights, caps)
                        _offer(ranking, query, exact, row, ranking.sizes[found])
                        worst = ranking.distances[query, last]
                        if worst < ranking.enough[query]:
                            limits[lane] = -1
                            searching -= 1
                        else:
                            limits[lane] = (worst * growth + queries.slack[query]) ** 2
                        key = _next_key(keys, position, key + 1)


@kernel(_nrt=False, forceinline=True)
def _keep_if_low(lowest: np.ndarray, value: float) -> None:
    """Enter a value in a sorted list of the lowest so far."""
    rank = len(lowest) - 1
    if value < lowest[rank]:
        while rank and lowest[rank - 1] > value:
            lowest[rank] = lowest[rank - 1]
            rank -= 1
        lowest[rank] = value


@kernel(_nrt=False)
def search_block(
    rows: Flat,
    start: int,
    queries: Flat,
    asking: np.ndarray,
    products: np.ndarray,
    weights: np.ndarray,
    caps: np.ndarray,
    magnification: float,
    ranking: Ranking,
    estimates: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """Measure the rows from `start` on that the products of their sketches leave in reach.

    The k likeliest go first, which puts nearly all others out of it.
    """
    last, growth = len(lowest) - 1, magnification * (1 + 2.0**-20)
    for position in range(len(asking)):
        query = asking[position]
        norm, source, slack = queries.norms[query], queries.firsts[query], queries.slack[query]
        limit = (ranking.distances[query, last] * growth + slack) ** 2
        for rank in range(len(lowest)):
            lowest[rank] = limit
        for at in range(products.shape[1]):
            estimate = norm + rows.norms[np.uintp(start + at)] - 2.0 * products[position, at]
            estimates[at] = estimate if estimate < np.inf else -np.inf
            _keep_if_low(lowest, estimates[at])
        for bar in (lowest[last], np.inf):
            for at in range(products.shape[1]):
                if estimates[at] <= limit and estimates[at] <= bar:
                    estimates[at], row = np.nan, rows.firsts[start + at]
                    exact = _distance(queries.values, source, rows.values, row, weights, caps)
                    _offer(ranking, query, exact, row, ranking.sizes[start + at])
                    worst = ranking.distances[query, last]
                    resting = worst < ranking.enough[query]
                    limit = np.nan if resting else (worst * growth + slack) ** 2


class SparseRows(NamedTuple):
    """The arrays of a CSR matrix."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


@kernel(_nrt=False)
def search_sparse(
    rows: SparseRows,
    transposed: SparseRows,
    norms: np.ndarray,
    firsts: np.ndarray,
    sizes: np.ndarray,
    queries: SparseRows,
    asking: np.ndarray,
    ranking: Ranking,
    products: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Screen distinct rows by dot products from an inverted index, then measure them exactly."""
    last = ranking.distances.shape[1] - 1
    doubt = (len(transposed.starts) + 8) * 2.0**-51  # allows for cancellation
    for position in range(len(asking)):
        query = asking[position]
        start, end, norm = queries.starts[query], queries.starts[query + 1], 0.0
        for entry in range(start, end):
            column, value = queries.columns[entry], queries.values[entry]
            norm += value * value
            for other in range(transposed.starts[column], transposed.starts[column + 1]):
                at = np.uintp(other)
                products[np.uintp(transposed.columns[at])] += value * transposed.values[at]
        # The k-th lowest upper bound spares measuring rows that later ones would displace.
        for rank in range(len(bounds)):
            bounds[rank] = ranking.distances[query, last] ** 2
        for row in range(len(norms)):
            _keep_if_low(bounds, (norm + norms[row]) * (1 + doubt) - 2 * products[row])
        limit = bounds[last]
        for row in range(len(norms)):
            estimate = (norm + norms[row]) * (1 - doubt) - 2 * products[row]
            products[row] = 0
            if estimate > limit:
                continue
            ours, theirs, their_end, total = start, rows.starts[row], rows.starts[row + 1], 0.0
            while ours < end and theirs < their_end:
                lead = rows.columns[np.uintp(theirs)] - queries.columns[np.uintp(ours)]
                step = queries.values[np.uintp(ours)] * (lead >= 0)
                step -= rows.values[np.uintp(theirs)] * (lead <= 0)
                ours, theirs, total = ours + (lead >= 0), theirs + (lead <= 0), total + step * step
            for entry in range(ours, end):
                total += queries.values[entry] * queries.values[entry]
            for entry in range(theirs, their_end):
                total += rows.values[entry] * rows.values[entry]
            _offer(ranking, query, np.sqrt(total), firsts[row], sizes[row])
            worst = ranking.distances[query, last]
            limit = -np.inf if worst < ranking.enough[query] else min(limit, worst * worst)
