"""`fit` beside scikit-learn's kernel ridge regression, which solves the same equations. The search
is beside `GridSearchCV` on the same grid. Neither side scales or calibrates.
"""

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score, make_scorer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Timing, timed
from rareclass.classifiers import KELMClassifier, KELMClassifierCV

TITLE = "KELM on public data"

RAW = {"scale": False, "calibrate": False}


def run(data):
    for name in ("pima", "ctg-pathologic"):
        yield exact(name, *halves(data, name))
    yield exact("satimage", *halves(data, "satimage", train_size=4000))
    for name in ("pima", "ctg-pathologic"):
        yield search(name, *halves(data, name))
    yield landmarks("creditcard", *halves(data, "creditcard", train_size=60_000))


def halves(data, name, train_size=2 / 3):
    """Standardised training and test rows, with targets of ±1."""
    X, y = data.arrays(name)
    labels, counts = np.unique(y, return_counts=True)
    y = np.where(y == labels[counts.argmin()], 1, -1)
    X, new, y, truth = train_test_split(X, y, train_size=train_size, stratify=y, random_state=0)
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), y, scaler.transform(new), truth


def exact(name, X, y, new, truth):
    gamma = 1 / X.shape[1]
    seconds, ours = timed(lambda: KELMClassifier(gamma=gamma, **RAW).fit(X, y))
    peer_seconds, peer = timed(lambda: KernelRidge(kernel="rbf", gamma=gamma).fit(X, y))
    gap = np.abs(ours.decision_function(new) - peer.predict(new)).max()
    assert gap < 1e-8
    checked = f"scores within {gap:.0e}"
    return Timing("KELM, exact", shape(name, X), seconds, "KernelRidge", peer_seconds, checked)


def search(name, X, y, new, truth):
    seconds, ours = timed(lambda: KELMClassifierCV(**RAW).fit(X, y))
    grid = GridSearchCV(
        KernelRidge(kernel="rbf"),
        {"alpha": 1 / ours.Cs_, "gamma": ours.gammas_},
        scoring=make_scorer(average_precision_score),
        cv=StratifiedKFold(5),
    )
    peer_seconds, peer = timed(lambda: grid.fit(X, y))
    checked = as_precise(truth, ours.decision_function(new), peer.predict(new))
    feature = f"KELMClassifierCV, {ours.cv_scores_.size} candidates"
    return Timing(feature, shape(name, X), seconds, "GridSearchCV", peer_seconds, checked)


def landmarks(name, X, y, new, truth):
    gamma = 0.1 / X.shape[1]
    seconds, ours = timed(lambda: KELMClassifier(gamma=gamma, **RAW).fit(X, y))
    features = Nystroem(gamma=gamma, n_components=ours.n_landmarks_, random_state=0)
    pipeline = make_pipeline(features, Ridge(fit_intercept=False, copy_X=False))
    peer_seconds, peer = timed(lambda: pipeline.fit(X, y))
    checked = as_precise(truth, ours.decision_function(new), peer.predict(new))
    feature = f"KELM, {ours.n_landmarks_} landmarks"
    return Timing(feature, shape(name, X), seconds, "Nystroem + Ridge", peer_seconds, checked)


def as_precise(truth, ours, peers):
    found, expected = (average_precision_score(truth, scores) for scores in (ours, peers))
    assert found > expected - 0.05
    return f"test average precision {found:.3f}, peer {expected:.3f}"


def shape(name, X):
    return f"{name}, {X.shape[0]:,} x {X.shape[1]}"
