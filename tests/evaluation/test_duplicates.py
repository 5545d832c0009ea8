import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from rareclass import compare
from rareclass.evaluation.folds import make_folds


def run(X, y, **options):
    return compare(X, y, [KNeighborsClassifier(1)], repeats=1, checkpoint=False, **options)


def stacked_noise():
    X, y = np.random.default_rng(0).normal(size=(500, 4)), (np.arange(500) < 25) * 1
    return np.r_[X, X], np.r_[y, y]


def test_remembering_copies_earns_nothing():
    found = run(*stacked_noise(), folds=5)
    assert found.results[0].scores["roc_auc"] == pytest.approx(0.5, abs=0.08)
    for view in (repr(found), found._repr_html_()):
        assert "500 rows repeat an earlier one; all copies of a row share a fold." in view


def test_a_protocol_keeps_the_papers_folds_and_says_so():
    found = run(*stacked_noise(), folds=5, protocol="rbnr")
    assert found.results[0].scores["roc_auc"] > 0.8
    assert "may have copies among the training rows" in repr(found)


def test_folds_are_as_even_as_the_copies_allow():
    twins = np.r_[np.zeros(1000, int), np.repeat(np.arange(1, 101), 2), np.arange(101, 141)]
    classes = (twins > 90) * 1
    folds = list(make_folds(classes, 4, 2, 0, twins))
    for fold in folds:
        assert not np.intersect1d(twins[fold.train], twins[fold.test]).size
    counts = sorted(np.bincount(classes[fold.test]).tolist() for fold in folds[:4])
    assert_array_equal(counts, [[60, 15]] * 3 + [[1000, 15]])
    assert (folds[0].assignment != folds[4].assignment).any()


def test_too_few_distinct_rows_are_refused():
    X, y = stacked_noise()
    with pytest.raises(ValueError, match=r"has 25 distinct rows.*--folds 25"):
        run(X, y, folds=30)
