"""The SVM with a penalty of its own for each row."""

from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY

import numpy as np

from rareclass.classifiers import ridge
from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.folds import Split
from rareclass.classifiers.levels import local_coordinates
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.regression import class_scores, spread_over_classes
from rareclass.classifiers.svm import (
    BaseSVM,
    Machine,
    Rows,
    fit_machine,
    rbf_basis,
)
from rareclass.classifiers.training import Training
from rareclass.classifiers.tuning import best_of, check_grid, merit
from rareclass.geometry.dual import Dual
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.checks import check_number, make_rng
from rareclass.runtime.threads import thread_map

GAMMA_FACTORS = (1 / 16, 1 / 4, 1.0, 4.0)
MOST_SEARCH_ROWS = 1000


@with_parameters
class PenaltySVMClassifier(BaseSVM):
    """An SVM that charges more for errors on rare rows, and less on rows that look like noise.

    A reconstruction from a short description. Row i's penalty is C · r · (1 − dᵢ / (max d + ε)),
    where dᵢ is its distance to the centre of its class, and r is 1 for the large class and the
    ratio of the class sizes for the rare one. The kernel is RBF, and C and gamma are chosen on
    the inner folds. With more classes, each is set against the rest.

    Parameters
    ----------
    Cs : sequence of float, default=(0.1, 1, 10, 100)
        The values of C to try.
    gammas : sequence of float, default=None
        The values of gamma to try. None is 1/16, 1/4, 1 and 4 over the total variance of the
        scaled columns. With one C and one gamma there is no search.
    epsilon : float, default=0.1
        ε, as a share of the largest distance in the class.
    {svm_parameters}
    {decision_parameters}

    Attributes
    ----------
    C_ : float
        The chosen C.
    Cs_, gammas_ : ndarray
        The values tried, ascending.
    cv_scores_ : ndarray of shape (n_gammas, n_Cs)
        Each candidate's merit, as in `KELMClassifierCV`, when trained on at most 1,000 weighted
        rows of each fold. NaN without a search.
    {svm_attributes}
    {decision_attributes}
    """

    Cs: Sequence[float] = (0.1, 1, 10, 100)
    _: KW_ONLY
    gammas: Sequence[float] | None = None
    epsilon: float = 0.1

    _tunes_itself = True

    def _fit_machines(self, rows: Rows) -> list[Machine]:
        def fit_side(side: tuple[np.ndarray, np.ndarray]) -> Machine:
            return fit_machine(rows.points, side[0], self.C_ * side[1], self.gamma_, self.n_jobs)

        sides = zip(rows.sides, penalties(rows, self.epsilon), strict=True)
        return thread_map(fit_side, sides, self.n_jobs)

    @serial_blas()
    def _fit_training(self, training: Training, hold_out: bool) -> HeldOut | None:
        check_number(self.epsilon, "epsilon", above=True)
        data, self.Cs_ = training.part(), check_grid(self.Cs, "Cs")
        if self.gammas is None:
            natural = Rows.of(data, self.scale, self.n_jobs).natural_gamma
            self.gammas_ = natural * np.array(GAMMA_FACTORS)
        else:
            self.gammas_ = check_grid(self.gammas, "gammas")
        self.cv_scores_ = np.full((len(self.gammas_), len(self.Cs_)), np.nan)
        if self.cv_scores_.size > 1:
            self._search(training)
        best = best_of(self.cv_scores_)
        self.gamma_, self.C_ = float(self.gammas_[best[0]]), float(self.Cs_[best[1]])
        self._fit(data)
        return self._score_folds(training, lambda _: copy(self)) if hold_out else None

    def _search(self, training: Training) -> None:
        rng = make_rng(self.random_state)
        parts = [self._try_fold(training, split, rng) for split in training.splits]
        outputs, tested = np.concatenate(parts, axis=1), training.tested
        for gamma, C in np.ndindex(self.cv_scores_.shape):
            held_out = training.held_out(tested, class_scores(outputs[gamma, :, C]))
            self.cv_scores_[gamma, C] = merit(held_out, self._common)

    def _try_fold(self, training: Training, split: Split, rng: np.random.Generator) -> np.ndarray:
        """Outputs shaped (gamma, held-out row, C, machine). All C share a kernel matrix."""
        data, held_out = training.fold(split)
        rows = Rows.of(data, self.scale, self.n_jobs)
        some = spread_over_classes(rows.classes, MOST_SEARCH_ROWS, rng)
        classes, points, unseen = (
            rows.classes[some],
            rows.points[some],
            rows.scaler.points(held_out),
        )
        stands_for = (np.bincount(rows.classes) / np.bincount(classes))[classes]
        sides = [
            (positive[some], costs[some] * stands_for)
            for positive, costs in zip(rows.sides, penalties(rows, self.epsilon), strict=True)
        ]

        def try_gamma(gamma: float) -> np.ndarray:
            matrix = rbf_basis(gamma, points)(points)
            fits = [
                Dual.start(side, C * costs).solve(matrix) for C in self.Cs_ for side, costs in sides
            ]
            coef, intercepts = np.array([fit.coef for fit in fits]), [fit.intercept for fit in fits]
            support = np.flatnonzero(coef.any(axis=0))
            basis = rbf_basis(gamma, points[support])
            outputs = ridge.predict(basis, unseen, coef.T[support], self.n_jobs) + intercepts
            return outputs.reshape(len(unseen), len(self.Cs_), -1)

        return np.stack(thread_map(try_gamma, self.gammas_, self.n_jobs))


def penalties(rows: Rows, epsilon: float) -> list[np.ndarray]:
    """For each machine, every row's penalty at C = 1."""
    trusted = rows.weights.copy()
    for code in np.unique(rows.classes):
        members = np.flatnonzero(rows.classes == code)
        coordinates, weights = local_coordinates(rows.points[members]), rows.weights[members]
        centre = weights @ coordinates / weights.sum()
        squares = (coordinates * coordinates).sum(axis=1) - 2 * (coordinates @ centre)
        distances = np.sqrt((squares + centre @ centre).clip(0))
        if len(members) > 1 and distances.any():
            trusted[members] *= 1 - distances / (distances.max() * (1 + epsilon))

    def balanced(positive: np.ndarray) -> np.ndarray:
        totals = np.bincount(positive, rows.weights)
        return trusted * (totals.max() / totals)[positive.astype(np.intp)]

    return [balanced(positive) for positive in rows.sides]
