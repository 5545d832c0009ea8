"""A Nyström KELM whose normal equations are summed over the partitions."""

import warnings
from dataclasses import replace
from functools import reduce
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rareclass import classifiers
from rareclass.classifiers import ridge
from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.kernels import Basis, gamma_stride
from rareclass.classifiers.regression import (
    Regression,
    class_factors,
    class_scores,
    ranks_over_classes,
)
from rareclass.classifiers.thresholds import check_threshold
from rareclass.distributed.deciding import (
    ScoresPartitions,
    as_training,
    settle_decision,
    telling_rows,
)
from rareclass.distributed.pieces import is_dask, read_pieces
from rareclass.distributed.rows import Rows
from rareclass.distributed.spread import Spread
from rareclass.distributed.tall import Tall
from rareclass.distributed.units import Units
from rareclass.geometry.duplicates import find_duplicates
from rareclass.runtime.checks import check_flag, make_rng
from rareclass.tables import Dataset, Scaler

Equations = tuple[np.ndarray, np.ndarray]


class KELMClassifier(ScoresPartitions, classifiers.KELMClassifier):
    """`rareclass.KELMClassifier` for a Dask DataFrame, with the same parameters and attributes.

    Where no row has a duplicate, the same `random_state` gives the same landmarks and scores.
    Calibration and `threshold` rest on leave-one-out scores; for folds, groups or time, put it in
    a `rareclass.distributed.ResampledClassifier`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from a Dask DataFrame and Series, or from any table in memory."""
        if not is_dask(X):
            return super().fit(X, y, sample_weight, groups)
        if not (sample_weight is None and groups is None and self.cv is None):
            raise ValueError(
                "With a Dask DataFrame, KELMClassifier takes no sample_weight, groups or cv. Use "
                "class_weight, or rareclass.distributed.ResampledClassifier for groups and folds."
            )
        return self.fit_pieces(read_pieces(X, y))

    def fit_pieces(self, pieces: Spread) -> Self:
        tuned, rng = check_threshold(self.threshold), make_rng(self.random_state)
        hold_out = check_flag(self.calibrate, "calibrate") or tuned
        table = Tall.of(pieces, check_flag(self.scale, "scale"))
        n_landmarks = self._landmark_count(len(table))
        if n_landmarks == len(table):
            return super().fit(*table.fetch(np.arange(len(table))).piece[:2])
        classes = np.arange(len(table.labels))
        totals = Dataset(classes[:, None], classes[:0], classes, table.labels, table.counts)
        factors = class_factors(self.class_weight, totals)
        weights = dict(zip(table.labels.tolist(), factors.tolist(), strict=True))

        spaced, landmarks = _choose_rows(table, n_landmarks, rng)
        C, self.gamma_ = self._settings(self._pose(spaced.data))
        points = landmarks.points
        points = points[find_duplicates(points.values).firsts]
        basis = Basis(self._kernel(self.gamma_), points)
        penalty, parts = basis(points), table.rows.map(_equations, basis=basis, weights=weights)
        [equations] = parts.fold(_add).compute()
        self._remember(training := as_training(landmarks, None))
        self._features, self._coef = basis, ridge.solve(equations[0], equations[1], penalty, C)
        self._scaler, self.n_landmarks_ = _for_new_rows(spaced), len(points)

        held_out = None
        if hold_out:
            rows, shares, seen = telling_rows(table, self, rng)
            own = Regression.of(rows.data, weights, self.scale, self.n_jobs)
            if 2 * len(own.points) <= len(rows) and Units.of(table).recur:
                own = _row_by_row(own, rows.classes, factors)
            outputs = ridge.leave_one_out(
                basis, own.points, own.targets, own.weights, equations, penalty, [C], self.n_jobs
            )
            scores = class_scores(outputs[own.distinct, 0])
            alone = _has_no_other(rows, own.distinct)[:, None]
            held_out = HeldOut(np.where(alone, seen, scores), rows.classes, shares)
            training = as_training(rows, shares)
        settle_decision(self, table, held_out, training)
        return self

    def to_local(self) -> classifiers.KELMClassifier:
        """The fitted model as a `rareclass.KELMClassifier`, which needs no Dask."""
        check_is_fitted(self)
        local = classifiers.KELMClassifier()
        local.__dict__.update(vars(self))
        return local


def _choose_rows(table: Tall, n_landmarks: int, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Evenly spaced rows and the landmarks, both as a single machine would take them."""
    ranks, stride = ranks_over_classes(table.counts, n_landmarks, rng), gamma_stride(len(table))
    parts = table.rows.map(_chosen, Spread.of(table.firsts), ranks=ranks, stride=stride).compute()
    spaced, landmarks = map(Rows.join, zip(*parts, strict=True))
    return spaced, landmarks


def _chosen(
    rows: Rows, firsts: np.ndarray, ranks: dict[int, np.ndarray], stride: int
) -> tuple[Rows, Rows]:
    is_landmark = np.zeros(len(rows), bool)
    for code, wanted in ranks.items():
        members, own = np.flatnonzero(rows.classes == code), wanted - firsts[code]
        is_landmark[members[own[(own >= 0) & (own < len(members))]]] = True
    return rows.take(rows.positions % stride == 0), rows.take(is_landmark)


def _equations(rows: Rows, basis: Basis, weights: dict[Any, float]) -> Equations | None:
    if len(rows) == 0:
        return None
    own = Regression.of(rows.data, weights, True, 1)
    return ridge.normal_equations(basis, basis.size, own.points, own.targets, own.weights, 1)


def _add(parts: list[Equations | None]) -> Equations | None:
    if not (filled := [part for part in parts if part is not None]):
        return None
    grams, moments = zip(*filled, strict=True)
    return reduce(np.add, grams), reduce(np.add, moments)


def _row_by_row(merged: Regression, classes: np.ndarray, factors: np.ndarray) -> Regression:
    """With every copy a row of its own, so that the others stay when it is left out."""
    targets = 2 * np.eye(len(factors))[classes, -merged.targets.shape[1] :] - 1
    points, count = merged.points[merged.distinct], len(classes)
    return Regression(
        merged.scaler, points, targets, factors[classes], np.ones(count), classes, np.arange(count)
    )


def _has_no_other(rows: Rows, distinct: np.ndarray) -> np.ndarray:
    """A mask of the rows that would take their whole class with them if they were left out."""
    labels = rows.coding.labels
    lonely = np.array([np.ptp(distinct[rows.classes == c]) == 0 for c in range(len(labels))])
    if lonely.any():
        warnings.warn(
            f"The classes {labels[lonely].tolist()} have one distinct row each, so their "
            "probabilities and thresholds rest on rows that the model saw.",
            stacklevel=4,
        )
    return lonely[rows.classes]


def _for_new_rows(sample: Rows) -> Scaler:
    """The table's scaler. Where no training row had a gap, the sample's median fills one."""
    scaler, data = sample.coding.scaler, sample.data
    medians = Scaler.fit(data.matrix, data.n_levels).fills
    return replace(scaler, fills=np.where(np.isnan(scaler.fills), medians, scaler.fills))
