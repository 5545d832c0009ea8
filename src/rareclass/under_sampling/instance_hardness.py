from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.parallel import Parallel, delayed

from rareclass.geometry.density import largest
from rareclass.geometry.points import Points
from rareclass.runtime.checks import Seed, check_count
from rareclass.runtime.threads import thread_count
from rareclass.sampling import Plan, UnderSampler
from rareclass.sampling.estimators import model_input, seeded
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset


class InstanceHardnessThreshold(UnderSampler):
    """Keep the rows that a classifier finds easiest (Smith et al., 2014).

    Equally easy rows are drawn at random.

    Parameters
    ----------
    estimator : classifier with `predict_proba`, optional
        A random forest of 100 trees by default. If `n_jobs` is set, the folds of any other
        classifier are fitted in that many joblib workers.
    cv : int, default=5
        The number of folds; each row is judged by a model that did not see it.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    random_state: Seed = None
    estimator: Any = None
    cv: int = 5

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        if not (self.estimator is None or hasattr(self.estimator, "predict_proba")):
            raise ValueError(f"estimator needs predict_proba, which {self.estimator!r} lacks.")
        self._ease = self._held_out_probabilities(data, rng)
        return super()._plans(data, targets, rng)

    def _shrink(
        self, data: Dataset, code: int, size: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        while True:
            members = rng.permutation(data.members(code))
            yield Plan.reducing(data, code, members[largest(self._ease[members], size)])

    def _held_out_probabilities(self, data: Dataset, rng: np.random.Generator) -> np.ndarray:
        """Of each row's own class."""
        points, ease = self._points(data), np.ones(len(data))
        y = data.labels[data.classes]
        shuffled = rng.permutation(len(data))
        by_class = shuffled[np.argsort(data.classes[shuffled], kind="stable")]
        by_class = by_class[data.counts[data.classes[by_class]] > 1]  # a lone row always trains
        n_folds = check_count(self.cv, "cv", least=2)
        tests = [by_class[fold::n_folds] for fold in range(min(n_folds, len(by_class)))]
        model, threads = self.estimator, thread_count(self.n_jobs)
        is_forest = model is None
        if is_forest:
            model = RandomForestClassifier(n_jobs=threads)
        judged = Parallel(1 if is_forest or self.n_jobs is None else threads)(
            delayed(_own_probabilities)(seeded(model, rng), points, y, test, is_forest)
            for test in tests
        )
        for test, probabilities in zip(tests, judged, strict=True):
            ease[test] = probabilities
        return ease


def _own_probabilities(
    model: Any, points: Points, y: np.ndarray, test: np.ndarray, is_forest: bool
) -> np.ndarray:
    train = np.delete(np.arange(len(y)), test)
    model.fit(model_input(points[train]), y[train])
    if is_forest:
        model.set_params(n_jobs=1)  # threads would add up the trees in any order
    probabilities = model.predict_proba(model_input(points[test]))
    return probabilities[np.arange(len(test)), np.searchsorted(model.classes_, y[test])]
