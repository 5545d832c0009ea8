import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import rareclass
from rareclass import distributed
from rareclass.classifiers.folds import find_twins
from rareclass.distributed import deciding
from rareclass.distributed.folds import split
from rareclass.distributed.pieces import Piece, read_pieces
from rareclass.distributed.tall import Tall
from rareclass.distributed.units import Units, unit_hashes


def apart(table):
    return table.drop(columns="label"), table["label"]


@pytest.mark.parametrize(
    "settings",
    [
        {"n_landmarks": 60},
        {"n_landmarks": 60, "kernel": "laplacian", "class_weight": "balanced", "threshold": "f1"},
        {"n_landmarks": 60, "threshold": {"miss_cost": 9, "false_alarm_cost": 1}},
        {"n_landmarks": 60, "kernel": "laplacian", "scale": False},
        {},
    ],
)
@pytest.mark.parametrize("kind", ["numbers", "mixed"])
def test_kelm_scores_as_on_one_machine(kind, settings, make_table, partitioned):
    table, new = make_table(kind), make_table(kind, seed=1)
    new.loc[::7, "b"] = np.nan
    ours = distributed.KELMClassifier(**settings).fit(*partitioned(table))
    theirs = rareclass.KELMClassifier(**settings).fit(*apart(table))
    for method in ("decision_function", "predict_proba"):
        scores = getattr(ours, method)(partitioned(new)[0]).compute()
        assert_allclose(scores, getattr(theirs, method)(apart(new)[0]), atol=1e-6)
    assert ours.predict(partitioned(new)[0]).compute().tolist() == list(
        theirs.predict(apart(new)[0])
    )


def test_duplicates_in_several_partitions_all_count(make_table, partitioned):
    table = make_table("grid")
    ours = distributed.KELMClassifier(n_landmarks=50, kernel="poly", degree=2, gamma=0.2)
    ours.set_params(calibrate=False).fit(*partitioned(table))
    # 50 landmarks span all the polynomials of degree 2, so it does not matter which they are.
    theirs = rareclass.KELMClassifier(**ours.get_params() | {"n_landmarks": None}).fit(
        *apart(table)
    )
    X = apart(table)[0]
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-5)


def test_the_hardest_rows_stand_for_all(make_table, partitioned, monkeypatch):
    monkeypatch.setattr(deciding, "HARDEST_ROWS", 150)
    table = make_table(n_rows=6000)
    settings = {"n_landmarks": 40, "threshold": {"false_alarm_rate": 0.01}}
    model = distributed.KELMClassifier(**settings).fit(*partitioned(table, [2000, 4000]))
    X, y = apart(table)
    assert (model.predict(X[y == "ok"]) == "fault").mean() == pytest.approx(0.01, abs=0.002)
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx((y == "fault").mean(), abs=0.01)


@pytest.mark.parametrize(
    ("sampler", "estimator"),
    [
        (distributed.RBNR(), distributed.KELMClassifier(n_landmarks=50)),
        (distributed.RandomUnderSampler(sampling_strategy={"ok": 1300}), LogisticRegression()),
        (distributed.WeightedBoundaryUnderSampler(), rareclass.KELMClassifierCV()),
        (None, distributed.KELMClassifier(n_landmarks=50)),
    ],
)
def test_probabilities_are_on_the_real_prior(sampler, estimator, make_table, partitioned, tmp_path):
    model = distributed.ResampledClassifier(sampler, estimator, threshold="f1", random_state=0)
    model.fit(*partitioned(make_table()))
    X, y = apart(make_table(n_rows=4000, seed=1))
    assert model.predict_proba(X)[:, 0].mean() == pytest.approx(0.1, abs=0.02)
    assert f1_score(y, model.predict(X), pos_label="fault") > 0.6
    rareclass.save_model(model, tmp_path / "model.skops")
    assert (rareclass.load_model(tmp_path / "model.skops").predict(X) == model.predict(X)).all()


