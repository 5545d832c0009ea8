"""Resample the encoded rows of a bag with a sampler of the user's choice."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.classifiers.resampler import Resampler
from rareclass.classifiers.training import Training
from rareclass.sampling import Sampler
from rareclass.sampling.estimators import seeded
from rareclass.tables import Dataset, Schema, as_table


def resampled(
    sampler: Any, data: Dataset, nominal: np.ndarray | None, rng: np.random.Generator
) -> Dataset:
    """`nominal` marks the columns that the sampler reads as categories, if it does."""
    sampler = seeded(sampler, rng)
    if not isinstance(sampler, Sampler):
        return _by_fit_resample(sampler, data)
    coded = data
    if nominal is not None:
        table = as_table(data.matrix)
        schema = Schema.of(table, nominal | (data.n_levels > 0))
        coded = replace(data, matrix=schema.encode(table), n_levels=schema.n_levels)
    rows = sampler.plan(coded, rng).apply(replace(data, n_levels=coded.n_levels), sampler.n_jobs)
    return replace(rows, n_levels=data.n_levels)


def _by_fit_resample(sampler: Any, data: Dataset) -> Dataset:
    training = Training.read(data.matrix, data.labels[data.classes], data.weights, None, None)
    name, (matrix, y, weights) = type(sampler).__name__, Resampler(sampler, training).table(None)
    matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else np.asarray(matrix, float)
    if matrix.shape[1:] != data.n_levels.shape:
        raise ValueError(f"{name} must return the columns that it is given.")
    if data.n_levels.any() and (matrix[:, data.n_levels > 0] % 1 > 0).any():
        raise ValueError(
            f"{name} blended the codes of a text or category column. Use a sampler from rareclass."
        )
    classes = data.labels.searchsorted(np.asarray(y))
    return replace(data, matrix=matrix, classes=classes, weights=weights)
