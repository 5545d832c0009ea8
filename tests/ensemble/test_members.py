import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from rareclass import SMOTE, ensemble
from rareclass.pipeline import make_pipeline

y = np.repeat([0, 1], [300, 30])
X = np.random.default_rng(0).normal(size=(330, 2)) + y[:, None]
QUICK = {"n_estimators": 3, "random_state": 0, "calibrate": False}


@pytest.mark.parametrize("labels", [[1, 2], ["a", "b"]])
@pytest.mark.parametrize("kind", [ensemble.RUSBoostClassifier, ensemble.BalancedBaggingClassifier])
def test_class_weight_names_labels(kind, labels):
    labels = np.array(labels)
    named = kind(LogisticRegression(class_weight={labels.tolist()[0]: 3}), **QUICK)
    coded = kind(LogisticRegression(class_weight={0: 3}), **QUICK).fit(X, y)
    assert named.fit(X, labels[y]).predict_proba(X) == pytest.approx(coded.predict_proba(X))


def test_members_are_not_calibrated():
    def decisions(calibrate):
        member = make_pipeline(SMOTE(), LogisticRegression(), calibrate=calibrate)
        model = ensemble.BalancedBaggingClassifier(member, sampling_strategy=0.2, **QUICK)
        return model.fit(X, y).predict(X)

    assert (decisions(True) == decisions(False)).all()
    assert decisions(True)[y == 1].mean() > 0.6


def times(start=0):
    return pd.DataFrame({"t": pd.to_datetime(1.7e9 + start + np.arange(330) / 10, unit="s")})


@pytest.mark.parametrize("name", ["BalancedRandomForest", "BalancedBagging", "SelfPacedEnsemble"])
@pytest.mark.parametrize("text", [False, True])
def test_times_that_are_seconds_apart_stay_apart(name, text):
    table = times().assign(kind="a") if text else times()
    model = getattr(ensemble, f"{name}Classifier")(**QUICK).fit(table, y)
    assert roc_auc_score(y, model.predict_proba(table)[:, 1]) > 0.95


def test_a_warm_start_keeps_the_origin_of_times():
    model = ensemble.BalancedRandomForestClassifier(warm_start=True, **QUICK).fit(times(), y)
    leaves = model.apply(times())
    model.set_params(n_estimators=4).fit(times(20), y)
    assert (model.apply(times())[:, :3] == leaves).all()
