"""Weighted ridge regression, on a whole kernel matrix or on features made block by block.

`features` maps rows to a dense block: kernel values at landmarks, or random hidden units.
Normal equations of disjoint rows add up, so parts may be computed anywhere and merged.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg

from rareclass.runtime.threads import spans, thread_map

Features = Callable[[Any], np.ndarray]

CACHED_CELLS = 2**17  # a block that is passed over several times stays in the cache
PRODUCT_CELLS = 2**21  # a block that is multiplied by itself amortises the square result
TILE = 128
MOST_INVERTED = 4000  # in one call
MOST_PARTS = 8  # fixed, so that sums are taken in one order for any number of threads


def map_blocks(
    function: Callable[[slice], np.ndarray], n_rows: int, width: int, n_jobs: int | None
) -> np.ndarray:
    """Stack `function` of consecutive blocks of rows, each of which takes `width` cells."""
    blocks = spans(n_rows, max(64, CACHED_CELLS // width))
    return np.concatenate(thread_map(function, blocks, n_jobs))


def predict(features: Features, rows: Any, coef: np.ndarray, n_jobs: int | None) -> np.ndarray:
    return map_blocks(lambda block: features(rows[block]) @ coef, len(rows), len(coef), n_jobs)


def bytes_needed(n_rows: int, width: int) -> int:
    """For `normal_equations` and their solution: a square for each part, and three to work in."""
    return 8 * width**2 * (3 + min(MOST_PARTS, 1 + n_rows * width // PRODUCT_CELLS))


def normal_equations(
    features: Features,
    width: int,
    rows: Any,
    targets: np.ndarray,
    weights: np.ndarray,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """HᵀWH and HᵀWY, where H is `features(rows)`, which has `width` columns."""
    blocks = spans(len(targets), PRODUCT_CELLS // width)

    def part(first: int) -> tuple[np.ndarray, np.ndarray]:
        gram, moments = np.zeros((width, width)), np.zeros((width, targets.shape[1]))
        for block in blocks[first::MOST_PARTS]:
            roots = np.sqrt(weights[block])[:, None]
            hidden = features(rows[block])
            hidden *= roots
            gram += hidden.T @ hidden
            moments += hidden.T @ (roots * targets[block])
        return gram, moments

    (gram, moments), *others = thread_map(part, range(min(MOST_PARTS, len(blocks))), n_jobs)
    for other_gram, other_moments in others:
        gram += other_gram
        moments += other_moments
    return gram, moments


def solve(gram: np.ndarray, moments: np.ndarray, penalty: np.ndarray, C: float) -> np.ndarray:
    """The coefficients b with the least weighted squared error + bᵀ penalty b / C."""
    factor = _factor(_regularised(gram, penalty, C), 1)
    return linalg.cho_solve((factor, True), moments, check_finite=False)


def leave_one_out(
    features: Features,
    rows: Any,
    targets: np.ndarray,
    weights: np.ndarray,
    equations: tuple[np.ndarray, np.ndarray],
    penalty: np.ndarray,
    Cs: Sequence[float],
    n_jobs: int | None,
) -> np.ndarray:
    """Predictions, shaped (row, C, target), for rows of `equations` as if each were left out."""
    gram, moments = equations
    # One change of basis makes the system diagonal for every C.
    basis = _inverse_factor(_factor(_regularised(gram, penalty, max(Cs)), n_jobs)).T
    shrink = np.ones((len(gram), 1))
    if len(Cs) > 1:
        strengths, turn = np.linalg.eigh(basis.T @ penalty @ basis)
        basis = basis @ turn
        shrink = 1 / (1 + np.outer(strengths.clip(0), 1 / np.array(Cs) - 1 / max(Cs)))
    coef = (shrink[:, :, None] * (basis.T @ moments)[:, None]).reshape(len(gram), -1)

    def left_out(block: slice) -> np.ndarray:
        hidden = features(rows[block]) @ basis
        errors = targets[block, None] - (hidden @ coef).reshape(len(hidden), len(Cs), -1)
        leverage = weights[block, None] * (np.square(hidden, out=hidden) @ shrink)
        return targets[block, None] - errors / (1 - leverage).clip(1e-12)[:, :, None]

    return map_blocks(left_out, len(targets), max(1, len(gram) // 4), n_jobs)


def solve_exact(
    kernel: np.ndarray, targets: np.ndarray, weights: np.ndarray, C: float, n_jobs: int | None
) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
    """(W⁻¹/C + kernel)⁻¹ targets, and a function for the leave-one-out predictions.

    Overwrites `kernel`, of which only the upper triangle is read.
    """
    kernel[np.diag_indices_from(kernel)] += 1 / (C * weights)
    factor = _factor(kernel, n_jobs)
    coef = linalg.cho_solve((factor, True), targets, check_finite=False)

    def left_out() -> np.ndarray:
        inverse = _inverse_factor(factor)
        return targets - coef / np.einsum("ij,ij->j", inverse, inverse)[:, None]

    return coef, left_out


def _regularised(gram: np.ndarray, penalty: np.ndarray, C: float) -> np.ndarray:
    system = gram + penalty / C
    # Near-equal features make the system singular; lift it just above its rounding error.
    system[np.diag_indices_from(system)] += 1e-14 * np.trace(system) + 1e-300
    return system


def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor, in place."""
    factor, failed = linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed or not np.isfinite(factor.diagonal()).all():
        raise ValueError(
            "The kernel's values are too large for this C to be solved accurately. "
            "Use scale=True or a smaller C."
        )
    return factor


def _factor(matrix: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """`_cholesky`; if large, in short steps on threads, with one result for any number of them."""
    if len(matrix) < 8 * TILE:
        return _cholesky(matrix)

    def update(band: slice, columns: slice) -> None:
        matrix[band, columns] -= matrix[: band.start, band].T @ matrix[: band.start, columns]

    def finish(band: slice, inverse: np.ndarray, columns: slice) -> None:
        update(band, columns)
        matrix[band, columns] = inverse @ matrix[band, columns]
        matrix[columns, band] = 0

    for band in spans(len(matrix), TILE):
        update(band, band)
        corner = _cholesky(matrix[band, band].copy())
        matrix[band, band] = corner.T
        rest = [slice(at, at + 3 * TILE) for at in range(band.stop, len(matrix), 3 * TILE)]
        thread_map(partial(finish, band, _inverse_factor(corner)), rest, n_jobs)
    return matrix.T


def _inverse_factor(factor: np.ndarray) -> np.ndarray:
    """In place. A large one goes band by band, since one long call would not hear Ctrl-C."""
    if len(factor) <= MOST_INVERTED:
        return linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    for band in spans(len(factor), 2 * TILE):
        corner = _inverse_factor(factor[band, band].copy())
        for columns in spans(band.start, 8 * TILE):
            done = slice(columns.start, band.start)
            factor[band, columns] = -corner @ (factor[band, done] @ factor[done, columns])
        factor[band, band] = corner
    return factor
