"""The fitted members of an ensemble, behind one interface."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from rareclass.geometry.points import Matrix
from rareclass.runtime.compiled import as_input


class Member(Protocol):
    def votes(self, matrix: Matrix) -> np.ndarray:
        """A class code for each row."""

    def shares(self, matrix: Matrix) -> np.ndarray:
        """Each row's probabilities, a column per class."""


@dataclass(frozen=True)
class EstimatorMember:
    """A scikit-learn classifier that was fitted on class codes, or else on `labels`."""

    estimator: Any
    n_classes: int
    labels: np.ndarray | None = None

    def votes(self, matrix: Matrix) -> np.ndarray:
        return self._codes(self.estimator.predict(matrix))

    def shares(self, matrix: Matrix) -> np.ndarray:
        if is_plain_tree(self.estimator) and matrix.dtype == np.float32:
            # Checking the rows again for every tree would take longer than walking it.
            leaves = self.estimator.apply(matrix, check_input=sparse.issparse(matrix))
            table = np.zeros((self.estimator.tree_.node_count, self.n_classes))
            table[:, self._codes(self.estimator.classes_)] = self.estimator.tree_.value[:, 0]
            return table.take(leaves, axis=0)
        if not hasattr(self.estimator, "predict_proba"):
            return np.eye(self.n_classes)[self.votes(matrix)]
        shares = np.zeros((matrix.shape[0], self.n_classes))
        shares[:, self._codes(self.estimator.classes_)] = self.estimator.predict_proba(matrix)
        return shares

    @property
    def feature_importances_(self) -> np.ndarray:
        return self.estimator.feature_importances_

    def _codes(self, classes: Any) -> np.ndarray:
        if self.labels is None:
            return np.asarray(classes, np.intp)
        return self.labels.searchsorted(classes)


@dataclass(frozen=True)
class Narrowed:
    """A member that sees only some of the `width` columns that the others take."""

    member: Any
    columns: np.ndarray
    width: int

    def votes(self, matrix: Matrix) -> np.ndarray:
        return self.member.votes(self._narrow(matrix))

    def shares(self, matrix: Matrix) -> np.ndarray:
        return self.member.shares(self._narrow(matrix))

    @property
    def feature_importances_(self) -> np.ndarray:
        return np.bincount(self.columns, self.member.feature_importances_, self.width)

    def _narrow(self, matrix: Matrix) -> Matrix:
        part = matrix[:, self.columns]
        return part if sparse.issparse(part) else as_input(part)


def unwrapped(member: Member) -> Any:
    """The fitted estimator in a member, or else the member."""
    inner = member.member if isinstance(member, Narrowed) else member
    return inner.estimator if isinstance(inner, EstimatorMember) else inner


def is_plain_tree(estimator: Any) -> bool:
    return type(estimator) is DecisionTreeClassifier
