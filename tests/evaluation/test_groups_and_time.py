"""Leaks planted through groups and through time, in outer and inner folds."""

import json
import shlex
from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

from rareclass import SMOTE, KELMClassifierCV, ResampledClassifier, compare, pipeline
from rareclass.classifiers.training import Training
from rareclass.cli import app
from rareclass.evaluation import catalogue
from rareclass.evaluation.folds import outer_folds
from rareclass.evaluation.inner import fit_within
from rareclass.evaluation.methods import make_methods
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.statistics import corrected_t_test
from rareclass.evaluation.structure import Structure

WAYS = ["groups", "time"]


def episodes(count=150, length=4):
    """Shuffled runs of like rows, whose labels only a row of the same run can give away."""
    rng = np.random.default_rng(0)
    run = rng.permutation(np.repeat(np.arange(count), length))
    X = rng.normal(size=(count, 6))[run] + rng.normal(0, 0.01, (len(run), 6))
    return X, (run % 5 == 0) * 1, run


def run(X, y, methods=None, **options):
    methods = methods or [KNeighborsClassifier(1)]
    return compare(X, y, methods, **{"checkpoint": False, "n_jobs": 1} | options)


def apart(way, values, train, test):
    if way == "time":
        return values[train].max() < values[test].min()
    return not set(values[train]) & set(values[test])


@pytest.mark.parametrize("ways", [[], ["groups"], ["time"], WAYS])
def test_a_leak_across_outer_folds_is_stopped(ways):
    X, y, episode = episodes()
    auc = run(X, y, folds=4, **dict.fromkeys(ways, episode)).results[0].scores["roc_auc"]
    assert auc < 0.6 if ways else auc > 0.95


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "make",
    [
        KELMClassifierCV,
        lambda: make_pipeline(StandardScaler(), KELMClassifierCV()),
        lambda: pipeline.make_pipeline(SMOTE(random_state=0), KNeighborsClassifier(1)),
        lambda: ResampledClassifier(None, KNeighborsClassifier(1)),
        lambda: CalibratedClassifierCV(KNeighborsClassifier(1)),
        lambda: VotingClassifier([("kelm", KELMClassifierCV())], voting="soft"),
    ],
)
def test_a_leak_across_inner_folds_is_stopped(make, way):
    """Calibrated on leaky folds, a model is sure of rare rows that it merely remembers."""
    X, y, episode = episodes()
    structure = Structure.split_off(X, **{way: episode})[1]
    honest = fit_within(structure, make(), X, y)
    assert make().fit(X, y).predict_proba(X)[y == 1, 1].mean() > 0.7
    assert honest.predict_proba(X)[y == 1, 1].mean() < 0.45


@pytest.mark.parametrize("way", WAYS)
def test_a_users_search_is_told(way):
    X, y, episode = episodes()
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, scoring="roc_auc", cv=3)
    assert search.fit(X, y).best_score_ > 0.9
    fit_within(Structure.split_off(X, **{way: episode})[1], search, X, y)
    assert (search.best_score_ < 0.6, search.n_splits_, search.cv) == (True, 3, 3)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", [*catalogue.CLASSIFIERS, "smote+kelm", "rus+hgb"])
def test_every_methods_inner_folds_follow(name, way, monkeypatch):
    X, y, episode = episodes(40, 3)
    held_out, seen = Training.held_out, []

    def spy(training, rows, scores):
        seen.append(not training.may_leave_one_out)
        seen.extend(apart(way, episode, *split) for split in training.splits)
        return held_out(training, rows, scores)

    monkeypatch.setattr(Training, "held_out", spy)
    [method] = make_methods(name, rounds=2).values()
    model, params = method.estimator, method.estimator.get_params()
    model.set_params(**{key: 2 for key in params if key.endswith("n_estimators")})
    if "threshold" in params:
        model.set_params(threshold="f1")
    fit_within(Structure.split_off(X, **{way: episode})[1], model, X, y)
    assert all(seen)
    assert bool(seen) == ("cv" in params)


