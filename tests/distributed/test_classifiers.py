import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

import rareclass
from rareclass import distributed
from rareclass.distributed import deciding
from rareclass.distributed.folds import split
from rareclass.distributed.pieces import Piece, read_pieces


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


def folds_of(frames, key=None, by_time=False):
    pairs = split(read_pieces(*frames, key), 3, 0, by_time)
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
