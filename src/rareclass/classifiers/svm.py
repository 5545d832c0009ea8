"""What the support vector machines share: their rows, their solver and their scores."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np

from rareclass.classifiers import ridge
from rareclass.classifiers.base import Classifier
from rareclass.classifiers.kernels import Basis, Kernel, natural_gamma
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.regression import class_scores, spread_over_classes
from rareclass.classifiers.training import weights_of
from rareclass.geometry.dual import TOLERANCE, Dual
from rareclass.geometry.duplicates import find_duplicates
from rareclass.geometry.points import Matrix, Points, take_rows
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.checks import Seed
from rareclass.tables import Dataset, Scaler

FIRST_ROWS = 3000


@dataclass(frozen=True)
class Rows:
    """The distinct labelled rows of a data set, each with its copies' total weight.

    Their order depends on their values alone, and so do draws and the solver's path.
    """

    scaler: Scaler
    points: Points
    classes: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, data: Dataset, scale: bool, n_jobs: int | None) -> Self:
        scaler = Scaler.fit(
            data.matrix, data.n_levels, scale=scale, row_weights=data.weights, n_jobs=n_jobs
        )
        cells = find_duplicates(data.matrix).groups * len(data.labels) + data.classes
        _, firsts, copies = np.unique(cells, return_index=True, return_inverse=True)
        points = scaler.points(take_rows(data.matrix, firsts))
        numbers = points.numbers()
        places = numbers @ np.random.default_rng(0).random(numbers.shape[1])
        order = np.lexsort((places, data.classes[firsts]))
        weights = np.bincount(copies, weights_of(data))
        return cls(scaler, points[order], data.classes[firsts[order]], weights[order])

    @property
    def natural_gamma(self) -> float:
        return natural_gamma("rbf", self.points, self.weights)

    @property
    def sides(self) -> list[np.ndarray]:
        """A mask of the positive rows of each machine: the second class, or each in turn."""
        n_classes = self.classes.max() + 1
        return [self.classes == code for code in range(int(n_classes == 2), n_classes)]


class Machine(NamedTuple):
    """A fitted SVM with an RBF kernel."""

    basis: Basis
    coef: np.ndarray
    intercept: float

    def __call__(self, points: Points, n_jobs: int | None) -> np.ndarray:
        return ridge.predict(self.basis, points, self.coef, n_jobs) + self.intercept


def rbf_basis(gamma: float, centres: Points) -> Basis:
    return Basis(Kernel("rbf", gamma, 1, 0), centres)


def fit_machine(
    points: Points, positive: np.ndarray, penalties: np.ndarray, gamma: float, n_jobs: int | None
) -> Machine:
    """The SVM whose penalty for row i is `penalties[i]`.

    Rows beyond the margin do not affect the solution. So this fits a few rows, adds those that
    the result leaves inside the margin, and repeats until there are none.
    """
    active = spread_over_classes(positive.astype(np.intp), FIRST_ROWS, np.random.default_rng(0))
    dual = Dual.start(positive, penalties)
    targets = dual.residuals.copy()
    while True:
        part = dual.take(active)
        machine = _fit_all(points[active], part, gamma, n_jobs)
        if len(active) == len(points):
            return machine
        rest = np.delete(np.arange(len(points)), active)
        outputs = machine(points[rest], n_jobs)
        margins = targets[rest] * outputs
        if margins.min() > 1 - TOLERANCE:
            return machine
        dual.coef[active], dual.residuals[active] = part.coef, part.residuals
        dual.residuals[rest] = targets[rest] - outputs + machine.intercept
        # Rows just beyond the margin come along, or each would cost another round.
        near = np.flatnonzero(margins < 1.2)
        active = np.union1d(active, rest[near[np.argsort(margins[near])[: len(active)]]])


def _fit_all(points: Points, dual: Dual, gamma: float, n_jobs: int | None) -> Machine:
    basis = rbf_basis(gamma, points)

    def sums_of(rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        some = basis.prepared(points[rows])
        return ridge.map_blocks(
            lambda block: coef @ basis.values(*some, block), len(points), len(rows), n_jobs
        )

    dual.solve_in_parts(lambda rows: basis(points[rows], rows), sums_of)
    support = np.flatnonzero(dual.coef)
    return Machine(rbf_basis(gamma, points[support]), dual.coef[support], dual.intercept)


@with_parameters
class BaseSVM(Classifier):
    """One machine for two classes, or one for each class against the rest."""

    _: KW_ONLY
    scale: bool = True
    random_state: Seed = 0

    shared_docs = Classifier.shared_docs | {
        "{svm_parameters}": """scale : bool, default=True
        Whether columns are standardised. Sparse input never is.
    random_state : int, Generator, RandomState or None, default=0
        Draws the rows.
    n_jobs : int, default=None
        Threads; None is all cores.""",
        "{svm_attributes}": """gamma_ : float
        The kernel's gamma.
    n_support_ : ndarray
        The number of support vectors of each machine: one for two classes, else one per class.""",
    }

    @abstractmethod
    def _fit_machines(self, rows: Rows) -> list[Machine]:
        """A machine for each of `rows.sides`."""

    @serial_blas()
    def _fit(self, data: Dataset) -> None:
        rows = Rows.of(data, self.scale, self.n_jobs)
        self._scaler, self._machines = rows.scaler, self._fit_machines(rows)
        self.n_support_ = np.array([len(machine.coef) for machine in self._machines])

    @serial_blas()
    def _scores(self, matrix: Matrix) -> np.ndarray:
        points = self._scaler.points(matrix)
        outputs = [machine(points, self.n_jobs) for machine in self._machines]
        return class_scores(np.column_stack(outputs))
