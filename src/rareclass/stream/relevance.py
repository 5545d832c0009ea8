"""Weigh columns by how well they tell the classes apart.

A class that moves leaves few rows that still describe it, too few to outweigh idle columns.
"""

from dataclasses import replace

import numpy as np

from rareclass.tables import Dataset, Scaler

LEAST_VARIANCE = 0.01  # of a class in a standardised column
BENEFIT_OF_DOUBT = 0.3  # over the number of rows: about the distance that chance alone gives


def telling_scaler(data: Dataset, shares: np.ndarray, common: int) -> Scaler:
    """A scaler for rows whose `shares` sum to 1 in each class. Gaps sit at the column's mean."""
    scaler = Scaler.fit(
        data.matrix, data.n_levels, row_weights=data.weights, for_new_rows=False, n_jobs=1
    )
    numeric = data.n_levels == 0
    scaler = replace(scaler, fills=np.where(numeric, scaler.center, -1))
    if numeric.any():
        by_class = (data.classes == np.flatnonzero(data.counts)[:, None]) * shares
        numbers = scaler.points(data.matrix).numbers()
        means = by_class @ numbers
        variances = (by_class @ numbers**2 - means**2).clip(0) + LEAST_VARIANCE
        usual = np.count_nonzero(data.counts[:common])
        distances = _squared_hellinger(means, variances, means[usual], variances[usual])
        relevance = distances.max(axis=0) + BENEFIT_OF_DOUBT * (shares @ shares)
        scaler.weights[numeric] *= np.sqrt(relevance / relevance.mean())
    return scaler


def _squared_hellinger(
    mean: np.ndarray, variance: np.ndarray, other_mean: np.ndarray, other_variance: np.ndarray
) -> np.ndarray:
    """Between normal distributions: 0 if they are equal, and 1 if they do not overlap."""
    total = variance + other_variance
    alike = np.sqrt(2 * np.sqrt(variance * other_variance) / total)
    return 1 - alike * np.exp(-((mean - other_mean) ** 2) / (4 * total))
