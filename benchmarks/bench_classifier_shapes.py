"""`fit` on a made-up table of each shape, and `predict_proba` of a fifth as many unseen rows.

Neither side calibrates unless the row says so. Peers get categories as indicators, or as codes for
trees, and standardised columns for kernels. To keep the run short, both sides' boosters take two
rounds of deep trees, and kernel machines 300 landmarks. On 2 million rows there is one round, trees
are 6 deep, ensembles have a tenth of their members and kernel machines 50 landmarks. "Search" is
`GridSearchCV` with `n_jobs=2` over two candidates and three folds of 600 rows.

A peer is stopped at twice our time, or at two seconds more than ours. Each of our classifiers must
average an area under the ROC curve above 0.6, and the metrics must equal the peer's. river's lone
Hoeffding tree is quicker than its forest and than we are, but on most of these shapes it ranks at
chance. Not timed: the SVMs, the streams and `AutoClassifier` on 2 million rows, and the streams on
100,000 columns, which they refuse.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import imblearn
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import rareclass as rc
from benchmarks.harness import STOPPED, Data, Timing, timed, timed_apart
from benchmarks.shapes import SHAPES, categories, dense, words

TITLE = "Classifiers on awkward shapes"
CAUSES = {
    "^RUSBoost": "It runs all its rounds, where the peer stops after a few and ranks worse",
    "^WUSVM": "It fits five SVMs, and the peer one",
    "^(KELM|ELM|Cost|Resampled|Penalty).*1,000 columns": (
        "It also finds each column's median, for gaps in new rows, and looks for duplicate rows"
    ),
    "^CWBUSC": "It also needs the ten nearest rows of every common row",
    "^KAcBag": "It also clusters the large classes, and scores each member on all rows",
    "^PCBoost": "It also learns from rows that it draws, which the peer does not",
    "^SelfPaced": "It fits one tree more, on harder rows, and scores each on all rows",
    "^(Balanced|Pipeline)": "scikit-learn's own fit is nearly all the time on both sides",
    "^Auto": "It fits up to six models, and their inner folds",
    "^(Online|Windowed)": "It rebuilds its model whenever a rare class has grown by a quarter",
}

LONG, SEARCH = "2 million rows", "Search"
RAW = {"calibrate": False}
SEEDED = {"random_state": 0}
LEAST_PATIENCE, MOST_LEAD = 0.15, 2.0  # seconds


@dataclass(frozen=True)
class Task:
    X: Any
    y: np.ndarray
    new: Any
    truth: np.ndarray

    @classmethod
    def of(cls, X: Any, y: np.ndarray) -> "Task":
        """Every sixth row of each class is unseen."""
        unseen = np.zeros(len(y), bool)
        unseen[np.argsort(y, kind="stable")[::6]] = True
        return cls(X[~unseen], y[~unseen], X[unseen], y[unseen])

    def solve(self, model: Any) -> np.ndarray:
        """The unseen rows' scores for the largest class."""
        with warnings.catch_warnings(action="ignore"):
            model = clone(model).fit(self.X, self.y)
        if hasattr(model, "predict_proba"):
            return model.predict_proba(self.new)[:, 0]
        scores = model.decision_function(self.new)
        return -scores if scores.ndim == 1 else scores[:, 0]


class Race(NamedTuple):
    ours: Any
    peer_name: str
    peer: Any


class RiverForest(ClassifierMixin, BaseEstimator):
    """river's adaptive random forest, which learns row by row."""

    def __init__(self, forest: Any) -> None:
        self.forest = forest

    def fit(self, X: np.ndarray, y: np.ndarray) -> "RiverForest":
        self.forest_, self.classes_ = self.forest.clone(), np.unique(y)
        for row, label in zip(X, y.tolist(), strict=True):
            self.forest_.learn_one(dict(enumerate(row.tolist())), label)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        found = (self.forest_.predict_proba_one(dict(enumerate(row))) for row in X.tolist())
        return np.array([[chances.get(label, 0) for label in self.classes_] for chances in found])


