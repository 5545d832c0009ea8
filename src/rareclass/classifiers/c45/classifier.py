"""C4.5 as an estimator, and the steps between a `Dataset` and the array-level learner."""

from dataclasses import KW_ONLY

import numpy as np
from scipy import sparse

from rareclass.classifiers.base import Classifier
from rareclass.classifiers.blocks import in_blocks
from rareclass.classifiers.c45.growth import Grower, Rules, Scratch
from rareclass.classifiers.c45.sorting import Head
from rareclass.classifiers.c45.sparse_growth import SparseGrower
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.training import weights_of
from rareclass.geometry.points import Matrix
from rareclass.runtime.checks import check_count, check_flag, check_number
from rareclass.tables import Dataset

MOST_SPARSE_CELLS = 100_000_000  # of a table with gaps: about 3 GB once dense and sorted


@with_parameters
class C45Classifier(Classifier):
    """Quinlan's C4.5 decision tree, release 8, as in Weka's J48.

    Each test is the one of best gain ratio among those of at least average gain. A text or
    category column splits into a branch per level, and a row with a missing value goes down
    every branch in part. Sample weights count as rows, and are scaled up if their mean is below 1.

    Parameters
    ----------
    max_depth : int, default=None
        The most tests on the way to a leaf. None sets no limit.
    min_samples_leaf : int, default=2
        The weight that at least two branches of a test must have.
    prune : bool, default=True
        Whether to prune by estimated errors, with subtree raising.
    confidence : float, default=0.25
        Above 0 and at most 0.5. Lower values prune harder.
    {decision_parameters}
    n_jobs : int, default=None
        The number of threads. None means all cores.

    Attributes
    ----------
    tree_ : Tree
        The nodes, as a named tuple of arrays.
    n_leaves_ : int
        The number of leaves that training rows reached.
    depth_ : int
        The most tests on the way to a leaf.
    {decision_attributes}
    """

    _: KW_ONLY
    max_depth: int | None = None
    min_samples_leaf: int = 2
    prune: bool = True
    confidence: float = 0.25

    def _fit(self, data: Dataset) -> None:
        rules = rules_of(self)
        self.tree_ = grower_for(data, self.n_jobs).grow(row_counts(data), rules)
        self.n_leaves_, self.depth_ = self.tree_.n_leaves, self.tree_.depth

    def _scores(self, matrix: Matrix) -> np.ndarray:
        return in_blocks(self.tree_.shares, matrix, self.n_jobs)

    @property
    def _scores_are_probabilities(self) -> bool:
        return True


def rules_of(tree: C45Classifier) -> Rules:
    """A tree's parameters, checked."""
    confidence = check_number(tree.confidence, "confidence", 1e-9, 0.5)
    prune = check_flag(tree.prune, "prune")
    return Rules(
        None if tree.max_depth is None else check_count(tree.max_depth, "max_depth"),
        float(check_count(tree.min_samples_leaf, "min_samples_leaf")),
        confidence if prune else None,
    )


def row_counts(data: Dataset) -> np.ndarray:
    """Weights as numbers of rows. Ones that sum to 1, say, would leave no node enough to split."""
    weights = weights_of(data)
    return weights / min(1.0, weights.mean())


def grower_for(
    data: Dataset, n_jobs: int | None, scratch: Scratch | None = None, head: Head | None = None
) -> Grower | SparseGrower:
    matrix, n_classes = data.matrix, len(data.labels)
    if sparse.issparse(matrix):
        if not np.isnan(matrix.data).any():
            return SparseGrower(matrix, data.classes, n_classes)
        n_rows, n_columns = matrix.shape
        if n_rows * n_columns > MOST_SPARSE_CELLS:
            raise ValueError(
                f"C4.5 trains on a dense copy of sparse input with gaps, and {n_rows:,} rows by "
                f"{n_columns:,} columns exceed its limit of {MOST_SPARSE_CELLS:,} cells. Replace "
                "each NaN by a number."
            )
        matrix = matrix.toarray()
    return Grower(matrix, data.n_levels, data.classes, n_classes, n_jobs, scratch, head)