class Tuner(GaussianNB):
    """Notes the groups or times, in the first column, on both sides of its inner folds."""

    seen: ClassVar = []

    def __init__(self, cv=3):
        super().__init__()
        self.cv = cv

    def fit(self, X, y):
        self.seen.extend((X[:, 0], *split) for split in self.cv.split(X, y))
        return super().fit(X, y)


@pytest.mark.parametrize("way", WAYS)
def test_compare_hands_on_the_structure_of_each_folds_rows(way):
    Tuner.seen.clear()
    X, y, episode = episodes()
    run(np.c_[episode, X], y, [Tuner()], folds=2, train_shares=[0.5], **{way: episode})
    assert len(Tuner.seen) == 2 * 2 * 3
    assert all(apart(way, *split) for split in Tuner.seen)


def test_groups_go_to_a_fit_that_takes_them():
    class Own:
        def fit(self, X, y, groups):
            self.groups = groups

    X, y, episode = episodes()
    assert fit_within(Structure(episode), Own(), X, y).groups is episode


@pytest.mark.parametrize(
    "model",
    [
        StackingClassifier([("bayes", GaussianNB())]),
        GridSearchCV(KELMClassifierCV(), {"scale": [True]}, cv=2),
    ],
)
def test_folds_out_of_reach_are_reported(model):
    X, y, episode = episodes(40)
    with pytest.warns(UserWarning, match="cannot be told the groups or times"):
        fit_within(Structure(times=episode), model, X, y)


def test_no_early_stop_on_random_rows():
    X, y, episode = episodes(2600)
    model = fit_within(Structure(episode), HistGradientBoostingClassifier(max_iter=1), X, y)
    assert not model.do_early_stopping_


def test_training_rows_too_few_for_inner_periods_warn_but_fit():
    X, _, episode = episodes(40)
    with pytest.warns(UserWarning, match="too few groups or periods"):
        model = fit_within(Structure(times=episode), KELMClassifierCV(), X, episode < 5)
    assert model.predict(X).shape == episode.shape


@given(st.integers(0, 10_000), st.sampled_from([["groups"], ["time"], WAYS]), st.integers(2, 8))
def test_folds_are_apart_and_hold_every_class(seed, ways, asked):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, 400, p=[0.8, 0.12, 0.08])
    values = {"groups": rng.integers(rng.integers(6, 60), size=400), "time": rng.poisson(20, 400)}
    problem = Problem.of(rng.random((400, 1)), y, [], "", **{way: values[way] for way in ways})
    try:
        folds = outer_folds(problem, asked, 1, seed)
    except ValueError:
        assert ways == WAYS
        return
    assert 2 <= len(folds) <= asked
    for fold in folds:
        assert all(apart(way, values[way], fold.train, fold.test) for way in ways)
        assert set(y[fold.train]) == set(y[fold.test]) == {0, 1, 2}
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested)
    if ways != WAYS:
        assert len(tested) == 400 - ("time" in ways) * len(folds[0].train)


def test_periods_without_rare_rows_are_joined():
    day = np.arange(150)
    y = np.isin(day, [1, 2, 55, 95, 96])
    found = run(day[:, None], y, time=day)
    split = found.datasets[0].split
    assert (split.train_rows, split.test_rows["True"]) == ([50, 60], [1, 2])
    assert found.datasets[0].chance == pytest.approx((1 / 10 + 2 / 90) / 2)
    for view in (repr(found), found._repr_html_()):
        assert "Split by time: each fold tests on one period, and trains on 50 to 60" in view
        assert "There are 2 folds, not 10" in view
        assert "stratified" not in view