def kernel_races(task: Task, long: bool) -> Iterator[tuple[str, Race]]:
    X, size = task.X, min(50 if long else 300, len(task.y) * 3 // 4)
    before, gamma = [StandardScaler()], 1 / X.shape[1]
    if sparse.issparse(X):
        before, gamma = [], X.shape[0] / X.multiply(X).sum()
    elif isinstance(X, pd.DataFrame):
        before = [OneHotEncoder(sparse_output=False)]
    chain = partial(imblearn.pipeline.make_pipeline, *before)
    landmarks = Nystroem(gamma=gamma, n_components=size, **SEEDED)
    kernel_ridge = chain(landmarks, RidgeClassifier(copy_X=False))
    kelm = rc.KELMClassifier(n_landmarks=size, **RAW)
    yield "KELMClassifier", Race(kelm, "Nystroem + Ridge", kernel_ridge)

    search = partial(GridSearchCV, scoring="balanced_accuracy", cv=3, n_jobs=1)
    grid = {
        "nystroem__gamma": gamma * 4.0 ** np.arange(-3, 2),
        "ridgeclassifier__alpha": [0.01, 0.1, 1, 10, 100],
    }
    tuned = rc.KELMClassifierCV([0.01, 0.1, 1, 10, 100], n_landmarks=size, **RAW)
    yield "KELMClassifierCV", Race(tuned, "GridSearchCV", search(kernel_ridge, grid))

    units = RBFSampler(gamma=gamma, n_components=size, **SEEDED)
    random_ridge = chain(units, RidgeClassifier(copy_X=False))
    yield "ELMClassifier", Race(rc.ELMClassifier(size, **RAW), "RBFSampler + Ridge", random_ridge)

    calibrated = CalibratedClassifierCV(kernel_ridge, cv=3, ensemble=False)
    thrifty = rc.CostSensitiveClassifier(kelm, cv=3)
    yield "CostSensitiveClassifier, calibrated", Race(thrifty, "CalibratedClassifierCV", calibrated)

    drawn = imblearn.under_sampling.RandomUnderSampler(**SEEDED)
    few = clone(landmarks).set_params(n_components=min(size, 2 * np.bincount(task.y).min()))
    joined = rc.ResampledClassifier(rc.RandomUnderSampler(**SEEDED), kelm, **RAW)
    peer = chain(drawn, few, RidgeClassifier(copy_X=False))
    yield "ResampledClassifier", Race(joined, "imbalanced-learn", peer)

    if not long:
        svm = chain(SVC(gamma=gamma, class_weight="balanced"))
        yield "WUSVMClassifier", Race(rc.WUSVMClassifier(**RAW), "SVC", svm)
        penalised = rc.PenaltySVMClassifier([1], gammas=[gamma], **RAW)
        yield "PenaltySVMClassifier, one candidate", Race(penalised, "SVC", svm)


def tree_races(task: Task, long: bool) -> Iterator[tuple[str, Race]]:
    before = [OrdinalEncoder()] if isinstance(task.X, pd.DataFrame) else []
    chain = partial(imblearn.pipeline.make_pipeline, *before)
    depth, part = (6, 10) if long else (None, 1)
    c45 = rc.C45Classifier(max_depth=depth, **RAW)
    cart = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=2, **SEEDED)
    yield "C45Classifier", Race(c45, "DecisionTree", chain(cart))

    rounds = {"n_estimators": 1 if long else 2, **SEEDED}
    boosting = ensemble.AdaBoostClassifier(cart, **rounds)
    smote = imblearn.over_sampling.SMOTE(**SEEDED)
    centroids = imblearn.under_sampling.ClusterCentroids(**SEEDED)
    for kind, name, steps in (
        (rc.AdaBoostClassifier, "AdaBoost", []),
        (rc.PCBoostClassifier, "AdaBoost", []),
        (rc.SMOTEBoostClassifier, "SMOTE + AdaBoost", [smote]),
        (rc.CWBUSCClassifier, "ClusterCentroids + AdaBoost", [centroids]),
    ):
        yield kind.__name__, Race(kind(c45, **rounds, **RAW), name, chain(*steps, boosting))

    for name, namesake in {
        "RUSBoost": "RUSBoost",
        "EasyEnsemble": "EasyEnsemble",
        "BalancedBagging": "BalancedBagging",
        "BalancedRandomForest": "BalancedRandomForest",
        "KAcBag": "BalancedBagging",
        "SelfPacedEnsemble": "BalancedBagging",
    }.items():
        ours = getattr(rc, f"{name}Classifier")(**SEEDED, **RAW)
        ours.n_estimators //= part
        peer = getattr(imblearn.ensemble, f"{namesake}Classifier")
        peer = peer(n_estimators=ours.n_estimators, **SEEDED)
        if "n_jobs" in peer.get_params():
            # The others' workers are processes, which take longer to start than the whole fit.
            peer.n_jobs = -1 if namesake == "BalancedRandomForest" else 1
        peer_name = "imbalanced-learn" if name == namesake else namesake
        yield f"{name}Classifier", Race(ours, peer_name, chain(peer))


