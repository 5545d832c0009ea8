"""A sampler and a classifier as one estimator."""

import warnings
from copy import copy
from dataclasses import KW_ONLY, field, replace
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
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.resampler import FoldError, Resampler
from rareclass.classifiers.settings import scale_strategies, score_by_class
from rareclass.classifiers.thresholds import Threshold
from rareclass.classifiers.training import Training, encode_like
from rareclass.geometry.points import Matrix
from rareclass.runtime.checks import Seed, make_rng
from rareclass.sampling.estimators import seeded
from rareclass.tables import Dataset, Table, as_table
from rareclass.tables.scaling import check_finite


@with_parameters
class ResampledClassifier(Decider):
    """A classifier that learns from resampled rows and is judged on real ones.

    Rows are resampled during `fit` only. Each inner fold resamples its own training part, so
    calibration, thresholds and the tuning of a `KELMClassifierCV` rest on real, unseen rows.
    A fold on which the sampler or estimator fails is skipped with a warning. If too few are left,
    probabilities stay uncalibrated, and a `threshold` is refused.

    Parameters
    ----------
    sampler : object with `fit_resample`, or None
        Its `sampling_strategy` is for all rows, and is scaled to each inner fold. None leaves
        the rows as they are, and only adds calibration and a threshold.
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

    sampler: Any
    estimator: Any
    _: KW_ONLY
    random_state: Seed = None
    threshold: Threshold = None
    cv: Any = None
    calibrate: bool = True

    # `fit` takes weights among its `fit_params`; this lets scikit-learn route them there.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"sample_weight": None}

    sampler_: Any = field(init=False)
    # For the estimator's scoring method.
    _keywords: dict[str, Any] | None = field(default=None, init=False)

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
        training = Training.read(X, y, weights[0] if weights else None, groups, cv, finite=False)
        self._learn(replace(training, fit_params=fit_params, weight_keys=tuple(weight_keys)))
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
        self.estimator_ = model = score_by_class(self._seeded(self._unfitted))
        self._decider: Any = None
        self._head: Pipeline | None = None
        self._savings = self._costs = None
        self._remember(training)
        resampler = Resampler(self._seeded(self.sampler), training)
        if isinstance(model, Classifier):
            check_finite(training.data.matrix, training.schema.names)
            resample = None if self.sampler is None else resampler.data
            self._train_own(model, replace(training, resample=resample))
        elif (tuner := _tuner_at_end(model)) is not None:
            self._train_own(tuner, self._behind_transformers(resampler))
        elif (
            isinstance(model, ResampledClassifier)
            and model.sampler is None
            and self.threshold is None
        ):
            model.sampler, model.calibrate = resampler.sampler, self.calibrate or model.calibrate
            model._learn(training)
            resampler.fitted = model.sampler_
            self._decide_as(model)
        else:
            self._train(training)
            return
        self.sampler_ = resampler.fitted

    def _train_own(self, model: Classifier, training: Training) -> None:
        model.set_params(calibrate=self.calibrate)
        if self.threshold is not None:
            model.set_params(threshold=self.threshold)
        try:
            model._train(training)
        except FoldError as error:
            if model._tunes_itself:
                raise
            _do_without_folds(error, self, model)
            model.set_params(calibrate=False)._train(training)
        self._decide_as(model)

    def _decide_as(self, model: Decider) -> None:
        self._decider, self._savings, self._costs = model, model._savings, model._costs
        self._calibration, self._cut = model._calibration, model._cut
        self.threshold_ = model.threshold_

    def _behind_transformers(self, resampler: Resampler) -> Training:
        """The training as a Pipeline's last step sees it. Each fold refits the steps before."""
        name, last = self.estimator_.steps[-1]
        unfitted = clone(self.estimator_).set_params(**{name: "passthrough"})
        training = resampler.training
        params, weight_keys = training.fit_params, training.weight_keys
        head_keys = [key for key in weight_keys if "__" in key and key.split("__")[0] != name]

        def prepare(
            train: np.ndarray | None, test: np.ndarray | slice
        ) -> tuple[Pipeline, Training, Matrix]:
            X, y, weights = resampler.table(train)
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
        """For an estimator that is not ours."""
        unfitted, resampler = self.estimator_, Resampler(self._seeded(self.sampler), training)
        self.estimator_ = _fitted(unfitted, resampler, None)
        self.sampler_ = resampler.fitted
        if not hold_out:
            return None
        parts, tested, errors = [], [], []
        splits = training.scored_splits(only_to_calibrate=self.threshold is None)
        for train, test in splits:
            X = training.table.take(training.positions[test])
            try:
                parts.append(self._scores_by(_fitted(unfitted, resampler, train), X))
                tested.append(test)
            except Exception as error:  # a fold has fewer rows and levels than the steps may need
                errors.append(error)
        held_out = None
        if parts:
            held_out = training.held_out(np.concatenate(tested), np.concatenate(parts))
        if not errors:
            return held_out
        if held_out is None or not held_out.class_totals.all():
            # A model that cannot score at all is no fault of the folds.
            self._scores_by(self.estimator_, training.table.take(training.positions[:2]))
            _do_without_folds(errors[0], self)
            return None
        warnings.warn(
            f"{len(errors)} of {len(splits)} inner folds failed, so probabilities and "
            f"thresholds rest on the others. The first error: {errors[0]}",
            stacklevel=2,
        )
        return held_out

    def _with_keywords(self, keywords: dict[str, Any]) -> Self:
        """This fitted model, passing the keywords to the estimator whenever it scores."""
        if self._decider is not None:
            raise TypeError(f"{type(self._decider).__name__} takes no {list(keywords)}.")
        model = copy(self)
        model._keywords = keywords
        return model

    def _scores_by(self, model: Any, X: Any) -> np.ndarray:
        keywords = self._keywords or {}
        if hasattr(model, "decision_function"):
            scores = np.asarray(model.decision_function(X, **keywords), np.float64)
        elif hasattr(model, "predict_proba"):
            scores = np.asarray(model.predict_proba(X, **keywords), np.float64)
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

    def _seeded(self, original: Any) -> Any:
        if self.random_state is None or not hasattr(original, "get_params"):
            return clone(original, safe=False)
        return seeded(original, make_rng(clone(self.random_state, safe=False)))


