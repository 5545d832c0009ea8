"""A KELM that chooses its own C and kernel width."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np

from rareclass.classifiers import ridge
from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.folds import Split
from rareclass.classifiers.kelm import BaseKELM, nystrom
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.regression import Regression, class_scores, spread_over_classes
from rareclass.classifiers.training import MANY_ROWS, Training, weights_of
from rareclass.classifiers.tuning import best_of, check_grid, merit
from rareclass.geometry.points import Points
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.checks import make_rng
from rareclass.runtime.limits import check_memory
from rareclass.runtime.threads import thread_map
from rareclass.tables import Dataset

GAMMA_FACTORS = (1 / 64, 1 / 16, 1 / 4, 1.0, 4.0)
FEWEST_LANDMARKS = 128
MOST_FOLD_ROWS = 30_000


@with_parameters
class KELMClassifierCV(BaseKELM):
    """A `KELMClassifier` whose C and gamma are chosen on held-out rows.

    Candidates are scored by leave-one-out, with duplicates left out together. With `cv` or
    `groups`, inside a `ResampledClassifier` or past 30,000 rows, they are scored on folds of the
    real rows. The search runs on a few hundred landmarks, and the winner is fitted in full.

    Parameters
    ----------
    Cs : sequence of float, default=None
        The values of C to try. None is the powers of ten from about 1 / the number of rows
        to 1,000, both divided by the mean weight of a distinct row.
    gammas : sequence of float, default=None
        The values of gamma to try. None is 1/64, 1/16, 1/4, 1 and 4 times `gamma="scale"`.
    {kelm_parameters}
    {decision_parameters}

    Attributes
    ----------
    C_ : float
        The chosen C.
    Cs_, gammas_ : ndarray
        The values tried, ascending.
    cv_scores_ : ndarray of shape (n_gammas, n_Cs)
        Each candidate's merit on held-out rows: half its average precision plus a quarter each
        of the F and G-mean of its own decision, averaged over all classes but the largest.
    {kelm_attributes}
    {decision_attributes}
    """

    Cs: Sequence[float] | None = None
    _: KW_ONLY
    gammas: Sequence[float] | None = None

    _tunes_itself = True

    def _settings(self, problem: Regression) -> tuple[float, float]:
        return self.C_, self.gamma_

    @serial_blas()
    def _fit_training(self, training: Training, hold_out: bool) -> HeldOut | None:
        problem = self._pose(training.part())
        self.Cs_ = _default_Cs(problem) if self.Cs is None else check_grid(self.Cs, "Cs")
        if self.gammas is None:
            self.gammas_ = self._natural_gamma(problem) * np.array(GAMMA_FACTORS)
        else:
            self.gammas_ = check_grid(self.gammas, "gammas")
        if self.kernel == "linear":
            self.gammas_ = self.gammas_[:1]
        n_outputs = self.Cs_.size * self.gammas_.size * problem.targets.shape[1]
        way_out = "Give fewer Cs or gammas, or use KELMClassifier."
        check_memory(16 * len(training.data) * n_outputs, "The candidates' scores", way_out)
        rng, n_rows = make_rng(self.random_state), len(problem.points)
        if training.may_leave_one_out and n_rows <= MOST_FOLD_ROWS:
            rows, outputs = np.arange(len(training.data)), self._try_leaving_out(problem, rng)
        else:
            total = problem.weights.sum()
            parts = [self._try_fold(training, split, total, rng) for split in training.splits]
            rows, outputs = training.tested, np.concatenate(parts, axis=1)

        def candidate(index: Sequence[Any]) -> HeldOut:
            return training.held_out(rows, class_scores(outputs[index[0], :, index[1]]))

        grid = len(self.gammas_), len(self.Cs_)
        threads = self.n_jobs if len(rows) > 5000 else 1
        merits = thread_map(lambda i: merit(candidate(i), self._common), np.ndindex(grid), threads)
        self.cv_scores_ = np.reshape(merits, grid)
        if training.may_leave_one_out and self._landmark_count(n_rows) == n_rows > FEWEST_LANDMARKS:
            self._rescore_narrow_kernels(training, problem)
        best = best_of(self.cv_scores_)
        self.gamma_, self.C_ = float(self.gammas_[best[0]]), float(self.Cs_[best[1]])
        if hold_out and training.may_leave_one_out:
            return self._learn_and_leave_out(training, problem)
        self._learn(problem)
        return candidate(best) if hold_out else None

    def _rescore_narrow_kernels(self, training: Training, problem: Regression) -> None:
        """Landmarks undersell narrow kernels, so score the two narrowest exactly, at one C."""
        for scores, gamma in zip(self.cv_scores_[-2:], self.gammas_[-2:], strict=True):
            best = scores.argmax()
            self.C_, self.gamma_ = float(self.Cs_[best]), float(gamma)
            scores[best] = merit(self._learn_and_leave_out(training, problem), self._common)

    def _try_leaving_out(self, problem: Regression, rng: np.random.Generator) -> np.ndarray:
        """Outputs shaped (gamma, row, C, target)."""
        landmarks = self._search_landmarks(problem, rng)

        def try_gamma(gamma: float) -> np.ndarray:
            model = nystrom(problem, self._kernel(gamma), landmarks, self.n_jobs)
            return model.leave_one_out(self.Cs_.tolist())[problem.distinct]

        return self._each_gamma(try_gamma, problem)

    def _try_fold(
        self, training: Training, split: Split, total: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Outputs shaped (gamma, held-out row, C, target).

        `total` is the weight of the final fit. C grows to make up for the weight that the fold
        lacks, so that its scores are on the scale of the final model's.
        """
        data, held_out = training.fold(split)
        problem = self._pose(_thinned(data, rng))
        landmarks = self._search_landmarks(problem, rng)
        Cs = self.Cs_ * total / problem.weights.sum()
        unseen = problem.scaler.points(held_out)

        def try_gamma(gamma: float) -> np.ndarray:
            model = nystrom(problem, self._kernel(gamma), landmarks, self.n_jobs)
            coef = np.hstack([model.solve(C) for C in Cs])
            outputs = ridge.predict(model.features, unseen, coef, self.n_jobs)
            return outputs.reshape(len(unseen), len(self.Cs_), -1)

        return self._each_gamma(try_gamma, problem)

    def _each_gamma(
        self, attempt: Callable[[float], np.ndarray], problem: Regression
    ) -> np.ndarray:
        # Large problems share out their blocks instead, which keeps the threads evenly busy.
        threads = self.n_jobs if len(problem.points) < MANY_ROWS else 1
        return np.stack(thread_map(attempt, self.gammas_, threads))

    def _search_landmarks(self, problem: Regression, rng: np.random.Generator) -> Points:
        n_rows = len(problem.points)
        # The cost is rows times landmarks squared, so many rows afford fewer.
        count = np.clip(n_rows // 4, FEWEST_LANDMARKS, 600) if n_rows < MANY_ROWS else 320
        count = min(count, self._landmark_count(n_rows))
        return problem.points[spread_over_classes(problem.classes, count, rng)]


def _thinned(data: Dataset, rng: np.random.Generator) -> Dataset:
    """At most `MOST_FOLD_ROWS` rows, weighted to stand for all of their class."""
    if len(data) <= MOST_FOLD_ROWS:
        return data
    part = data.take(spread_over_classes(data.classes, MOST_FOLD_ROWS, rng))
    return replace(part, weights=weights_of(part) * (data.counts / part.counts)[part.classes])


def _default_Cs(problem: Regression) -> np.ndarray:
    """The error is a sum over rows, so more rows need a smaller C for the same smoothness."""
    total = problem.weights.sum()
    lowest = int(np.ceil(-np.log10(total)))
    highest = 3 + round(np.log10(problem.weights.size / total))
    return 10.0 ** np.arange(lowest, highest + 1)
