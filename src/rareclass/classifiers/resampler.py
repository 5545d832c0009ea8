"""Resample the rows of a fit, or those of one of its inner folds."""

import inspect
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from rareclass.classifiers.settings import scale_strategies
from rareclass.classifiers.training import Training, encode_like
from rareclass.sampling import Sampler
from rareclass.tables import Dataset, as_table
from rareclass.tables.containers import take

LabelledTable = tuple[Any, Any, np.ndarray | None]  # X, y and weights


class FoldError(ValueError):
    """The sampler failed on the rows of an inner fold."""


@dataclass(eq=False)
class Resampler:
    """Uses a fresh copy of `sampler` each time. `rows=None` means all, whose copy is `fitted`."""

    sampler: Any
    training: Training
    fitted: Any = None

    def data(self, rows: np.ndarray | None) -> Dataset:
        """Encoded rows, for our classifiers. Our samplers make them without building a table."""
        try:
            return self._encoded(rows)
        except Exception as error:  # a user's sampler may fail in any way
            if rows is None:
                raise
            raise FoldError(f"Resampling an inner fold failed: {error}") from error

    def _encoded(self, rows: np.ndarray | None) -> Dataset:
        training, data = self.training, self.training.data
        # A sampler that reads numbers as categories has to encode the table in its own way.
        if (
            not isinstance(self.sampler, Sampler)
            or self.sampler._nominal_columns(training.table) is not None
        ):
            X, y, weights = self.table(rows)
            matrix = encode_like(as_table(X), training.schema, sparse.issparse(data.matrix))
            classes = data.labels.searchsorted(np.asarray(y))
            return replace(data, matrix=matrix, classes=classes, weights=weights)
        sampler = self._copy_for(rows)
        if rows is None:
            plan = sampler.fit(*self._real_table(None)).plan_
        else:
            data = data.take(rows)
            plan = sampler.plan(data, sampler._rng())
        resampled = plan.apply(data, sampler.n_jobs)
        self._check_no_class_lost(data.labels[resampled.counts > 0])
        return resampled

    def table(self, rows: np.ndarray | None) -> LabelledTable:
        """Rows in the user's own container, for any other estimator."""
        sampler, (X, y, weights) = self._copy_for(rows), self._real_table(rows)
        if sampler is None:
            return X, y, weights
        X, y, weights = resample_with_weights(sampler, X, y, weights)
        self._check_no_class_lost(np.unique(y))
        return X, np.asarray(y).astype(self.training.data.labels.dtype, copy=False), weights

    def _real_table(self, rows: np.ndarray | None) -> LabelledTable:
        table, data = self.training.table, self.training.data
        chosen = slice(None) if rows is None else rows
        whole = rows is None and len(data) == len(table)
        X = table.native if whole else table.take(self.training.positions[chosen])
        weights = None if data.weights is None else data.weights[chosen]
        if self.training.series is not None:
            return X, take(self.training.series, self.training.positions[chosen]), weights
        return X, data.labels[data.classes[chosen]], weights

    def _copy_for(self, rows: np.ndarray | None) -> Any:
        sampler, data = clone(self.sampler, safe=False), self.training.data
        if rows is not None:
            return scale_strategies(sampler, data, np.bincount(data.classes[rows]))
        self.fitted = sampler
        return sampler

    def _check_no_class_lost(self, labels: np.ndarray) -> None:
        needed = self.training.data.labels.tolist()
        if labels.tolist() != needed:
            raise ValueError(
                f"{type(self.sampler).__name__} returned the classes {labels.tolist()}, but it "
                f"must keep rows of exactly {needed}. Make it remove fewer rows."
            )


def resample_with_weights(sampler: Any, X: Any, y: Any, weights: Any) -> tuple[Any, ...]:
    """The rows, labels and weights (or None) after any library's sampler."""
    if weights is None:
        return *sampler.fit_resample(X, y), None
    if "sample_weight" in inspect.signature(sampler.fit_resample).parameters:
        return sampler.fit_resample(X, y, sample_weight=weights)
    X, y = sampler.fit_resample(X, y)
    if not hasattr(sampler, "sample_indices_"):
        raise ValueError(
            f"{type(sampler).__name__} cannot carry sample_weight to the rows it returns. "
            "Use a sampler from rareclass, or leave out the weights."
        )
    return X, y, np.asarray(weights)[sampler.sample_indices_]
