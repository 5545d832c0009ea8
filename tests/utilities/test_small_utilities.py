import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score

from rareclass.datasets import make_imbalance
from rareclass.model_selection import InstanceHardnessCV
from rareclass.sampling import FunctionSampler

X, y = make_classification(100, 4, weights=[0.8], random_state=0)
COLUMNS = {
    "load": np.float32([0.5, 1.5, 2.5, 3.5]),
    "starts": np.int16([1, 2, 3, 4]),
    "flag": [True, False, True, True],
    "id": 2**60 + np.arange(4),
    "site": ["north", None, "south", "east"],
    "day": np.arange(4).astype("datetime64[D]").astype("datetime64[us]"),
}


def first_rows(X, y, n=3):
    assert isinstance(y, np.ndarray)
    return X[:n, :], y[:n]


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("width", range(1, len(COLUMNS) + 1))
def test_a_function_gets_arrays_and_frames_come_back_exactly(library, width):
    frame = library.DataFrame(dict(list(COLUMNS.items())[:width]))
    labels = library.DataFrame({"state": ["ok", "fault", "ok", "ok"]})["state"]
    sampler = FunctionSampler(func=first_rows)
    X_out, y_out = sampler.fit_resample(frame, labels)
    assert X_out.equals(frame.head(3))
    assert list(X_out.dtypes) == list(frame.dtypes)
    assert y_out.equals(labels.head(3))
    assert sampler.get_feature_names_out().tolist() == list(frame.columns)


@pytest.mark.parametrize("library", [pd, pl])
def test_fractions_are_not_cut_to_fit_an_integer_column(library):
    frame = library.DataFrame({"starts": [1, 2]})
    X_out, _ = FunctionSampler(func=lambda X, y: (X / 2, y)).fit_resample(frame, [0, 1])
    assert X_out["starts"].to_list() == [0.5, 1]


def test_sparse_rows_one_hot_labels_and_arguments():
    sampler = FunctionSampler(func=first_rows, kw_args={"n": 5})
    X_out, y_out = sampler.fit_resample(sparse.coo_array(X), np.eye(2)[y])
    np.testing.assert_array_equal(X_out.toarray(), X[:5])
    np.testing.assert_array_equal(y_out, np.eye(2)[y[:5]])
    with pytest.raises(TypeError, match="accept_sparse"):
        sampler.set_params(accept_sparse=False).fit(sparse.csr_array(X), y)


def test_weights_need_a_function_that_carries_them():
    def reverse(X, y, sample_weight):
        return X[::-1], y[::-1], sample_weight[::-1]

    X_out, _, weights = FunctionSampler(func=reverse).fit_resample(X**2, y, X[:, 0] ** 2)
    np.testing.assert_array_equal(X_out[:, 0], weights)
    with pytest.raises(ValueError, match="cannot carry sample_weight"):
        FunctionSampler(func=first_rows).fit_resample(X, y, np.ones(100))


def test_a_regression_target_needs_validate_off():
    with pytest.raises(ValueError, match="validate=False"):
        FunctionSampler().fit_resample(X, X[:, 0])
    assert FunctionSampler(validate=False).fit_resample(X, X[:, 0])[0] is X


def test_make_imbalance(capsys):
    frame, labels = load_iris(return_X_y=True, as_frame=True)
    X_out, y_out = make_imbalance(
        frame, labels, sampling_strategy=lambda y, n: {0: n, 1: 2 * n}, n=10, verbose=True
    )
    assert np.bincount(y_out).tolist() == [10, 20, 50]
    assert X_out.equals(frame.loc[y_out.index])
    assert "after: {0: 10, 1: 20, 2: 50}" in capsys.readouterr().out
    with pytest.raises(ValueError, match="must be a dict"):
        make_imbalance(frame, labels)
    with pytest.raises(ValueError, match="at most 50"):
        make_imbalance(frame, labels, sampling_strategy={0: 51})


def test_every_fold_gets_one_of_the_hardest_rows():
    cv = InstanceHardnessCV(LogisticRegression(), n_splits=4)
    chances = cross_val_predict(LogisticRegression(), X, y, cv=4, method="predict_proba")[:, 1]
    hardest = np.argsort(np.where(y == 1, chances, 2))[:4]
    tests = [test for _, test in cv.split(X, y)]
    assert [np.isin(hardest, test).sum() for test in tests] == [1, 1, 1, 1]
    assert sorted(np.concatenate(tests)) == list(range(100))
    assert len(cross_val_score(LogisticRegression(), X, y, cv=cv)) == 4
    with pytest.raises(ValueError, match="binary"):
        next(cv.split(X, np.arange(100) % 3))
    with pytest.raises(ValueError, match="pos_label='x'"):
        next(InstanceHardnessCV(LogisticRegression(), pos_label="x").split(X, y))


@pytest.mark.parametrize("pos_label", [None, "fault"])
def test_folds_equal_imbalanced_learns(pos_label):
    peer = pytest.importorskip("imblearn.model_selection").InstanceHardnessCV
    labels = np.array(["ok", "fault"])[y]
    ours, theirs = (
        list(cv(LogisticRegression(), pos_label=pos_label).split(X, labels))
        for cv in (InstanceHardnessCV, peer)
    )
    np.testing.assert_equal(ours, theirs)
