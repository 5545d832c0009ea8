"""The stream classifiers, against batch formulas and on streams that change."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from rareclass import CWBUSCClassifier, KELMClassifierCV, load_model, save_model
from rareclass.stream import OnlineKELMClassifier, WindowedCWBUSCClassifier, WindowedRBNRClassifier
from rareclass.stream.columns import MOST_LEVELS
from rareclass.stream.memory import Memory, Rows


def quick_cwbusc(**parameters):
    return WindowedCWBUSCClassifier(CWBUSCClassifier(n_estimators=3), **parameters)


@pytest.fixture(params=[OnlineKELMClassifier, WindowedRBNRClassifier, quick_cwbusc])
def make(request):
    return request.param


def blobs(n_rows, centre=3.0, rate=0.05, seed=0):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n_rows, 3)), rng.random(n_rows) < rate
    X[y, 0] += centre
    return X, y


def gmean(model, X, y):
    flags = model.predict(X)
    return np.sqrt(flags[y].mean() * (1 - flags[~y].mean()))


@pytest.mark.parametrize("balance", [0, 0.5, 1])
@pytest.mark.parametrize(("half_life", "rare_half_life"), [(None, 1), (150, 1), (150, 40)])
@pytest.mark.parametrize("refit_share", [1, 0.3])
def test_kelm_is_a_batch_ridge_with_faded_weights(balance, half_life, rare_half_life, refit_share):
    X, y = blobs(600, rate=0.2)
    given = np.random.default_rng(1).uniform(0.5, 2, len(y))
    # Fixed landmarks need no kept rows; new ones are exact if all rows were kept.
    model = OnlineKELMClassifier(
        3.0,
        n_landmarks=12,
        balance=balance,
        half_life=half_life,
        rare_half_life=rare_half_life,
        refit_share=refit_share,
        window=20 if refit_share == 1 else 600,
    )
    for rows in np.array_split(np.arange(600), 7):
        model.partial_fit(X[rows], y[rows], sample_weight=given[rows])
    weights = given.copy()
    for label in (False, True):
        rows = np.flatnonzero(y == label)
        halvings = np.minimum(np.diff(rows) / (half_life or np.inf), 1 / rare_half_life)
        weights[rows] *= [0.5 ** halvings[at:].sum() for at in range(len(rows))]
    balanced = weights * np.bincount(y, weights)[y * 1] ** -balance
    balanced *= weights.sum() / balanced.sum()
    scale = model._scaler.weights
    landmarks = model.landmarks_ * scale
    H = rbf_kernel(X * scale, landmarks, gamma=model.gamma_)
    system = H.T @ (balanced[:, None] * H) + rbf_kernel(landmarks, gamma=model.gamma_) / 3
    expected = H @ np.linalg.solve(system, H.T @ (balanced * (2 * y - 1)))
    np.testing.assert_allclose(H @ model.dual_coef_[:, 1], expected, atol=1e-6)
    np.testing.assert_allclose(model._scores(X)[:, 1], expected, atol=1e-6)


def test_kept_rows_give_unbiased_faded_sums():
    rng, values, sums = np.random.default_rng(0), np.arange(200.0), []
    for _ in range(400):
        memory = Memory.empty(1, 1)
        for rows in np.arange(200).reshape(4, 50):
            log_weights = memory.age(rows, np.ones(50), 0.01, 1)[1] + memory.clock
            claims = log_weights + np.log(1 + rows % 3)
            priorities = claims - np.log(rng.random(50))
            new = Rows(values[rows, None], np.zeros((50, 1)), log_weights, claims, priorities)
            memory.keep(new.take(priorities > memory.bar), 30)
        assert len(memory) == 30
        sums.append(memory.weights @ memory.rows.matrix[:, 0])
    assert np.mean(sums) == pytest.approx(values @ np.exp(-0.01 * values[::-1]), rel=0.025)


def test_a_rare_class_that_jumps_is_followed_in_flat_memory(make):
    model = make(half_life=500, window=100).fit(*blobs(4000))
    size, later = len(pickle.dumps(model)), blobs(2000, -3, seed=1)
    assert gmean(model, *later) < 0.4
    model.partial_fit(*blobs(6000, -3, seed=2))
    assert gmean(model, *later) > 0.8
    assert len(pickle.dumps(model)) < 1.2 * size


def test_a_change_of_unit_is_followed():
    X, y = blobs(6000, seed=1)
    model = OnlineKELMClassifier(half_life=200).fit(*blobs(2000))
    model.partial_fit(X[:5000] * 1000, y[:5000])
    assert gmean(model, X[5000:] * 1000, y[5000:]) > 0.85


def test_a_clock_column_has_no_say(make):
    X, y = blobs(1500)
    X[:, 2] = np.arange(1500) + X[:, 2]
    model = make().fit(X, y)
    assert model.ignored_columns_.tolist() == [2]
    assert (model.predict_proba(X + np.array([0, 0, 1e6])) == model.predict_proba(X)).all()
    assert not len(make(ignore_trends=False).fit(X, y).ignored_columns_)


def test_probabilities_are_on_the_real_prior(make):
    model = make().fit(*blobs(6000, 2))
    X, y = blobs(5000, 2, seed=1)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.3)
    assert model.class_rates_[1] == pytest.approx(0.05, rel=0.2)
    assert (model.predict(X) == (model.predict_proba(X)[:, 1] > model.threshold_)).all()


def test_noise_gives_no_confidence():
    X, y = blobs(3000, centre=0)
    model = OnlineKELMClassifier(1e4, gamma=30, half_life=None).fit(X, y)
    assert model._scores(X)[:, 1].max() > 0.5  # it has learnt some rows by heart
    assert model.predict_proba(X)[:, 1].max() < 0.5


def test_thresholds_hold_on_later_rows():
    X, y = blobs(10_000, 2, seed=1)

    def flags(threshold):
        return OnlineKELMClassifier(threshold=threshold).fit(*blobs(8000, 2)).predict(X)

    assert flags({"recall": 0.9})[y].mean() == pytest.approx(0.9, abs=0.06)
    assert flags({"false_alarm_rate": 0.02})[~y].mean() == pytest.approx(0.02, abs=0.012)
    assert (flags({"miss_cost": 4, "false_alarm_cost": 1}) == flags(0.2)).all()


def test_classes_may_come_late(make):
    X, y = blobs(900, 5, rate=0.2)
    model = make()
    with pytest.raises(NotFittedError):
        model.predict(X)
    model.partial_fit(X[~y][:100], ["usual"] * 100)
    assert model.predict(X[:2]).tolist() == ["usual"] * 2
    assert model.predict_proba(X[:2]).tolist() == [[1], [1]]
    model.partial_fit(X, np.where(y, "fault", "usual"))
    model.partial_fit(-X, np.where(y, "a later fault", "usual"))
    assert model.classes_.tolist() == ["a later fault", "fault", "usual"]
    assert model.predict([[-5, 0, 0], [5, 0, 0], [0, 0, 0]]).tolist() == model.classes_.tolist()


def test_an_announced_class_is_not_predicted_before_it_comes(make):
    X, y = blobs(600, rate=0.2)
    model = make().partial_fit(X[:30], [1] * 30, classes=[0, 1, 2])
    assert set(model.predict(X)) == {1}
    assert set(model.partial_fit(X, y + 1).predict(X)) == {1, 2}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_new_levels_and_gaps(make, frame):
    def batch(rare_level, seed):
        X, y = blobs(800, 0, rate=0.1, seed=seed)
        X[::7, 0] = np.nan
        return frame({"size": X[:, 0], "shop": np.where(y, rare_level, "old").tolist()}), y

    model = make(half_life=200).fit(*batch("first", 0))
    X, y = batch("second", 1)
    assert np.isfinite(model.predict_proba(X)).all()
    assert gmean(model.partial_fit(*batch("second", 2)), X, y) > 0.9


def test_identifiers_do_not_grow_the_model():
    X, y = blobs(3000)
    table = pd.DataFrame({"size": X[:, 0], "id": [f"row {n}" for n in range(3000)]})
    model = OnlineKELMClassifier().fit(table[:700], y[:700]).partial_fit(table[700:], y[700:])
    assert model._schema.n_levels[1] == MOST_LEVELS
    assert gmean(model, table, y) > 0.85


def test_sparse_rows_weightless_rows_and_threads_change_nothing(make):
    X, y = blobs(500, rate=0.1)
    expected = make(n_jobs=1).fit(X, y).predict_proba(X)
    weights = np.r_[np.zeros(500), np.ones(500)]
    other = make(n_jobs=2).fit(sparse.csr_array(np.r_[-X, X]), np.r_[y, y], weights)
    np.testing.assert_allclose(other.predict_proba(X), expected, atol=1e-9)


def test_a_stored_model_goes_on_learning_alike(make, tmp_path):
    model, (X, y) = make(window=100).fit(*blobs(500)), blobs(500, seed=1)
    save_model(model, tmp_path / "model.skops")
    copies = [pickle.loads(pickle.dumps(model)), load_model(tmp_path / "model.skops")]
    expected = model.partial_fit(X, y).predict_proba(X)
    for copy in copies:
        np.testing.assert_allclose(copy.partial_fit(X, y).predict_proba(X), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[np.inf, 0, 0]], [2], "infinity"),
        ([[0, 0]], [2], "2 features"),
        ([[0, 0, 0]], ["a"], "mix text and numbers"),
        ([[0, 0, 0]], [np.nan], "missing"),
        ([[0, 0, 0]], [0, 1], "one label for each row"),
        ([["a", 0, 0]], [2], "held numbers"),
        (np.zeros((200, 3)), np.arange(200), "200 classes"),
    ],
)
def test_a_refused_batch_leaves_the_model_as_it_was(X, y, message):
    model = OnlineKELMClassifier().fit(*blobs(100))
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, y)
    assert pickle.dumps(model) == before


def test_a_refused_row_adds_no_column():
    model = OnlineKELMClassifier()
    model.learn_one({"a": 1.0}, "ok")
    with pytest.raises(ValueError, match="infinity"):
        model.learn_one({"a": 2.0, "b": np.inf}, "ok")
    assert model.feature_names_in_.tolist() == ["a"]


def test_bad_parameters_are_named():
    for name in ("C", "half_life", "window", "refit_share", "balance", "n_landmarks"):
        with pytest.raises(ValueError, match=name):
            OnlineKELMClassifier(**{name: -1}).fit(*blobs(50))
    with pytest.raises(TypeError, match="tune itself"):
        WindowedRBNRClassifier(KELMClassifierCV()).fit(*blobs(50))


def test_river_is_not_needed():
    code = (
        "import sys; sys.modules['river'] = None; from rareclass import stream;"
        "print(stream.OnlineKELMClassifier().predict_one({'a': 1}))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "None"


def test_progressive_validation_in_river(make):
    pytest.importorskip("river")
    from river import evaluate, metrics, preprocessing

    X, y = blobs(250, 4, rate=0.2)
    rows = [(dict(enumerate(x)), label) for x, label in zip(X.tolist(), y.tolist(), strict=True)]
    assert evaluate.progressive_val_score(rows, make(), metrics.GeometricMean()).get() > 0.8
    weighted = [(x, label, {"w": 2.0}) for x, label in rows]
    model = preprocessing.StandardScaler() | make()
    assert evaluate.progressive_val_score(weighted, model, metrics.ROCAUC()).get() > 0.8


def test_dicts_may_lack_keys_and_bring_new_ones(make):
    model = make()
    assert model.predict_proba_one({"a": 1}) == {}
    model.learn_one({"a": 0.0, "note": None}, False, w=0)
    X, y = blobs(300, 0, rate=0.2)
    for n, (x, label) in enumerate(zip(X[:, 0].tolist(), y.tolist(), strict=True)):
        late = {"kind": "odd" if label else "plain", "b": 1} if n > 30 else {"note": None}
        model.learn_one(late | ({"a": x} if n % 5 else {}), label)
    assert model.predict_one({"a": 0, "kind": "odd", "never learnt": 1}) is True
    assert model.predict_one({"kind": "plain"}) is False
    assert sum(model.predict_proba_one({}).values()) == pytest.approx(1)


def test_mini_batches_keep_the_index():
    X, y = blobs(300)
    frame, model = pd.DataFrame(X, index=np.arange(300) + 5), OnlineKELMClassifier()
    assert model.predict_proba_many(frame).shape == (300, 0)
    assert model.predict_many(frame).isna().all()
    model.learn_many(frame, pd.Series(y))
    expected = OnlineKELMClassifier().fit(X, y)
    np.testing.assert_allclose(
        model.predict_proba_many(frame)[True], expected.predict_proba(X)[:, 1]
    )
    assert model.predict_many(frame).equals(pd.Series(expected.predict(X), frame.index))


DEPARTURES = {
    "check_sample_weight_equivalence_on_dense_data": "a repeated row takes longer to arrive",
    "check_sample_weight_equivalence_on_sparse_data": "a repeated row takes longer to arrive",
    "check_classifiers_train": "predict need not be the most probable class",
}


@parametrize_with_checks([OnlineKELMClassifier()], expected_failed_checks=lambda _: DEPARTURES)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
