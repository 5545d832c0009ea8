import itertools
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from rareclass import SMOTE, ResampledClassifier
from rareclass.auto import AutoClassifier, classifier, machines, trials
from rareclass.auto.portfolio import PORTFOLIO
from rareclass.auto.trials import Bench, Clock
from rareclass.classifiers.training import Training

pytestmark = pytest.mark.filterwarnings("ignore:No inner fold")


def problem(n_rows=300, **options):
    settings = {"n_features": 8, "n_informative": 5, "weights": [0.85], "random_state": 0}
    return make_classification(n_rows, **settings | options)


@parametrize_with_checks([AutoClassifier(calibrate=False, cv=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_beats_extra_trees_and_is_calibrated():
    X, y = problem(6000)
    model = AutoClassifier(None).fit(X[:1000], y[:1000])
    peer = ExtraTreesClassifier(random_state=0).fit(X[:1000], y[:1000])
    ours, theirs = (each.predict_proba(X[1000:])[:, 1] for each in (model, peer))
    assert average_precision_score(y[1000:], ours) > average_precision_score(y[1000:], theirs)
    assert ours.mean() == pytest.approx(y[1000:].mean(), abs=0.02)
    assert sum(outcome.weight for outcome in model.candidates_) == pytest.approx(1)
    for outcome in (each for each in model.candidates_ if each.average_precision):
        assert f"{outcome.name} ({outcome.note}): {outcome.average_precision:.3f}" in (
            model.explanation_
        )


def test_threads_and_an_ample_budget_change_nothing(monkeypatch):
    monkeypatch.setattr(trials, "CELLS_WORTH_THREADS", 0)
    X, y = problem()
    one, three = AutoClassifier(None, n_jobs=1).fit(X, y), AutoClassifier(1e6, n_jobs=3).fit(X, y)
    assert np.array_equal(one.predict_proba(X), pickle.loads(pickle.dumps(three)).predict_proba(X))
    assert one.explanation_ == three.explanation_
    other = clone(one).set_params(random_state=1).fit(X, y)
    assert not np.array_equal(one.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize("budget", [1e-3, 60, 100])
def test_it_stops_at_the_budget_and_says_so(monkeypatch, budget):
    ticks = itertools.count()  # a second passes at each look at the clock
    for module in (classifier, trials):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    X, y = problem()
    model = AutoClassifier(budget).fit(X, y)
    assert next(ticks) <= max(budget, 30)
    assert "cut the search short" in model.explanation_
    assert average_precision_score(y, model.predict_proba(X)[:, 1]) > 0.5


@pytest.mark.parametrize("budget", [0, -1, "60", np.nan])
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(ValueError, match="time_budget, in seconds, must be a number above 0"):
        AutoClassifier(budget).fit(*problem())


@pytest.mark.parametrize("related", ["groups", "copies", "wide"])
def test_no_candidate_finds_skill_in_noise(related):
    rng = np.random.default_rng(0)
    units = np.arange(200) if related == "wide" else np.arange(600) // 3
    X, y = rng.normal(size=(200, 300 if related == "wide" else 5))[units], units % 4 == 0
    groups = units if related == "groups" else None
    if groups is not None:
        X += 1e-3 * rng.normal(size=X.shape)
        assert AutoClassifier(None).fit(X, y).candidates_[0].average_precision > 0.6
    model = AutoClassifier(None).fit(X, y, groups=groups)
    assert max(outcome.average_precision or 0 for outcome in model.candidates_) < 0.42


def test_text_gaps_dates_and_several_classes():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "line": rng.choice(list("abcde"), 600),
            "serial": [f"s{n}" for n in range(600)],
            "heat": np.where(rng.random(600) < 0.1, np.nan, rng.normal(size=600)),
            "day": pd.date_range("2024-01-01", periods=600),
        }
    )
    y = np.select([table.heat.isna(), table.line == "c"], ["sensor", "bearing"], "fine")
    model = AutoClassifier(None, threshold="f1").fit(table[:400], y[:400])
    assert (model.predict(table[400:]) == y[400:]).mean() > 0.97


def test_sparse_rows_with_more_columns_than_trees_take():
    X, y = problem(class_sep=2)
    noise = sparse.random_array((300, 2000), density=0.002, rng=0)
    X = sparse.hstack([noise, X], format="csr")
    model = AutoClassifier(None).fit(X[:200], y[:200])
    assert average_precision_score(y[200:], model.predict_proba(X[200:])[:, 1]) > 0.85


@pytest.mark.parametrize("y", [[0, 1], [0, 0, 0, 1], [0, 0, 1, 1, 2]])
@pytest.mark.parametrize("spread", [0.0, 1.0])
def test_tiny_and_constant_tables(y, spread):
    X = spread * np.arange(len(y))[:, None]
    chances = AutoClassifier(threshold="f1").fit(X, y).predict_proba(X)
    assert chances.sum(axis=1) == pytest.approx(1)


def test_kernel_machines_turn_to_landmarks_and_then_stand_aside(monkeypatch):
    X, y = problem()
    exact = AutoClassifier(None).fit(X, y).candidates_
    monkeypatch.setattr(machines, "MOST_EXACT_ROWS", 10)
    for ours, theirs in zip(AutoClassifier(None).fit(X, y).candidates_, exact, strict=True):
        assert ours.average_precision == pytest.approx(theirs.average_precision, abs=1e-3)
    monkeypatch.setattr(machines, "MOST_ROWS", 10)
    assert "not tried, as it is for up to 10 rows" in AutoClassifier().fit(X, y).explanation_


@pytest.mark.parametrize(
    "model",
    [
        AutoClassifier(cv=TimeSeriesSplit(3)),
        ResampledClassifier(SMOTE(random_state=0), AutoClassifier()),
        ResampledClassifier(
            SMOTE(random_state=0), make_pipeline(StandardScaler(), AutoClassifier())
        ),
    ],
)
def test_other_folds_give_probabilities_on_the_real_prior(model):
    X, y = problem(2400, class_sep=1.5)
    chances = model.fit(X[:400], y[:400]).predict_proba(X[400:])[:, 1]
    assert chances.mean() == pytest.approx(y[400:].mean(), abs=0.04)
    assert average_precision_score(y[400:], chances) > 0.75


def test_ids_in_a_table_sorted_by_class_teach_nothing():
    rng, y = np.random.default_rng(0), np.arange(1500) < 200

    def table(prefix):
        ids = [f"{prefix}{row}" for row in range(len(y))]
        return pd.DataFrame({"a": rng.normal(size=len(y)) + 1.5 * y, "id": ids})

    model = AutoClassifier(None, threshold="f1").fit(table("old"), y)
    assert model.predict_proba(table("new"))[:, 1].mean() == pytest.approx(y.mean(), abs=0.03)
    assert model.predict(table("new"))[y].mean() > 0.4


def test_a_cap_on_false_alarms_holds_on_noise():
    rates = []
    for seed in range(4):
        X, y = np.random.default_rng(seed).normal(size=(2400, 5)), np.arange(400) < 40
        model = AutoClassifier(None, threshold={"false_alarm_rate": 0.02}).fit(X[:400], y)
        rates.append(model.predict(X[400:]).mean())
    assert max(rates) < 0.06


def test_few_votes_out_of_bag_do_not_favour_rare_rows():
    X, y = np.random.default_rng(0).normal(size=(2000, 5)), np.arange(2000) < 100
    [tried] = [c for c in AutoClassifier(1e-6).fit(X, y).candidates_ if c.average_precision]
    assert tried.average_precision < 0.08


def test_many_rows_bring_in_boosting_on_the_best_cuts():
    X = np.random.default_rng(0).random((24_000, 2)).round(2)
    y = (X[:, 0] > 0.9) & (X[:, 1] > 0.5)
    bench = Bench(Training.read(X, y, None, None, None), 1)
    [sharp] = [candidate for candidate, _ in PORTFOLIO if "best cuts" in candidate.name]
    trial = sharp.attempt(bench, Clock(np.inf), np.random.default_rng(0))
    assert (trial.scores.argmax(axis=1) == y[bench.tested]).all()
