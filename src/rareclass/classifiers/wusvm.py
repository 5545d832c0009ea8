"""The SVM with weighted under-sampling."""

from dataclasses import KW_ONLY

import numpy as np

from rareclass.classifiers.kernels import check_gamma
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.svm import BaseSVM, Machine, Rows, fit_machine
from rareclass.runtime.checks import check_count, check_number, make_rng


@with_parameters
class WUSVMClassifier(BaseSVM):
    """An SVM that redraws the large class, with more weight near its hyperplane, and refits.

    A reconstruction of WU-SVM from a short description. Each round fits an RBF SVM to the rare
    class and as many rows of the large one, drawn at first uniformly and then by their band of
    distance from the last hyperplane. With more classes, each is set against the rest.

    Parameters
    ----------
    C : float, default=1.0
        The penalty for a row inside the margin.
    gamma : float or "scale", default="scale"
        The kernel's inverse width. "scale" is 1 / the total variance of the scaled columns.
    n_rounds : int, default=5
        The number of fits. One is an SVM after random under-sampling.
    n_bands : int, default=5
        Each band holds twice the rows of the one before, with half the weight. Rows on the
        wrong side of the hyperplane count as the nearest.
    {svm_parameters}
    {decision_parameters}

    Attributes
    ----------
    {svm_attributes}
    {decision_attributes}
    """

    C: float = 1.0
    _: KW_ONLY
    gamma: float | str = "scale"
    n_rounds: int = 5
    n_bands: int = 5

    def _fit_machines(self, rows: Rows) -> list[Machine]:
        check_number(self.C, "C", above=True)
        check_count(self.n_rounds, "n_rounds")
        check_number(check_count(self.n_bands, "n_bands"), "n_bands", 1, 50)
        self.gamma_ = check_gamma(self.gamma) or rows.natural_gamma
        rng = make_rng(self.random_state)
        return [self._fit_side(rows, positive, rng) for positive in rows.sides]

    def _fit_side(self, rows: Rows, positive: np.ndarray, rng: np.random.Generator) -> Machine:
        points, weights = rows.points, rows.weights
        sign = 1 if weights[positive].sum() > weights[~positive].sum() else -1
        is_large = positive == (sign > 0)
        large, rare = np.flatnonzero(is_large), np.flatnonzero(~is_large)

        def fit_to_draw(chances: np.ndarray) -> Machine:
            drawn = large[np.argsort(rng.exponential(size=len(large)) / chances)[: len(rare)]]
            balance = weights[rare].sum() / weights[drawn].sum()
            penalties = self.C * np.r_[weights[rare], balance * weights[drawn]]
            chosen = np.r_[rare, drawn]
            return fit_machine(
                points[chosen], positive[chosen], penalties, self.gamma_, self.n_jobs
            )

        machine = fit_to_draw(np.ones(len(large)))
        for _ in range(self.n_rounds - 1 if len(large) > len(rare) else 0):
            distances = sign * machine(points[large], self.n_jobs)
            machine = fit_to_draw(band_weights(distances, self.n_bands))
        return machine


def band_weights(distances: np.ndarray, n_bands: int) -> np.ndarray:
    """1 for the nearest rows, 1/2 for twice as many behind them, and so on."""
    ranks = np.argsort(np.argsort(distances, kind="stable"))
    return 0.5 ** np.floor(np.log2(1 + ranks * (2.0**n_bands - 1) / len(ranks)))
