import numpy as np
import polars as pl
import pytest
from rich.console import Console
from scipy.stats import binomtest
from sklearn import metrics

from rareclass.evaluation.problem import Problem
from rareclass.evaluation.training import train
from rareclass.evaluation.training_scores import calibration, estimate
from rareclass.report.training import as_html, show


def assess(X, y, method="logistic", threshold=None, **structure):
    problem = Problem.of(pl.DataFrame(X), y, (), "data", **structure)
    return train(problem, method, threshold, folds=3)[1]


def test_scores_and_intervals_agree_with_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    chances = rng.beta(1, 5, 500).round(2)
    rare, flagged = rng.random(500) < chances, chances > 0.3
    found = estimate(rare, flagged, chances, None)
    assert {name: score.value for name, score in found.items()} == pytest.approx(
        {
            "recall": metrics.recall_score(rare, flagged),
            "precision": metrics.precision_score(rare, flagged),
            "f1": metrics.f1_score(rare, flagged),
            "false_alarm_rate": flagged[~rare].mean(),
            "flagged_share": flagged.mean(),
            "average_precision": metrics.average_precision_score(rare, chances),
        }
    )
    wilson = binomtest(int((rare & flagged).sum()), int(rare.sum())).proportion_ci(method="wilson")
    assert found["recall"][1:] == pytest.approx(tuple(wilson), abs=1e-4)
    assert estimate(rare, np.zeros(500, bool), chances, None)["precision"] is None
    assert estimate(rare, rare, rare * 1.0, None)["recall"].low < 0.97


def test_intervals_cover_the_truth():
    rng = np.random.default_rng(0)

    def draw(rows):
        rare = rng.random(rows) < 0.05
        scores = rng.normal(size=rows) + 2 * rare
        return estimate(rare, scores > 1.5, scores, None)

    truth, samples = draw(400_000), [draw(800) for _ in range(300)]
    for name, score in truth.items():
        assert np.mean([s[name].low <= score.value <= s[name].high for s in samples]) > 0.91, name


def test_copies_do_not_narrow_the_intervals():
    rng = np.random.default_rng(0)
    rare, scores = np.arange(200) < 50, rng.random(200)
    alone = estimate(rare, scores > 0.5, scores, None)["recall"]
    units = np.repeat(np.arange(200), 20)
    copied = estimate(rare[units], scores[units] > 0.5, scores[units], units)["recall"]
    assert copied == pytest.approx(alone, abs=0.04)


def test_calibration_by_hand():
    rare, chances = np.array([0, 0, 1, 1, 0], bool), np.array([0.2, 0.2, 0.26, 0.8, 0.8])
    low, high = calibration(rare, chances, np.ones(5))
    assert (low.rows, low.predicted, low.observed.value) == pytest.approx((3, 0.22, 1 / 3))
    assert (high.rows, high.predicted, high.observed.value) == pytest.approx((2, 0.8, 0.5))


def test_a_model_that_memorises_noise_scores_as_guessing():
    X = np.random.default_rng(0).normal(size=(600, 5))
    found = assess(X, np.arange(600) % 5 == 0, "c45")
    assert found.alarm["average_precision"].low < 0.2
    assert found.alarm["precision"].low < 0.2


def test_groups_take_away_what_only_names_a_machine():
    rng = np.random.default_rng(0)
    machine = np.repeat(np.arange(60), 8)
    X, y = rng.normal(size=(60, 6))[machine] + rng.normal(0, 0.01, (480, 6)), machine % 5 == 0
    assert assess(X, y, "kelm").alarm["average_precision"].value > 0.9
    assert assess(X, y, "kelm", groups=machine).alarm["average_precision"].value < 0.5


@pytest.mark.parametrize("labels", [["a", "z"], ["z", "a"]])
def test_the_telling_column_matters_and_costs_add_up(labels):
    rng = np.random.default_rng(0)
    rare = np.arange(600) % 10 == 0
    X = {"noise": rng.normal(size=600), "heat": rng.normal(size=600) + 3 * rare}
    costs = {"miss_cost": 9, "false_alarm_cost": 2}
    found = assess(X, np.array(labels)[rare * 1], threshold=costs)
    heat, noise = found.columns
    assert (heat.column, heat.loss > 0.5, abs(noise.loss) < 0.05) == ("heat", True, True)
    (_, false_alarms), (misses, _) = found.confusion
    wanted = [(9 * misses + 2 * false_alarms) / 600, 0.9, 1.8]
    assert list(found.costs.values()) == pytest.approx(wanted)


def heat_and_labels(shift):
    rare = np.arange(300) >= 260
    return np.random.default_rng(0).normal(size=300) + shift * rare, rare


@pytest.mark.filterwarnings("ignore:No threshold reaches")
def test_an_aim_that_is_missed_is_called_so():
    heat, rare = heat_and_labels(0)
    [caution] = assess({"heat": heat}, rare, threshold={"precision": 0.9}).cautions
    assert caution.startswith("That aim is missed: on held-out rows the precision is 0")


@pytest.mark.parametrize("goal", [{"recall": 0.8}, {"precision": 1}, {"false_alarm_rate": 0}])
def test_an_aim_that_is_met_needs_no_caution(goal):
    sign = np.resize([-1.0, 1.0], 300)  # so that no single threshold gives the label away
    heat, rare = heat_and_labels(30)
    assert assess({"heat": heat * sign}, rare, "balanced-bagging", goal).cautions == []


def test_columns_that_flatter_the_scores_are_named(capsys):
    heat, rare = heat_and_labels(1)
    ids = np.arange(300)
    found = assess({"row": ids, "heat": heat}, rare)
    assert [(s.column, s.kind) for s in found.suspects] == [("row", "id")]
    show(found, Console())
    assert "row looks like an id" in capsys.readouterr().out
    assert "row looks like an id" in as_html(found)
    [suspect] = assess({"refund": rare * 1.0, "heat": heat}, rare).suspects
    assert (suspect.column, suspect.kind) == ("refund", "giveaway")
    shuffled = np.random.default_rng(1).permutation(ids)
    assert assess({"row": shuffled, "heat": heat + rare}, rare).suspects == []


@pytest.mark.parametrize("threshold", [0, 0.0123, 0.75, 0.9999, 1])
def test_a_threshold_reads_as_it_was_given(threshold):
    heat, rare = heat_and_labels(1)
    found = assess({"heat": heat}, rare, threshold=threshold)
    assert found.operating_point == f"A row is flagged above a probability of {threshold}."


def test_an_error_about_a_folds_rows_says_so():
    X = {"amount": [None] * 200 + [5.0] * 100, "heat": heat_and_labels(0)[0]}
    costs = {"miss_cost": "amount", "false_alarm_cost": 1}
    with pytest.raises(ValueError, match=r"Fold 1, learning from 100 of the rows.*has none"):
        assess(X, np.arange(300) % 10 == 0, threshold=costs, time=np.arange(300))