def test_offspring_do_not_flatter_the_calibration(make_table, partitioned):
    noise = make_table().assign(label=make_table(seed=1).label)
    narrow = distributed.KELMClassifier(1000, gamma=5.0, n_landmarks=300)
    model = distributed.ResampledClassifier(distributed.SMOTE(), narrow, random_state=0)
    assert model.fit(*partitioned(noise)).predict_proba(apart(noise)[0])[:, 0].max() < 0.3


def folds_of(frames, key=None, by_time=False, seed=0):
    table = Tall.of(read_pieces(*frames, key))
    pairs = split(table, None if by_time else Units.of(table), 3, seed)
    return [[Piece.join(side.compute()).X for side in pair] for pair in pairs]


def test_folds_keep_duplicates_and_groups_whole(make_table, partitioned):
    X, y = partitioned(make_table("grid"))
    for key, columns in [(None, list("abcd")), (X.a * 10 + X.b, ["a", "b"])]:
        folds = folds_of((X, y), key)
        assert sum(len(test) for _, test in folds) == 1500
        for train, test in folds:
            assert len(train) + len(test) == 1500
            assert len(test) > 100
            assert train.merge(test, on=columns).empty


@pytest.mark.parametrize(
    "forms",
    [
        [
            pd.Series([0, -7, 2**40]),
            pd.Series([-0.0, -7, 2**40], dtype="float32"),
            pd.Series([0, -7, 2**40], dtype="Int64"),
            pd.Series([0, -7, 2**40], dtype="category"),
            pd.Series([0, -7.0, 2**40], dtype=object),
        ],
        [pd.Series([0.5, None, 1], dtype=kind) for kind in (float, "Float32", "double[pyarrow]")],
        [pd.Series(["b", "a", None], dtype=kind) for kind in (object, "str", "category")],
        [pd.Series([None], dtype=kind) for kind in (object, "str", float, "Int8", "M8[s]")],
        [pd.Series([True, False], dtype=kind) for kind in (bool, "boolean", object, "uint8")],
        [pd.Series(["2026-01-01 00:00:07"], dtype=f"M8[{unit}]") for unit in ("s", "us", "ns")],
        [pd.Series([2**62, 2**62 + 1], dtype=kind) for kind in ("int64", "UInt64", object)],
    ],
)
def test_a_unit_depends_on_values_and_not_on_dtypes(forms):
    hashes = [unit_hashes(Piece(form.to_frame(), form)).tolist() for form in forms]
    assert hashes == hashes[:1] * len(forms)
    assert len(set(hashes[0])) == len(forms[0])


def recurring(levels, width, n_rows=1500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(levels, size=(n_rows, width)).astype(float))
    return X.assign(label=rng.random(n_rows) < np.where((X[0] == 0) & (X[1] == 1), 0.8, 0.02))


@pytest.mark.parametrize(("levels", "width"), [(2, 2), (2, 8), (2, 9), (22, 2), (23, 2)])
@pytest.mark.parametrize("copied", [False, True])
def test_rows_recur_by_nature_as_on_one_machine(levels, width, copied, partitioned):
    table = recurring(levels, width)
    if copied:
        table = pd.concat([table[:100]] * 15)
    units = Units.of(Tall.of(read_pieces(*partitioned(table, range(0, 1500, 150)))))
    assert units.recur == (find_twins(apart(table)[0].to_numpy()) is None)


@pytest.mark.parametrize("wrapped", [False, True])
def test_recurring_rows_are_calibrated_on_their_copies(wrapped, partitioned):
    table, model = recurring(3, 2), distributed.KELMClassifier(n_landmarks=200)
    if wrapped:
        model = distributed.ResampledClassifier(None, model, random_state=0)
    X, y = apart(table)
    risky = (X[0] == 0) & (X[1] == 1)
    chances = model.fit(*partitioned(table)).predict_proba(X)[:, 1]
    assert chances[risky].mean() == pytest.approx(y[risky].mean(), abs=0.05)


def test_few_rare_rows_are_shared_out_over_the_folds(make_table, partitioned):
    table = make_table(n_rows=300).assign(label=np.arange(300) < 3, row=range(300))
    for seed in range(4):
        folds = folds_of(partitioned(table, [100]), seed=seed)
        assert [(test.row < 3).sum() for _, test in folds] == [1, 1, 1]


