"""RBNR and CWBUSC, fitted again and again on the rows that a stream has left in memory."""

from abc import abstractmethod
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from rareclass.classifiers.base import Classifier
from rareclass.classifiers.decision import PROBABILITY_FLOOR
from rareclass.classifiers.kelm import KELMClassifier
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.training import Training
from rareclass.combine import RBNR
from rareclass.ensemble import CWBUSCClassifier
from rareclass.sampling.estimators import seeded
from rareclass.stream.base import UNKNOWN_SCORE, StreamClassifier
from rareclass.tables import Dataset, as_table

FADED = 1 / 8  # of the heaviest row of a class; resampling counts rows, so lighter ones are out


class WindowedClassifier(StreamClassifier):
    """Between refits the model stays as it is."""

    estimator_: Any

    @abstractmethod
    def _fitted(self, data: Dataset) -> Classifier:
        """A model of rows without weights, in which every class has some."""

    def _refit(self, data: Dataset) -> None:
        own = [memory.rows.log_weights for memory in self._memories if len(memory)]
        data = data.take(
            np.flatnonzero(np.concatenate([w >= w.max() + np.log(FADED) for w in own]))
        )
        self._modelled, codes = np.unique(data.classes, return_inverse=True)
        data = replace(data, classes=codes, labels=data.labels[self._modelled], weights=None)
        self.estimator_ = self._fitted(data)

    def _fit_copy(self, model: Classifier, data: Dataset) -> Classifier:
        model = seeded(model, self._rng).set_params(calibrate=False, threshold=None)
        model._train(Training(as_table(data.matrix), self._schema, data, np.arange(len(data))))
        return model

    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        own = self.estimator_._scores(matrix)
        own = self.estimator_._evidence(own, PROBABILITY_FLOOR)
        scores = np.full((len(matrix), len(self.classes_)), UNKNOWN_SCORE)
        scores[:, self._modelled] = own - own.mean(axis=1, keepdims=True)
        return scores

    def _learnt_shares(self) -> np.ndarray:
        return np.ones(len(self.classes_))


@with_parameters
class WindowedRBNRClassifier(WindowedClassifier):
    """A classifier that learns from `RBNR`'s resampling of the rows kept from a stream.

    Parameters
    ----------
    estimator : classifier, default=None
        One of rareclass's own. None is
        `KELMClassifier(0.1, n_landmarks=200, class_weight="balanced")`.
    sampler : RBNR, default=None
        None is `RBNR()`. It starts once each class has more rows than its `k_neighbors`.
    {stream_parameters}

    Attributes
    ----------
    estimator_ : classifier
        The latest copy, once two classes have been seen. It is not calibrated.
    {stream_attributes}
    """

    estimator: Any = None
    _: KW_ONLY
    sampler: Any = None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        _check_part(self.sampler, "sampler", RBNR, "an RBNR")
        _check_part(self.estimator, "estimator", Classifier, "one of rareclass's classifiers")
        if getattr(self.estimator, "_tunes_itself", False):
            raise TypeError(
                f"{type(self.estimator).__name__} would tune itself on resampled rows. "
                "Give an estimator with fixed parameters, such as KELMClassifier."
            )

    def _fitted(self, data: Dataset) -> Classifier:
        sampler = RBNR(n_jobs=self.n_jobs) if self.sampler is None else clone(self.sampler)
        if data.counts.min() > sampler.k_neighbors:
            data = sampler.plan(data, self._rng).apply(data, self.n_jobs)
        default = KELMClassifier(0.1, n_landmarks=200, class_weight="balanced", n_jobs=self.n_jobs)
        return self._fit_copy(default if self.estimator is None else self.estimator, data)


@with_parameters
class WindowedCWBUSCClassifier(WindowedClassifier):
    """`CWBUSCClassifier` on the rows kept from a stream.

    Parameters
    ----------
    estimator : CWBUSCClassifier, default=None
        None is `CWBUSCClassifier()`.
    {stream_parameters}

    Attributes
    ----------
    estimator_ : CWBUSCClassifier
        The latest copy, once two classes have been seen. It is not calibrated.
    {stream_attributes}
    """

    estimator: Any = None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        _check_part(self.estimator, "estimator", CWBUSCClassifier, "a CWBUSCClassifier")

    def _fitted(self, data: Dataset) -> Classifier:
        default = CWBUSCClassifier(n_jobs=self.n_jobs)
        return self._fit_copy(default if self.estimator is None else self.estimator, data)


def _check_part(part: Any, name: str, kind: type, described: str) -> None:
    if not (part is None or isinstance(part, kind)):
        raise TypeError(f"{name} must be None or {described}, not {part!r}.")
