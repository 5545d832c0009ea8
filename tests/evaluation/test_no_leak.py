"""With shuffled labels there is nothing to learn, so any skill is a leak."""

import numpy as np
import pytest

from rareclass import SMOTE
from rareclass.evaluation import catalogue, compare
from rareclass.evaluation.folds import Fold

SHUFFLES, RARE, COMMON = 3, 60, 180
METHODS = [*catalogue.CLASSIFIERS, *(f"{name}+c45" for name in catalogue.SAMPLERS), "rbnr+kelm"]


def standard_errors_from_chance(method, prepare=lambda X, y: (X, y)):
    """The standard error is Mann and Whitney's for one fold, over the root of the shuffles.

    Shuffles are independent. The two folds of one are not: each trains on the other's test
    rows, so their AUCs move together and count as one.
    """
    rng = np.random.default_rng(0)
    y = np.repeat([1, 0], [RARE, COMMON])
    X = rng.normal(size=(len(y), 8)) + y[:, None]
    datasets = {n: prepare(X, rng.permutation(y)) for n in range(SHUFFLES)}
    results = compare(datasets, methods=method, rare=1, folds=2, n_jobs=1).results
    m, n = RARE / 2, COMMON / 2
    error = np.sqrt((m + n + 1) / (12 * m * n) / SHUFFLES)
    return abs(np.mean([result.scores["roc_auc"] for result in results]) - 0.5) / error


@pytest.mark.parametrize("method", METHODS)
def test_shuffled_labels_give_chance(method):
    assert standard_errors_from_chance(method) < 3


def test_resampling_before_the_split_trips_the_check():
    assert standard_errors_from_chance("kelm", SMOTE(random_state=0).fit_resample) > 3


def test_training_on_test_rows_trips_the_check(monkeypatch):
    monkeypatch.setattr(Fold, "train", property(lambda fold: np.arange(len(fold.assignment))))
    assert standard_errors_from_chance("smote+c45") > 3