@pytest.mark.parametrize(
    "write",
    [
        lambda days: days / 7,
        lambda days: [str(day) for day in days],
        lambda days: np.datetime64("2023-12-01") + days,
        lambda days: (np.datetime64("2023-12-01") + days).astype(str),
        lambda days: (np.datetime64("2023-12-01") + days).tolist(),
        lambda days: pd.Series(pd.to_datetime(days, unit="D", utc=True)),
        lambda days: pl.Series(days).cast(pl.Date),
    ],
)
def test_times_in_any_form(write):
    X, _, episode = episodes()
    assert (Structure.split_off(X, time=write(episode))[1].times == episode).all()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_named_columns_are_not_features(frame):
    X, y, episode = episodes()
    table = frame({"heat": X[:, 0], "pump": [f"p{n}" for n in episode], "day": episode})
    found = run(
        table, y, "logistic", groups="pump", time="day", protocol="rbnr", baseline="logistic"
    )
    assert (found.datasets[0].columns, found.repeats, table.shape[1]) == (["heat"], 1, 3)
    assert "groups='pump', time='day'" in found.rerun


def test_repeats_deal_anew_but_prove_no_more_than_the_groups_can():
    groups = np.repeat(np.arange(8), np.arange(20, 28))
    X = np.random.default_rng(0).normal(size=(len(groups), 2))
    y = np.concatenate([np.arange(20 + n) < 2 + n for n in range(8)])
    folds = outer_folds(Problem.of(X, y, [], "", groups=groups), 4, 3, 0)
    assert len({tuple(fold.test) for fold in folds}) > 4
    [test] = run(X, y, [LogisticRegression(), GaussianNB()], groups=groups, repeats=3).tests
    assert test.p_value == pytest.approx(
        2 * stats.t.sf(abs(test.difference) / test.standard_error, 7)
    )
    assert corrected_t_test(np.tile([0.1, 0.2], 50), 2, units=2)[2] > 0.2


@pytest.mark.parametrize("way", WAYS)
def test_resuming_tells_structures_apart(way, tmp_path):
    X, y, episode = episodes()

    def kept(values):
        steps = []
        options = {way: values, "progress": lambda done, *_: steps.append(done)}
        run(X, y, folds=3, checkpoint=tmp_path, **options)
        return steps[0]

    assert [kept(None), kept(episode), kept(episode // 2), kept(episode)] == [0, 0, 0, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "pump"}, "Pass a value for each row"),
        ({"groups": [1, 2]}, "each of the 30 rows"),
        ({"groups": [1] * 30}, "same group"),
        ({"groups": ["a", None, "b"] * 10}, "missing in 10 of the rows, first in row 2"),
        ({"groups": np.arange(30) // 10}, "in only 1 of the groups"),
        ({"time": [1, np.nan, 2] * 10}, "time is missing"),
        ({"time": ["May", "June"] * 15}, "numbers or dates"),
        ({"time": np.arange(30)}, "two periods that hold every class"),
        ({"time": np.arange(30), "repeats": 2}, "same in every repeat"),
    ],
)
def test_bad_structure_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        run(np.arange(30)[:, None], np.arange(30) < 6, **options)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, episode = episodes()
    pumps = [f"{n}b" if n == 7 else f"{' ' * (row % 2)}{n}" for row, n in enumerate(episode)]
    days = (pd.Timestamp("2023-12-01") + pd.to_timedelta(episode, "D")).strftime("%d/%m/%Y")
    pd.DataFrame({"pump": pumps, "day": days, "heat": X[:, 0], "y": y}).to_csv("t.csv", index=False)

    def invoke(command):
        return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)

    start = "compare t.csv --target y --methods logistic --folds 2"
    result = invoke(f"{start} --groups pump --drop pump --time day --json r.json")
    assert "Split by groups (pump) and time (day)" in result.stdout
    written = json.loads((tmp_path / "r.json").read_text())
    [data] = written["datasets"]
    assert (data["columns"], data["split"]["by"], data["split"]["groups"]) == (["heat"], WAYS, 150)
    assert data["split"]["train_rows"] == [200, 400]
    assert "--groups pump --time day" in written["settings"]["rerun"]
    assert "Did you mean 'day'?" in invoke(f"{start} --drop pump --time dy").stderr
    assert "cannot also be" in invoke(f"{start} --groups y").stderr
