"""A sampler and a classifier as one estimator, on a Dask DataFrame."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from rareclass import classifiers
from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.settings import scale_strategies
from rareclass.classifiers.thresholds import Threshold, check_threshold
from rareclass.distributed.deciding import (
    ScoresPartitions,
    as_training,
    settle_decision,
    telling_rows,
)
from rareclass.distributed.folds import forward_splits, split
from rareclass.distributed.growing import RBNR, SMOTE
from rareclass.distributed.kelm import KELMClassifier
from rareclass.distributed.pieces import Piece, is_dask, read_pieces
from rareclass.distributed.rows import Rows
from rareclass.distributed.sampler import PartitionSampler
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import Tall, check_gatherable
from rareclass.distributed.units import Units, filled_key
from rareclass.runtime.checks import Seed, check_count, check_flag, make_rng
from rareclass.sampling.estimators import seeded


class ResampledClassifier(ScoresPartitions, ClassifierMixin, BaseEstimator):
    """A classifier that learns from a resampled Dask DataFrame, and is judged on its real rows.

    Parameters
    ----------
    sampler : sampler of `rareclass.distributed`, or None
    estimator : classifier
        `rareclass.distributed.KELMClassifier` learns in the partitions. For any other, the
        resampled rows are brought to this machine, so the sampler should leave few.
    random_state : int, Generator, RandomState or None, default=None
        Deals the folds, and seeds those parts whose own `random_state` is None.
    threshold : float, {"f1", "gmean"} or dict, default=None
        As for `rareclass.ResampledClassifier`. None takes the estimator's.
    cv : int, default=3
        The inner folds, each of which resamples and learns anew. Duplicates share a fold,
        unless rows recur by nature.
    calibrate : bool, default=True
        Whether `predict_proba` is calibrated to the real class prior on those folds.

    Attributes
    ----------
    classes_ : ndarray
    threshold_ : float or None
    """

    def __init__(
        self,
        sampler: Any,
        estimator: Any,
        *,
        random_state: Seed = None,
        threshold: Threshold = None,
        cv: int = 3,
        calibrate: bool = True,
    ) -> None:
        self.sampler = sampler
        self.estimator = estimator
        self.random_state = random_state
        self.threshold = threshold
        self.cv = cv
        self.calibrate = calibrate

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Learn. The inner folds keep `groups` whole, or test on rows later in `time`."""
        if not is_dask(X):
            raise TypeError("X is not a Dask DataFrame. Use rareclass.ResampledClassifier for it.")
        if groups is not None and time is not None:
            raise ValueError("With a Dask DataFrame, give groups or time, but not both.")
        return self.fit_pieces(
            read_pieces(X, y, groups if time is None else time), time is not None
        )

    def fit_pieces(self, pieces: Spread, by_time: bool = False) -> Self:
        self._check_parts()
        threshold = self.threshold
        if threshold is None:
            threshold = getattr(self.estimator, "threshold", None)
        hold_out = check_threshold(threshold) | check_flag(self.calibrate, "calibrate")
        n_folds, rng = check_count(self.cv, "cv", least=2), make_rng(self.random_state)
        table = Tall.of(pieces)
        model, held_out = self._learn(pieces, table, table.counts, by_time, rng), None
        training = as_training(table.fetch(np.arange(1)), None)
        if hold_out:
            folds = split(
                table, None if by_time else Units.of(table), n_folds, int(rng.integers(2**62))
            )
            tested = [self._test(train, test, table, by_time, rng) for train, test in folds]
            rows, held_out = _pooled([part for part in tested if part is not None], table)
            training = as_training(rows, held_out.weights)
        model.threshold, model.calibrate = threshold, self.calibrate
        settle_decision(model, table, held_out, training)
        self._model, self.classes_, self.threshold_ = model, model.classes_, model.threshold_
        return self

    def to_local(self) -> Decider:
        """The fitted model as a single-machine classifier, which needs no Dask."""
        check_is_fitted(self)
        return self._model

    def _check_parts(self) -> None:
        if not (self.sampler is None or isinstance(self.sampler, PartitionSampler)):
            raise TypeError(f"Import the sampler from rareclass.distributed: {self.sampler!r}.")
        tunes_itself = getattr(self.estimator, "_tunes_itself", False)
        if tunes_itself and isinstance(self.sampler, SMOTE | RBNR):
            raise ValueError(
                f"{type(self.estimator).__name__} would tune itself on synthetic rows. Use a "
                "sampler that only drops rows, or rareclass.distributed.KELMClassifier."
            )

    def _learn(
        self,
        pieces: Spread,
        whole: Tall,
        counts: np.ndarray,
        by_time: bool,
        rng: np.random.Generator,
    ) -> Decider:
        """A model with its own decision, of pieces that have these counts."""
        if self.sampler is not None:
            sampler = scale_strategies(seeded(self.sampler, rng), whole, counts)  # type: ignore[arg-type]
            pieces = sampler.resample_pieces(pieces)
        model = seeded(clone(self.estimator), rng)
        if "threshold" in model.get_params() and isinstance(model, Decider):
            model.set_params(threshold=None, calibrate=False)
        if isinstance(model, KELMClassifier):
            return model.fit_pieces(pieces).to_local()
        n_rows = sum(pieces.map(lambda piece: len(piece.y)).compute())
        check_gatherable(n_rows, whole.width, f"{type(model).__name__} would learn from")
        rows = Piece.join(pieces.compute())
        local, groups = classifiers.ResampledClassifier(None, model, calibrate=False), None
        # For an estimator that tunes itself.
        if rows.key is not None and filled_key(rows).nunique() > 1:
            if by_time:
                local.cv = forward_splits(rows, self.cv)
            else:
                groups = rows.key
        return local.fit(rows.X, rows.y, groups).set_params(cv=None)

    def _test(
        self, train: Spread, test: Spread, whole: Tall, by_time: bool, rng: np.random.Generator
    ) -> tuple[Rows, np.ndarray, np.ndarray] | None:
        """A fold's telling rows, if it has any and its training rows have every class."""
        counts, tested = whole.part(train).counts, whole.part(test)
        if not (counts.all() and len(tested)):
            return None
        return telling_rows(tested, self._learn(train, whole, counts, by_time, rng), rng)


def _pooled(folds: list[tuple[Rows, np.ndarray, np.ndarray]], table: Tall) -> tuple[Rows, HeldOut]:
    if folds:
        parts, weights, scores = zip(*folds, strict=True)
        rows = Rows(Piece.join([part.piece for part in parts]), table.coding)
        held_out = HeldOut(np.vstack(scores), rows.classes, np.concatenate(weights))
        if held_out.class_totals.all():
            return rows, held_out
    raise ValueError(
        "No inner fold can both learn and test every class, whose rows number "
        f"{dict(zip(table.labels.tolist(), table.counts.tolist(), strict=True))}. Each class needs "
        "rows in several groups or periods; or leave out the threshold and set calibrate=False."
    )
