"""Situations in which users of resampling libraries got an error or a wrong answer.

Each case asserts the right answer, worked out by hand or by brute force.
"""

import inspect
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import rareclass
from rareclass import ResampledClassifier, metrics


def make(name, **params):
    """Build a seeded object."""
    cls = getattr(rareclass, name)
    if "random_state" in inspect.signature(cls).parameters:
        params.setdefault("random_state", 0)
    return cls(**params)


def labels(*sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def blobs(*sizes, shift=1.0, columns=2, seed=0):
    """Return unit normal classes 0, 1, ... in order, `shift` apart in every column."""
    y = labels(*sizes)
    noise = np.random.default_rng(seed).normal(size=(len(y), columns))
    return noise + shift * y[:, None], y


def shuffled(X, y):
    order = np.random.default_rng(1).permutation(len(y))
    return X[order], y[order]


def counts(y):
    return dict(Counter(np.asarray(y).tolist()))


def distances(A, B):
    return np.sqrt(((A[:, None, :] - B[None, :, :]) ** 2).sum(axis=2))


def neighbours(X, k):
    """Return each row's k nearest other rows, by brute force."""
    table = distances(X, X)
    np.fill_diagonal(table, np.inf)
    return np.argsort(table, axis=1)[:, :k]


def removed(sampler, X, y):
    """Return the input positions that a selecting sampler drops."""
    sampler.fit_resample(X, y)
    return sorted(set(range(len(y))) - set(sampler.sample_indices_.tolist()))


def share_found_in_pickle(fitted, rows):
    blob = pickle.dumps(fitted)
    return np.mean([value.tobytes() in blob for value in rows.ravel()])


def recording_classifier(log):
    """Return a classifier whose clones append (X, y, sample_weight) to `log`."""

    class Recorder(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, sample_weight=None):
            log.append((np.asarray(X), np.asarray(y), sample_weight))
            self.model_ = LogisticRegression(max_iter=500).fit(X, y)
            self.classes_ = self.model_.classes_
            return self

        def predict(self, X):
            return self.model_.predict(X)

        def predict_proba(self, X):
            return self.model_.predict_proba(X)

    return Recorder()


# The counts asked for are the counts returned


def test_smote_with_four_rare_rows():
    """A fold holds fewer rare rows than k + 1 (imbalanced-learn #572)."""
    X, y = blobs(40, 4)
    X_out, y_out = make("SMOTE").fit_resample(X, y)
    assert counts(y_out) == {0: 40, 1: 40}
    assert (X_out[44:] >= X[40:].min(axis=0) - 1e-9).all()
    assert (X_out[44:] <= X[40:].max(axis=0) + 1e-9).all()


def test_adasyn_on_separated_classes():
    """No rare row has a common neighbour (imbalanced-learn #510)."""
    X, y = blobs(60, 12, shift=50)
    X_out, y_out = make("ADASYN").fit_resample(X, y)
    assert counts(y_out) == {0: 60, 1: 60}
    assert (X_out[72:] > 40).all()


def test_adasyn_on_nearly_balanced_classes():
    """Ten new rows are to be shared among 190 seeds (imbalanced-learn #529)."""
    X, y = blobs(200, 190, shift=0.2)
    X_out, y_out = make("ADASYN").fit_resample(X, y)
    assert counts(y_out) == {0: 200, 1: 200}
    assert X_out.shape == (400, 2)


def test_borderline_smote_with_no_row_in_danger():
    """Every rare row is safe, yet balance was asked for (smote_variants #39)."""
    X, y = blobs(60, 15, shift=50)
    X_out, y_out = make("BorderlineSMOTE").fit_resample(X, y)
    assert counts(y_out) == {0: 60, 1: 60}
    assert (X_out[75:] > 40).all()


def test_kmeans_smote_with_no_qualifying_cluster():
    """Rare rows are a small share of every cluster (imbalanced-learn #967)."""
    X, y = blobs(200, 12, shift=0)
    X_out, y_out = make("KMeansSMOTE").fit_resample(X, y)
    assert counts(y_out) == {0: 200, 1: 200}
    assert np.isfinite(X_out).all()


def test_kmeans_smote_with_identical_rare_rows():
    """All rare rows are copies of one record (imbalanced-learn #1186)."""
    X, y = blobs(80, 10)
    X[80:] = [20.0, 24.0]
    X_out, y_out = make("KMeansSMOTE").fit_resample(X, y)
    assert counts(y_out) == {0: 80, 1: 80}
    np.testing.assert_allclose(X_out[80:], np.tile([20.0, 24.0], (80, 1)))


def test_svm_smote_reaches_the_target():
    """All rare support vectors are of one kind (imbalanced-learn #1130)."""
    X, y = blobs(100, 20, shift=8)
    X_out, y_out = make("SVMSMOTE").fit_resample(X, y)
    assert counts(y_out) == {0: 100, 1: 100}
    assert X_out.shape == (200, 2)


def test_instance_hardness_with_tied_probabilities():
    """A tree gives every common row probability 1."""
    X, y = blobs(80, 20, shift=50)
    tree = DecisionTreeClassifier(random_state=0)
    _, y_out = make("InstanceHardnessThreshold", estimator=tree).fit_resample(X, y)
    assert counts(y_out) == {0: 20, 1: 20}


def test_float_ratio_with_three_classes():
    """Both small classes should reach half the largest (imbalanced-learn #844)."""
    X, y = blobs(100, 30, 10)
    X_out, y_out = make("SMOTE", sampling_strategy=0.5).fit_resample(X, y)
    assert counts(y_out) == {0: 100, 1: 50, 2: 50}
    assert len(X_out) == 200


def test_float_ratio_missed_by_less_than_one_row():
    """The target is 20.25 rows and the class already has 20 (themis #119)."""
    X, y = blobs(81, 20)
    X_out, y_out = make("SMOTE", sampling_strategy=0.25).fit_resample(X, y)
    assert counts(y_out) in ({0: 81, 1: 20}, {0: 81, 1: 21})
    np.testing.assert_array_equal(X_out[:101], X)


def test_smoteenn_does_not_ignore_its_ratio_when_given_a_smote():
    """A ratio beside a custom SMOTE is obeyed, not lost."""
    X, y = blobs(100, 12, shift=50)  # so far apart that cleaning removes nothing
    smote = make("SMOTE", k_neighbors=3)
    _, y_out = make("SMOTEENN", sampling_strategy=0.5, smote=smote).fit_resample(X, y)
    assert counts(y_out) == {0: 100, 1: 50}


def test_balanced_bagging_keeps_the_ratio_of_its_sampler():
    """The sampler handed in asks for three common rows per rare one."""
    X, y = blobs(600, 40)
    log = []
    sampler = make("RandomUnderSampler", sampling_strategy=1 / 3)
    estimator = recording_classifier(log)
    make("BalancedBaggingClassifier", estimator=estimator, sampler=sampler).fit(X, y)
    seen = np.concatenate([y_fit for _, y_fit, _ in log])
    assert seen.mean() == pytest.approx(0.25, abs=0.08)


# Each method follows its own rule


def test_borderline_smote_seeds_from_the_border():
    """Twelve rare rows are safe and four touch the common class (themis #235)."""
    common, border, safe = np.arange(60.0), 59.6 + np.arange(4), 500.0 + np.arange(12)
    X, y = np.r_[common, border, safe][:, None], labels(60, 16)
    sampler = make("BorderlineSMOTE", k_neighbors=3, m_neighbors=10)
    X_out, y_out = sampler.fit_resample(X, y)
    assert counts(y_out) == {0: 60, 1: 60}
    assert ((X_out[76:] > 59.5) & (X_out[76:] < 62.7)).all()


def test_smoteenn_never_erases_a_class():
    """Rare rows lie thinly among the common ones (imbalanced-learn #294)."""
    X, y = blobs(300, 10, shift=0, columns=1)
    X_out, y_out = make("SMOTEENN", sampling_strategy=0.05).fit_resample(X, y)
    assert set(counts(y_out)) == {0, 1}
    assert len(X_out) == len(y_out)


def test_tomek_links_drop_only_the_common_row():
    """One link joins the common row at 5.0 and the rare row at 5.1 (themis #262)."""
    X = np.array([0.0, 0.3, 1.0, 1.4, 5.0, 5.1, 9.0, 9.2])[:, None]
    y = labels(5, 3)
    assert removed(make("TomekLinks"), X, y) == [4]


def test_tomek_links_between_identical_rows():
    """Six records appear twice, once with each label (themis #247)."""
    twins = 100.0 + 10 * np.arange(6)
    X = np.r_[np.arange(20.0), twins[:3], twins, twins[3:]][:, None]
    y = np.array([0] * 23 + [1] * 6 + [0] * 3)
    assert removed(make("TomekLinks"), X, y) == [20, 21, 22, 29, 30, 31]


def test_neighbourhood_cleaning_gives_a_row_no_vote_on_itself():
    """Two rare rows are each outvoted two to one by common rows."""
    common = 1.0 + 0.1 * np.arange(12)
    X = np.r_[common, 0.0, 0.1, 9.0, 9.1, 9.2, 9.3][:, None]
    sampler = make("NeighbourhoodCleaningRule", n_neighbors=3)
    assert removed(sampler, X, labels(12, 6)) == [0, 1]


def test_condensed_set_classifies_every_input_row():
    """1-NN on the condensed set must get every input row right."""
    X, y = shuffled(*blobs(90, 25))
    X_out, y_out = make("CondensedNearestNeighbour", scale=False).fit_resample(X, y)
    assert len(y_out) < len(y)
    np.testing.assert_array_equal(y_out[distances(X, X_out).argmin(axis=1)], y)


def test_cluster_centroids_hard_voting_stays_in_the_class():
    """A rare row sits at the centre of each common group (imbalanced-learn #738)."""
    centres = np.array([[0.0, 0.0], [30.0, 0.0], [0.0, 30.0]])
    ring = np.array([[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
    common = (centres[:, None] + ring).reshape(-1, 2)
    sampler = make("ClusterCentroids", voting="hard")
    X_out, y_out = sampler.fit_resample(np.r_[common, centres], labels(12, 3))
    assert counts(y_out) == {0: 3, 1: 3}
    assert (distances(X_out[y_out == 0], common).min(axis=1) == 0).all()


# Distances


def test_enn_is_unmoved_by_a_timestamp_offset():
    """One of twenty columns counts seconds since 1970."""
    X, y = blobs(100, 40, shift=0.4, columns=20)
    X[:, 0] += 1.7e9
    expected = np.flatnonzero((y == 0) & y[neighbours(X, 3)].any(axis=1))
    enn = make("EditedNearestNeighbours", n_neighbors=3, kind_sel="all", scale=False)
    assert removed(enn, X, y) == expected.tolist()


def test_enn_is_unmoved_by_the_unit_of_a_column():
    """A size is given in bytes instead of kibibytes."""
    X, y = blobs(100, 30)
    in_kibibytes = removed(make("EditedNearestNeighbours"), X, y)
    in_bytes = removed(make("EditedNearestNeighbours"), X * [1024, 1], y)
    assert in_kibibytes
    assert in_bytes == in_kibibytes


# Labels


def test_instance_hardness_with_labels_minus_one_and_one():
    """The twenty easiest common rows are the twenty far away."""
    easy, hard = np.linspace(-10, -9, 20), np.linspace(0, 1, 60)
    X = np.r_[easy, hard, np.linspace(0.5, 1.5, 20)][:, None]
    y = np.repeat([-1, 1], [80, 20])
    sampler = make("InstanceHardnessThreshold", estimator=LogisticRegression())
    assert removed(sampler, X, y) == list(range(20, 80))


def test_enn_majority_vote_with_text_labels():
    """The classes are called "ok" and "fault"."""
    X, y = blobs(80, 30)
    expected = np.flatnonzero((y == 0) & (y[neighbours(X, 3)].sum(axis=1) >= 2))
    enn = make("EditedNearestNeighbours", n_neighbors=3, kind_sel="mode", scale=False)
    assert removed(enn, X, np.array(["ok", "fault"])[y]) == expected.tolist()


def test_one_hot_target_is_not_reshaped():
    """A two-column one-hot y comes back as such."""
    X, y = blobs(40, 10)
    _, y_out = make("SMOTE").fit_resample(X, np.eye(2, dtype=int)[y])
    np.testing.assert_array_equal(y_out, np.eye(2, dtype=int)[labels(40, 40)])


# Column types


def test_smote_with_missing_values():
    """One column has gaps in both classes (imbalanced-learn #157)."""
    X, y = blobs(50, 12, shift=20, columns=3)
    X[::5, 2] = np.nan
    X_out, y_out = make("SMOTE").fit_resample(X, y)
    assert counts(y_out) == {0: 50, 1: 50}
    np.testing.assert_array_equal(X_out[:62], X)
    assert np.isfinite(X_out[:, :2]).all()
    assert not (X_out[62:, 2] < np.nanmin(X[50:, 2]) - 1e-9).any()  # no filler leaks


def test_smote_with_a_nullable_integer_column():
    """A count column has dtype Int64 (imbalanced-learn #969)."""
    X, y = blobs(40, 10)
    frame = pd.DataFrame({"load": X[:, 0], "visits": pd.array(range(50), "Int64")})
    X_out, y_out = make("SMOTE").fit_resample(frame, pd.Series(y))
    assert counts(y_out) == {0: 40, 1: 40}
    pd.testing.assert_frame_equal(X_out.iloc[:50], frame)
    assert X_out["visits"].iloc[50:].between(40, 49).fillna(False).all()


def test_smote_with_a_date_column():
    """Each row carries the day it was recorded (imbalanced-learn #970)."""
    X, y = blobs(40, 10)
    days = pd.date_range("2021-03-01", periods=50)
    frame = pd.DataFrame({"load": X[:, 0], "day": days})
    X_out, y_out = make("SMOTE").fit_resample(frame, pd.Series(y))
    assert counts(y_out) == {0: 40, 1: 40}
    pd.testing.assert_frame_equal(X_out.iloc[:50], frame)
    assert X_out["day"].iloc[50:].between(days[40], days[49]).all()


def test_tomek_links_with_a_text_column():
    """Rows come in close pairs; only the third mixes labels (imbalanced-learn #865)."""
    frame = pd.DataFrame({"load": [0.0, 0.1, 3.0, 3.1, 6.0, 6.1, 9.0, 9.1]})
    frame["site"] = np.repeat(["north", "south", "north", "east"], 2)
    X_out, y_out = make("TomekLinks").fit_resample(frame, pd.Series(labels(5, 3)))
    pd.testing.assert_frame_equal(X_out, frame.drop(index=4))
    assert y_out.tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_smotenc_with_a_tiny_numeric_spread():
    """The rare rows barely differ in their one number (imbalanced-learn #662)."""
    level = np.r_[np.linspace(0, 2, 60), 1 + 1e-10 * np.arange(8)]
    code = np.r_[np.arange(60) % 3, np.full(8, 3)]
    sampler = make("SMOTENC", categorical_features=[1])
    X_out, y_out = sampler.fit_resample(np.c_[level, code], labels(60, 8))
    assert counts(y_out) == {0: 60, 1: 60}
    assert set(X_out[y_out == 1, 1]) == {3}


def test_smotenc_on_an_all_integer_array():
    """A small count and a category code share one int array."""
    X = np.c_[np.arange(68) % 2, np.r_[np.arange(60) % 3, np.full(8, 3)]]
    sampler = make("SMOTENC", categorical_features=[1])
    X_out, y_out = sampler.fit_resample(X, labels(60, 8))
    assert X_out.dtype == X.dtype
    assert counts(y_out) == {0: 60, 1: 60}
    assert set(X_out[y_out == 1, 1]) == {3}


def test_smote_on_uint8_does_not_wrap():
    """Rare pixels all lie between 100 and 120."""
    X = np.random.default_rng(0).integers(100, 121, size=(110, 3), dtype=np.uint8)
    X_out, y_out = make("SMOTE").fit_resample(X, labels(100, 10))
    assert X_out.dtype == np.uint8
    assert counts(y_out) == {0: 100, 1: 100}
    assert X_out.min() >= 100
    assert X_out.max() <= 120


def test_smote_rounds_integers_without_bias():
    """Half the rare rows hold 10 and half 11, so the mean is 10.5."""
    X = np.r_[np.arange(3000) % 7, [10, 11] * 3][:, None]
    X_out, _ = make("SMOTE", k_neighbors=5).fit_resample(X, labels(3000, 6))
    assert X_out.dtype == X.dtype
    assert X_out[3006:].mean() == pytest.approx(10.5, abs=0.06)


def test_smote_keeps_the_share_of_a_bool_column():
    """A flag is set on half the rare rows."""
    X, y = blobs(3000, 6)
    frame = pd.DataFrame({"load": X[:, 0], "flag": np.arange(3006) % 2 == 0})
    X_out, _ = make("SMOTE", k_neighbors=5).fit_resample(frame, pd.Series(y))
    assert X_out["flag"].dtype == bool
    assert X_out["flag"].iloc[3006:].mean() == pytest.approx(0.5, abs=0.06)


def test_smote_on_sparse_counts_keeps_the_words():
    """Each rare document has three words of its own."""
    rare = np.kron(np.eye(6, dtype=np.int64), np.ones(3, dtype=np.int64))
    X = sparse.csr_matrix(np.r_[np.tile(np.eye(18, dtype=np.int64), (50, 1)), rare])
    X_out, _ = make("SMOTE").fit_resample(X, labels(900, 6))
    assert sparse.issparse(X_out)
    assert X_out.dtype == np.int64
    assert X_out[906:].sum() / 894 == pytest.approx(3, abs=0.4)


def test_smote_leaves_large_integer_ids_intact():
    """Ids above 2**53 sit beside a float column."""
    X, y = blobs(30, 8)
    frame = pd.DataFrame({"id": 2**60 + 1 + np.arange(38), "load": X[:, 0]})
    X_out, _ = make("SMOTE").fit_resample(frame, pd.Series(y))
    assert X_out["id"].dtype == np.int64
    assert X_out["id"].iloc[:38].tolist() == frame["id"].tolist()


# Containers, provenance and weights


def test_smote_keeps_the_pandas_index():
    """Rows are to be joined back by label after a split (imbalanced-learn #724)."""
    X, y = blobs(30, 8)
    index = 3 * np.random.default_rng(0).permutation(38)
    frame = pd.DataFrame(X, index=index, columns=["load", "heat"])
    X_out, y_out = make("SMOTE").fit_resample(frame, pd.Series(y, index=index))
    assert X_out.index[:38].tolist() == index.tolist()
    assert X_out.index.is_unique
    assert y_out.index.equals(X_out.index)


def test_smote_returns_polars_for_polars():
    """The table is a polars frame with two dtypes (imbalanced-learn #1092)."""
    X, y = blobs(30, 8)
    frame = pl.DataFrame({"load": X[:, 0], "visits": np.arange(38, dtype=np.int32)})
    X_out, y_out = make("SMOTE").fit_resample(frame, pl.Series("fault", y))
    assert isinstance(X_out, pl.DataFrame)
    assert isinstance(y_out, pl.Series)
    assert X_out.schema == frame.schema
    assert X_out.head(38).equals(frame)
    assert counts(y_out) == {0: 30, 1: 30}


def test_smote_says_where_each_new_row_came_from():
    """Synthetic rows must be traced to their real parents (imbalanced-learn #772)."""
    X, y = shuffled(*blobs(40, 10))
    sampler = make("SMOTE")
    X_out, _ = sampler.fit_resample(X, y)
    parents, gaps = np.asarray(sampler.plan_.parents), np.asarray(sampler.plan_.gaps)
    start, end = X[parents[:, 0]], X[parents[:, 1]]
    np.testing.assert_array_equal(sampler.plan_.kept, np.arange(50))
    assert (y[parents] == 1).all()
    expected = start + gaps[:, None] * (end - start)
    np.testing.assert_allclose(X_out[50:], expected, atol=1e-6)


def test_repeated_enn_indices_match_its_output():
    """The rows are shuffled and none needs cleaning."""
    X, y = shuffled(*blobs(40, 15, shift=50))
    sampler = make("RepeatedEditedNearestNeighbours")
    X_out, _ = sampler.fit_resample(X, y)
    np.testing.assert_array_equal(X[sampler.sample_indices_], X_out)
    np.testing.assert_array_equal(sampler.sample_indices_, np.arange(55))


def test_weights_follow_their_rows_through_under_sampling():
    """Each row has its own weight, copied in column 0 (imbalanced-learn #457)."""
    X, y = shuffled(*blobs(50, 10))
    X[:, 0] = weights = np.arange(1.0, 61.0)
    sampler = make("RandomUnderSampler")
    X_out, y_out, weights_out = sampler.fit_resample(X, y, sample_weight=weights)
    assert counts(y_out) == {0: 10, 1: 10}
    np.testing.assert_array_equal(weights_out, X_out[:, 0])


def test_weights_reach_the_classifier_aligned():
    """Weights, copied in column 0, are given to the model (imbalanced-learn #833)."""
    X, y = shuffled(*blobs(150, 30))
    X[:, 0] = weights = np.linspace(1, 3, 180)
    log = []
    sampler, estimator = make("RandomUnderSampler"), recording_classifier(log)
    ResampledClassifier(sampler, estimator).fit(X, y, sample_weight=weights)
    assert log
    for X_fit, y_fit, weights_fit in log:
        assert len(weights_fit) == len(y_fit)
        for label in (0, 1):  # one factor for a whole class is allowed
            factor = (weights_fit / X_fit[:, 0])[y_fit == label]
            np.testing.assert_allclose(factor, factor[0], rtol=1e-5)


def test_pickled_smote_holds_no_rare_rows():
    """A fitted sampler is saved and passed to another team."""
    X, y = blobs(60, 20, columns=4)
    sampler = make("SMOTE")
    sampler.fit_resample(X, y)
    assert share_found_in_pickle(sampler, X[60:]) < 0.5  # column extremes are fine


# Classifiers


def test_resampled_classifier_probabilities_match_the_real_prior():
    """One row in twenty is rare, so the mean risk is about 0.05."""
    X, y = shuffled(*blobs(1900, 100, shift=0.7))
    model = ResampledClassifier(make("RandomUnderSampler"), LogisticRegression()).fit(X, y)
    X_new, _ = blobs(1900, 100, shift=0.7, seed=5)
    assert model.predict_proba(X_new)[:, 1].mean() == pytest.approx(0.05, abs=0.02)


def test_balanced_forest_probabilities_match_the_real_prior():
    """One row in ten is rare, so the mean risk is near 0.1 (imbalanced-learn #1128)."""
    X, y = shuffled(*blobs(900, 100, shift=0.4, columns=5))
    model = make("BalancedRandomForestClassifier", n_estimators=40).fit(X, y)
    X_new, _ = blobs(900, 100, shift=0.4, columns=5, seed=5)
    assert model.predict_proba(X_new)[:, 1].mean() == pytest.approx(0.1, abs=0.04)


def test_balanced_forest_out_of_bag_estimate_on_noise():
    """Labels are pure noise: each row gets a chance score (imbalanced-learn #655)."""
    X, y = shuffled(*blobs(940, 60, shift=0, columns=5))
    settings = {"n_estimators": 40, "oob_score": True, "bootstrap": True}
    model = make("BalancedRandomForestClassifier", **settings).fit(X, y)
    estimate = model.oob_decision_function_
    np.testing.assert_allclose(estimate.sum(axis=1), 1, atol=1e-6)
    assert roc_auc_score(y, estimate[:, 1]) == pytest.approx(0.5, abs=0.16)


def test_rusboost_keeps_boosting():
    """Eight weak columns need many stumps, not one or two (imbalanced-ensemble #7)."""
    X, y = shuffled(*blobs(900, 100, shift=0.7, columns=8))
    X_new, y_new = blobs(1500, 500, shift=0.7, columns=8, seed=5)
    for seed in range(3):  # AUC of one stump: about 0.62; best possible: 0.92
        model = make("RUSBoostClassifier", n_estimators=40, random_state=seed)
        risk = model.fit(X, y).predict_proba(X_new)[:, 1]
        assert roc_auc_score(y_new, risk) > 0.78


def test_balanced_bagging_with_a_model_that_takes_no_weights():
    """The base model is k-nearest neighbours (imbalanced-ensemble #5)."""
    X, y = shuffled(*blobs(200, 30, shift=10))
    model = make("BalancedBaggingClassifier", estimator=KNeighborsClassifier())
    X_new, y_new = blobs(20, 20, shift=10, seed=5)
    np.testing.assert_array_equal(model.fit(X, y).predict(X_new), y_new)


# Metrics


def test_specificity_with_sample_weights():
    """Negatives weigh 2 + 4 right and 3 wrong: 6 / 9 (imbalanced-learn #1180)."""
    y_true, y_pred = [0, 0, 0, 1, 1], [0, 0, 1, 1, 0]
    weights = [2.0, 4.0, 3.0, 5.0, 1.0]
    score = metrics.specificity_score(y_true, y_pred, sample_weight=weights)
    assert score == pytest.approx(6 / 9)


def test_macro_geometric_mean_is_the_mean_over_classes():
    """Recalls of 1 and 1/4 give both classes a G-mean 1/2 (imbalanced-learn #1096)."""
    y_true = [0] * 6 + [1] * 4
    y_pred = [0] * 9 + [1]
    score = metrics.geometric_mean_score(y_true, y_pred, average="macro")
    assert score == pytest.approx(0.5)


def test_macro_mae_with_a_grade_that_is_only_predicted():
    """Grade 2 is predicted but never true in this fold (imbalanced-learn #1094)."""
    y_true, y_pred = [1, 1, 1, 3], [1, 2, 2, 1]
    error = metrics.macro_averaged_mean_absolute_error(y_true, y_pred)
    assert error == pytest.approx((2 / 3 + 2) / 2)


def test_report_with_too_few_target_names():
    """Three names are given for four classes (imbalanced-learn #1191)."""
    report = metrics.classification_report_imbalanced
    y_true, y_pred = [0, 1, 2, 3, 3, 0], [0, 1, 2, 3, 0, 0]
    with pytest.raises(ValueError, match="target_names"):
        report(y_true, y_pred, target_names=["low", "mid", "high"])
