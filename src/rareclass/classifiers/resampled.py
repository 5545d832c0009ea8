"""A sampler and a classifier as one estimator."""

import inspect
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from rareclass.classifiers.base import Classifier
from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.folds import Split
from rareclass.classifiers.thresholds import Threshold
from rareclass.classifiers.training import Training, encode_like
from rareclass.geometry.points import Matrix
from rareclass.runtime.checks import Seed, make_rng
from rareclass.sampling import Sampler
from rareclass.tables import Dataset, Table, as_table


class ResampledClassifier(Decider):
    """A classifier that learns from resampled rows and is judged on real ones.

    Rows are resampled during `fit` only. Each inner fold resamples its own training part, so
    calibration, thresholds and the tuning of a `KELMClassifierCV` rest on real, unseen rows.

    Parameters
    ----------
    sampler : object with `fit_resample`, or None
        Counts in a `sampling_strategy` dict shrink with the inner folds. None leaves the rows
        as they are, and only adds calibration and a threshold.
    estimator : classifier
        Any scikit-learn classifier or Pipeline; it gets tables of the type given to `fit`. Its
        own decision is its highest `decision_function`, or else `predict_proba`. If it is one
        of rareclass's, its `threshold` and `cv` apply where none is given here.
    random_state : int, Generator, RandomState or None, default=None
        Seeds those parts of `sampler` and `estimator` whose own `random_state` is None.
    {decision_parameters}

    Attributes
    ----------
    sampler_ : sampler
        The copy that resampled all rows.
    estimator_ : classifier
        The copy that learnt from them.
    {decision_attributes}
    """

    # `fit` takes weights among its `fit_params`; this lets scikit-learn route them there.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"sample_weight": None}

    def __init__(
        self,
        sampler: Any,
        estimator: Any,
        *,
        random_state: Seed = None,
        threshold: Threshold = None,
        cv: Any = None,
        calibrate: bool = True,
    ) -> None:
        self.sampler = sampler
        self.estimator = estimator
        self.random_state = random_state
        self.threshold = threshold
        self.cv = cv
        self.calibrate = calibrate

    def fit(self, X: Any, y: Any, groups: Any = None, **fit_params: Any) -> Self:
        """Resample and learn. `sample_weight` follows the rows; the rest goes to the estimator."""
        samples = self.sampler is None or hasattr(self.sampler, "fit_resample")
        if not (samples and hasattr(self._unfitted, "predict")):
            raise TypeError(
                "ResampledClassifier takes a sampler with fit_resample and then an estimator "
                f"with predict, not {self.sampler!r} and {self._unfitted!r}."
            )
        weight_keys = [key for key in fit_params if key.split("__")[-1] == "sample_weight"]
        weights = [fit_params.pop(key) for key in weight_keys]
        if any(not np.array_equal(other, weights[0]) for other in weights[1:]):
            raise ValueError(f"{weight_keys} differ, but only one set of weights can be resampled.")
        last = _tuner_at_end(self._unfitted) or self._unfitted
        if isinstance(self._unfitted, Classifier) and fit_params:
            raise TypeError(f"{type(last).__name__} takes no {list(fit_params)} in fit.")
        cv = last.cv if isinstance(last, Decider) and self.cv is None else self.cv
        training = Training.read(X, y, weights[0] if weights else None, groups, cv)
        self._fit_params = fit_params, weight_keys
        try:
            self._learn(training)
        finally:
            del self._fit_params
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self._unfitted, "__sklearn_tags__"):
            inner = get_tags(self._unfitted)
            tags.input_tags = inner.input_tags
            tags.classifier_tags = inner.classifier_tags or tags.classifier_tags
        return tags

    @property
    def _unfitted(self) -> Any:
        return self.estimator

    @property
    def _scores_are_probabilities(self) -> bool:
        if self._decider is not None:
            return self._decider._scores_are_probabilities
        return not hasattr(self.estimator_, "decision_function")

    def _table_scores(self, table: Table) -> np.ndarray:
        if self._decider is None:
            return self._scores_by(self.estimator_, table.native)
        if self._head is not None:
            table = as_table(self._head.transform(table.native))
        return self._decider._table_scores(table)

    def _learn(self, training: Training) -> None:
        """Let the estimator run the inner folds if it is ours, since it may tune on them."""
        model = self._seeded(self._unfitted)
        self.sampler_, self.estimator_ = None, model
        self._decider: Any = None
        self._head: Pipeline | None = None
        self._remember(training)
        if isinstance(model, Classifier):
            if self.sampler is not None:
                training = replace(training, resample=partial(self._resampled_data, training))
            self._train_own(model, training)
        elif (tuner := _tuner_at_end(model)) is not None:
            self._train_own(tuner, self._behind_transformers(training))
        elif (
            isinstance(model, ResampledClassifier)
            and model.sampler is None
            and self.threshold is None
        ):
            model.sampler = self._seeded(self.sampler)
            model._fit_params = self._fit_params
            if self.calibrate and not model.calibrate:
                model.calibrate = True
            model._learn(training)
            del model._fit_params
            self.sampler_ = model.sampler_
            self._decide_as(model)
        else:
            self._savings = None
            self._train(training)

    def _train_own(self, model: Classifier, training: Training) -> None:
        model.set_params(calibrate=self.calibrate)
        if self.threshold is not None:
            model.set_params(threshold=self.threshold)
        model._train(training)
        self._decide_as(model)

    def _decide_as(self, model: Decider) -> None:
        self._decider, self._savings = model, model._savings
        self._calibration, self._cut = model._calibration, model._cut
        self.threshold_ = model.threshold_

    def _behind_transformers(self, training: Training) -> Training:
        """The training as a Pipeline's last step sees it. Each fold refits the steps before."""
        name, last = self.estimator_.steps[-1]
        unfitted = clone(self.estimator_).set_params(**{name: "passthrough"})
        params, weight_keys = self._fit_params
        head_keys = [key for key in weight_keys if "__" in key and key.split("__")[0] != name]

        def prepare(
            train: np.ndarray | None, test: np.ndarray | slice
        ) -> tuple[Pipeline, Training, Matrix]:
            X, y, weights = self._resampled_table(training, train)
            head = clone(unfitted)
            X = head.fit_transform(X, y, **params, **dict.fromkeys(head_keys, weights))
            seen = Training.read(X, y, weights, None, None)
            real = as_table(head.transform(training.table.take(training.positions[test])))
            return head, seen, encode_like(real, seen.schema, sparse.issparse(seen.data.matrix))

        def prepare_fold(split: Split) -> tuple[Dataset, Matrix]:
            _, seen, real = prepare(*split)
            return seen.data, real

        self._head, whole, real = prepare(None, slice(None))
        self.estimator_.steps = [*self._head.steps[:-1], (name, last)]
        data = replace(training.data, matrix=real, n_levels=whole.data.n_levels, names=None)
        return replace(
            training,
            schema=whole.schema,
            data=data,
            resample=lambda _: whole.data,
            prepare_fold=prepare_fold,
        )

    def _fit_training(self, training: Training, hold_out: bool) -> HeldOut | None:
        unfitted = self.estimator_
        self.estimator_ = self._fitted(unfitted, training, None)
        if not hold_out:
            return None
        parts = [
            self._scores_by(
                self._fitted(unfitted, training, train),
                training.table.take(training.positions[test]),
            )
            for train, test in training.splits
        ]
        return training.held_out(training.tested, np.concatenate(parts))

    def _fitted(self, unfitted: Any, training: Training, rows: np.ndarray | None) -> Any:
        X, y, weights = self._resampled_table(training, rows)
        params, weight_keys = self._fit_params
        if weights is not None:
            params = params | {_weight_key(unfitted, key): weights for key in weight_keys}
        model = clone(unfitted)
        model.fit(X, y, **params)
        return model

    def _scores_by(self, model: Any, X: Any) -> np.ndarray:
        if hasattr(model, "decision_function"):
            scores = np.asarray(model.decision_function(X), np.float64)
        elif hasattr(model, "predict_proba"):
            scores = np.asarray(model.predict_proba(X), np.float64)
        else:
            scores = (np.asarray(model.predict(X))[:, None] == self.classes_).astype(np.float64)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros_like(scores), scores])
        if scores.shape[1] != len(self.classes_):
            raise ValueError(
                f"{type(model).__name__} gives {scores.shape[1]} scores for each row, "
                f"but one for each of the {len(self.classes_)} classes is needed."
            )
        return np.nan_to_num(scores, nan=np.nan, posinf=1e3, neginf=-1e3)

    def _resampled_data(self, training: Training, rows: np.ndarray | None) -> Dataset:
        data = training.data
        # A sampler that reads numbers as categories has to encode the table in its own way.
        if (
            isinstance(self.sampler, Sampler)
            and self.sampler._nominal_columns(training.table) is None
        ):
            sampler = self._sampler_for(training, rows)
            part = data if rows is None else data.take(rows)
            sampler.plan_ = sampler.plan(part, sampler._rng())
            resampled = sampler.plan_.apply(part, sampler.n_jobs)
            self._check_no_class_lost(data.labels[resampled.counts > 0])
            return resampled
        X, y, weights = self._resampled_table(training, rows)
        matrix = encode_like(as_table(X), training.schema, sparse.issparse(data.matrix))
        return replace(data, matrix=matrix, classes=data.labels.searchsorted(y), weights=weights)

    def _resampled_table(
        self, training: Training, rows: np.ndarray | None
    ) -> tuple[Any, np.ndarray, np.ndarray | None]:
        sampler, data = self._sampler_for(training, rows), training.data
        chosen = slice(None) if rows is None else rows
        whole = rows is None and len(data) == len(training.table)
        X = training.table.native if whole else training.table.take(training.positions[chosen])
        y = data.labels[data.classes[chosen]]
        weights = None if data.weights is None else data.weights[chosen]
        if sampler is None:
            return X, y, weights
        if weights is None:
            X, y = sampler.fit_resample(X, y)
        elif "sample_weight" in inspect.signature(sampler.fit_resample).parameters:
            X, y, weights = sampler.fit_resample(X, y, sample_weight=weights)
        else:
            X, y = sampler.fit_resample(X, y)
            if not hasattr(sampler, "sample_indices_"):
                raise ValueError(
                    f"{type(sampler).__name__} cannot carry sample_weight to the rows it returns. "
                    "Use a sampler from rareclass, or leave out the weights."
                )
            weights = weights[sampler.sample_indices_]
        self._check_no_class_lost(np.unique(y))
        return X, np.asarray(y), weights

    def _sampler_for(self, training: Training, rows: np.ndarray | None) -> Any:
        """A fresh sampler for these rows; the one for all rows is kept."""
        sampler = self._seeded(self.sampler)
        if rows is None:
            self.sampler_ = sampler
            return sampler
        data = training.data
        shares = np.bincount(data.classes[rows]) / data.counts
        share_of = dict(zip(data.labels.tolist(), shares, strict=True))
        for key, counts in _params_named(sampler, "sampling_strategy").items():
            if isinstance(counts, dict):
                shrunk = {c: max(1, round(n * share_of.get(c, 1))) for c, n in counts.items()}
                sampler.set_params(**{key: shrunk})
        return sampler

    def _seeded(self, original: Any) -> Any:
        copy = clone(original, safe=False)
        if self.random_state is not None:
            rng = make_rng(clone(self.random_state, safe=False))
            for key, seed in _params_named(copy, "random_state").items():
                if seed is None:
                    copy.set_params(**{key: int(rng.integers(2**31))})
        return copy

    def _check_no_class_lost(self, labels: np.ndarray) -> None:
        if labels.tolist() != self.classes_.tolist():
            raise ValueError(
                f"{type(self.sampler).__name__} returned the classes {labels.tolist()}, but it "
                f"must keep rows of exactly {self.classes_.tolist()}. Make it remove fewer rows."
            )


def _tuner_at_end(estimator: Any) -> Classifier | None:
    """The last step of a Pipeline, if it is one of our classifiers that tune themselves."""
    last = estimator.steps[-1][1] if isinstance(estimator, Pipeline) else None
    return last if isinstance(last, Classifier) and last._tunes_itself else None


def _params_named(thing: Any, name: str) -> dict[str, Any]:
    """The parameters with this name, at any depth."""
    params = thing.get_params() if hasattr(thing, "get_params") else {}
    return {key: value for key, value in params.items() if key.split("__")[-1] == name}


def _weight_key(estimator: Any, key: str) -> str:
    """Without metadata routing, a Pipeline has to be told which step gets the weights."""
    if (
        "__" in key
        or get_config()["enable_metadata_routing"]
        or not isinstance(estimator, Pipeline)
    ):
        return key
    name, last = estimator.steps[-1]
    return f"{name}__{_weight_key(last, key)}"