def other_races(task: Task, long: bool) -> Iterator[tuple[str, Race]]:
    frame = isinstance(task.X, pd.DataFrame)
    before = [OneHotEncoder(sparse_output=False)] if frame else []

    def pipeline(package: Any, **options: Any) -> Any:
        drawn = package.under_sampling.RandomUnderSampler(**SEEDED)
        return package.pipeline.make_pipeline(*before, drawn, LogisticRegression(), **options)

    plain = pipeline(imblearn)
    yield "Pipeline", Race(pipeline(rc, **RAW), "imbalanced-learn", plain)
    calibrated = CalibratedClassifierCV(plain, cv=3, ensemble=False)
    yield "Pipeline, calibrated", Race(pipeline(rc, cv=3), "CalibratedClassifierCV", calibrated)
    if not (long or sparse.issparse(task.X)):
        from river.forest import ARFClassifier

        forest = RiverForest(ARFClassifier(seed=0))
        peer = imblearn.pipeline.make_pipeline(*[OrdinalEncoder()] * frame, forest)
        for kind in rc.OnlineKELMClassifier, rc.WindowedRBNRClassifier, rc.WindowedCWBUSCClassifier:
            yield kind.__name__, Race(kind(), "river's forest", peer)
    if not long:
        from catboost import CatBoostClassifier

        levels = tuple(task.X.columns) if frame else None
        peer = CatBoostClassifier(verbose=0, allow_writing_files=False, cat_features=levels)
        yield "AutoClassifier, calibrated", Race(rc.AutoClassifier(), "CatBoost", peer)


def races(task: Task, shape: str) -> Iterator[tuple[str, Race]]:
    for family in kernel_races, tree_races, other_races:
        for feature, race in family(task, shape == LONG):
            if shape == SEARCH:
                race = race._replace(ours=searched(race.ours), peer=searched(race.peer))
            yield feature, race


def searched(model: Any) -> GridSearchCV:
    """The same candidate twice, since the two sides share no parameter."""
    folds = StratifiedKFold(3)
    return GridSearchCV(model, [{}, {}], scoring="roc_auc", cv=folds, n_jobs=2, error_score="raise")


def tasks() -> Iterator[tuple[str, Task]]:
    for shape, make in SHAPES.items():
        yield shape, Task.of(*make(1.2))
    yield SEARCH, Task.of(*dense(720, rare=0.1))


def run(data: Data) -> Iterator[Timing]:
    for table in dense(200, rare=0.2), words(200, 500), categories(200):  # compiles the kernels
        task = Task.of(*table)
        for feature, race in races(task, ""):
            if data.wanted(feature):
                task.solve(race.ours)
    areas = defaultdict(list)
    for shape, task in tasks():
        for feature, race in races(task, shape):
            if data.wanted(f"{feature}, {shape}"):
                timing, area = raced(feature, shape, task, race)
                areas[feature].append(area)
                yield timing
        if shape != SEARCH and data.wanted(f"Metrics, {shape}"):
            yield metrics(shape, task.y)
    assert data.only or min(map(np.mean, areas.values())) > 0.6, areas


def raced(feature: str, shape: str, task: Task, race: Race) -> tuple[Timing, float]:
    """The timing, and our area under the ROC curve."""
    ours, peer = partial(task.solve, race.ours), partial(task.solve, race.peer)
    seconds, scores = timed(ours, budget=0.05)
    if shape == SEARCH:  # repeated, since the shared workers first have to import things
        seconds = min(seconds, timed(ours, budget=0.3)[0])
        peer_seconds, theirs = timed(peer, budget=1.5)
    else:
        patience = max(LEAST_PATIENCE, seconds + min(seconds, MOST_LEAD))
        peer_seconds, theirs = timed_apart(peer, patience, budget=0.05)
    area = roc_auc_score(task.truth == 0, scores)
    checked = f"ROC AUC {area:.3f}"
    if isinstance(theirs, np.ndarray):
        checked += f", peer {roc_auc_score(task.truth == 0, theirs):.3f}"
    elif math.isnan(peer_seconds):
        checked += f"; the peer raised {theirs}"
    stopped = isinstance(theirs, str) and theirs == STOPPED
    return Timing(feature, shape, seconds, race.peer_name, peer_seconds, checked, stopped), area


def metrics(shape: str, y: np.ndarray) -> Timing:
    """The report, which holds most of the metrics, with a tenth of the predictions shifted."""
    predicted = np.where(np.arange(len(y)) % 10, y, np.roll(y, 1))

    def report(package: Any) -> list[float]:
        with warnings.catch_warnings(action="ignore"):
            found = package.metrics.classification_report_imbalanced(y, predicted, output_dict=True)
        return list(found["1"].values())

    seconds, ours = timed(partial(report, rc), budget=0.05)
    peer_seconds, theirs = timed(partial(report, imblearn), budget=0.05)
    np.testing.assert_allclose(ours, theirs)
    return Timing("Metrics", shape, seconds, "imbalanced-learn", peer_seconds, "same values")