def _do_without_folds(error: Exception, *models: Decider) -> None:
    """Warn that probabilities stay as they are, or refuse if decisions would rest on them."""
    cause = f"Too many inner folds failed. The first error: {error}"
    if any(model.threshold is not None or hasattr(model, "costs") for model in models):
        raise ValueError(
            "The decision needs held-out rows. Give another cv, or leave out the threshold or "
            f"costs and set calibrate=False. {cause}"
        ) from error
    warnings.warn(
        "Probabilities are not calibrated, and stay on the resampled prior. "
        f"calibrate=False accepts this. {cause}",
        stacklevel=2,
    )


def _fitted(unfitted: Any, resampler: Resampler, rows: np.ndarray | None) -> Any:
    training, model = resampler.training, clone(unfitted)
    if rows is not None and resampler.sampler is None:
        scale_strategies(model, training.data, np.bincount(training.data.classes[rows]))
    X, y, weights = resampler.table(rows)
    keys = () if weights is None else training.weight_keys
    model.fit(X, y, **training.fit_params, **{_weight_key(model, key): weights for key in keys})
    return model


def _tuner_at_end(estimator: Any) -> Classifier | None:
    """The last step of a Pipeline, if it is one of our classifiers that tune themselves."""
    if not isinstance(estimator, Pipeline):
        return None
    *before, last = (step for _, step in estimator.steps)
    if any(hasattr(step, "fit_resample") for step in before):  # it looks after its tuner itself
        return None
    return last if isinstance(last, Classifier) and last._tunes_itself else None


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
