from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from rareclass.geometry.density import largest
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
        A random forest of 100 trees by default.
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
        for fold in range(min(n_folds, len(by_class))):
            test = by_class[fold::n_folds]
            train = np.delete(np.arange(len(data)), test)
            if self.estimator is None:
                forest = RandomForestClassifier(n_jobs=thread_count(self.n_jobs))
                model = seeded(forest, rng).fit(model_input(points[train]), y[train])
                model.set_params(n_jobs=1)  # threads would add up the trees in any order
            else:
                model = seeded(self.estimator, rng).fit(model_input(points[train]), y[train])
            columns = np.searchsorted(model.classes_, y[test])
            probabilities = model.predict_proba(model_input(points[test]))
            ease[test] = probabilities[np.arange(len(test)), columns]
        return ease