def test_a_class_of_one_row_is_not_left_out(make_table, partitioned):
    table = make_table().assign(label=np.arange(1500) == 0)
    table.loc[0, "a"] = 9
    with pytest.warns(UserWarning, match="one distinct row"):
        model = distributed.KELMClassifier(n_landmarks=50).fit(*partitioned(table))
    assert model.predict_proba(apart(table)[0])[:, 1].argmax() == 0


@pytest.mark.parametrize("role", ["groups", "time"])
@pytest.mark.parametrize("sampler", [None, distributed.RandomUnderSampler()])
def test_a_gathered_estimator_tunes_on_groups_or_time(
    role, sampler, make_table, partitioned, monkeypatch
):
    def spy(self, training, hold_out):
        keys = training.data.matrix[:, -1]
        sides.extend((keys[train], keys[test]) for train, test in training.splits)
        return tune(self, training, hold_out)

    sides, tune = [], rareclass.KELMClassifierCV._fit_training
    monkeypatch.setattr(rareclass.KELMClassifierCV, "_fit_training", spy)
    X, y = partitioned(make_table(n_rows=400).assign(key=np.arange(400) % 12), [100])
    model = distributed.ResampledClassifier(sampler, rareclass.KELMClassifierCV(), calibrate=False)
    assert model.fit(X, y, **{role: X.key}).to_local().cv is None
    assert len(sides) >= 3
    for train, test in sides:
        assert train.max() < test.min() if role == "time" else not set(train) & set(test)


def test_rows_that_change_places_between_readings_are_refused(make_table, partitioned):
    X, y = partitioned(make_table(), [700])
    seeds = iter(range(100))
    table = X.assign(label=y)
    table = table.map_partitions(lambda t: t.sample(frac=1, random_state=next(seeds)), meta=table)
    with pytest.raises(ValueError, match=r"another order.*persist"):
        distributed.TomekLinks().fit_resample(*apart(table))
    assert len(distributed.TomekLinks().fit_resample(*apart(table.persist()))[1].compute()) < 1500


def test_a_column_of_two_kinds_is_named_with_its_partitions(make_table, partitioned):
    table = make_table().astype({"b": object})
    table.loc[1000:, "b"] = "high"
    with pytest.raises(ValueError, match="'b' holds numbers in partition 1, but text in part"):
        distributed.SMOTE().fit_resample(*partitioned(table, [1000]))


def test_folds_by_time_test_on_later_rows(make_table, partitioned):
    X, y = partitioned(make_table("mixed").sample(frac=1, random_state=0))
    folds = folds_of((X, y), X.when, by_time=True)
    assert [(len(train), len(test)) for train, test in folds] == [
        (n, 375) for n in (375, 750, 1125)
    ]
    assert all(train.when.max() < test.when.min() for train, test in folds)


def test_refusals(make_table, partitioned):
    X, y = partitioned(table := make_table())
    kelm, smote = distributed.KELMClassifier(n_landmarks=20), distributed.SMOTE()
    with pytest.raises(ValueError, match="no sample_weight"):
        kelm.fit(X, y, groups=y)
    with pytest.raises(ValueError, match="tune itself on synthetic rows"):
        distributed.ResampledClassifier(smote, rareclass.AutoClassifier()).fit(X, y)
    with pytest.raises(TypeError, match=r"from rareclass\.distributed"):
        distributed.ResampledClassifier(rareclass.SMOTE(), kelm).fit(X, y)
    with pytest.raises(ValueError, match="several groups or periods"):
        distributed.ResampledClassifier(smote, kelm).fit(X, y, groups=y)
    with pytest.raises(ValueError, match="holds text"):
        distributed.ResampledClassifier(smote, kelm).fit(X, y, time=y)
    with pytest.raises(TypeError, match="not a Dask DataFrame"):
        distributed.ResampledClassifier(smote, kelm).fit(*apart(pd.DataFrame(table)))
