import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from rareclass import compare
from rareclass.evaluation.comparison import with_findings
from rareclass.evaluation.results import SCORES, Comparison, FoldResult, MethodResult
from rareclass.evaluation.statistics import corrected_t_test, friedman_test, holm
from rareclass.evaluation.summary import DataSummary

WOBBLE = np.array([0.01, -0.01, 0.02, -0.02, 0])


def judged(*datasets):
    """Each data set gives each method's scores over five folds, or None where it failed."""

    def fold(score):
        return FoldResult(1, 1, score and dict.fromkeys(SCORES, score))

    results = [
        MethodResult.of_folds(str(n), method, list(map(fold, np.broadcast_to(scores, 5).tolist())))
        for n, dataset in enumerate(datasets)
        for method, scores in dataset.items()
    ]
    summaries = [DataSummary(str(n), 9, [], [], {}, [], []) for n in range(len(datasets))]
    return with_findings(Comparison(summaries, results, 5, 1, 0, list(datasets[0]), "base"))


def test_corrected_t_test_by_hand():
    # Variance 0.00025, times 1/5 + 1/4; the plain paired t is larger by sqrt(0.45 / 0.2).
    mean, error, p_value = corrected_t_test(0.03 + WOBBLE, folds=5)
    assert (mean, error) == pytest.approx((0.03, (0.00025 * 0.45) ** 0.5))
    plain = stats.ttest_1samp(0.03 + WOBBLE, 0).statistic
    assert p_value == pytest.approx(2 * stats.t.sf(plain / 1.5, 4))


def test_repeats_cannot_make_a_small_gain_certain():
    assert corrected_t_test(np.tile(0.005 + WOBBLE, 1000), folds=5)[2] > 0.4


def test_equal_gains_are_as_uncertain_as_the_score_is_coarse():
    assert corrected_t_test(np.zeros(10), folds=10) == (0, 0, 1)
    _, error, p_value = corrected_t_test(np.full(2, 0.1), folds=2, resolution=0.1)
    assert error == pytest.approx((1.5 * 0.01 / 12) ** 0.5)
    assert p_value > 0.2
    assert corrected_t_test(WOBBLE + 0.03, 5, 0.04) == corrected_t_test(WOBBLE + 0.03, 5)


def test_a_perfect_method_beats_a_dummy():
    y = np.repeat([0, 1], [100, 20])
    X = np.random.default_rng(0).normal(size=(120, 2)) + 9 * y[:, None]
    methods = {"dummy": DummyClassifier(), "lr": LogisticRegression()}
    found = compare(X, y, methods, folds=5, repeats=3)
    assert found.verdict.better == ["lr"]
    error = found.tests_on(found.datasets[0].name, "average_precision")["lr"].standard_error
    assert error == pytest.approx(((1 / 15 + 1 / 4) / 12) ** 0.5 / 24)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.8]) == [1, 1]


@pytest.mark.parametrize("seed", range(10))
def test_friedman_equals_scipy_with_ties(seed):
    scores = np.random.default_rng(seed).integers(4, size=(4 + seed, 3 + seed % 4))
    expected = stats.friedmanchisquare(*scores.T)
    assert friedman_test(stats.rankdata(scores, axis=1)) == pytest.approx(tuple(expected))


def test_ranks_and_critical_difference():
    comparison = judged(*[{"a": 0.9, "b": 0.8, "base": 0.7, "c": 0.6}] * 14)
    [ranking] = comparison.rankings
    assert ranking.mean_ranks == {"a": 1, "b": 2, "base": 3, "c": 4}
    # The upper 5% point of the range of four normal values is 3.633.
    assert ranking.critical_difference == pytest.approx(3.633 * (20 / 168) ** 0.5, abs=1e-3)
    assert ranking.groups == [["a", "b"], ["b", "base"], ["base", "c"]]
    assert ranking.outcomes == {"a": "better", "b": "unclear", "c": "unclear"}
    assert comparison.verdict.better == ["a"]


@pytest.mark.parametrize(("wins", "better"), [(5, []), (6, ["a"])])
def test_two_methods_need_six_wins(wins, better):
    assert judged(*[{"a": 0.9, "base": 0.7}] * wins).verdict.better == better


def test_ties_everywhere():
    [ranking] = judged(*[{"a": 0.9, "b": 0.9, "base": 0.9}] * 3).rankings
    assert (ranking.p_value, ranking.groups) == (1, [["a", "b", "base"]])


def test_the_verdict_on_one_data_set():
    scores = {"good": 0.8 + WOBBLE, "lucky": 0.51 + WOBBLE, "bad": 0.2 + WOBBLE, "broken": None}
    verdict = judged(scores | {"base": 0.5}).verdict
    assert verdict.headline.startswith("good beat the baseline, base, by more than noise")
    assert (verdict.better, verdict.worse) == (["good"], ["bad"])
    assert "failed folds: broken" in verdict.details[0]


def test_a_gain_that_passes_alone_fails_among_many():
    near = {"near": 0.53 + WOBBLE, "base": 0.5}
    assert judged(near).verdict.better == ["near"]
    verdict = judged(near | {"other": 0.5 + WOBBLE}).verdict
    assert verdict.headline.startswith("No method beat")
    assert "0.030 above the baseline, but chance could do that" in verdict.details[0]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "scores", [{"base": 0.5}, {"base": None, "a": 0.5, "b": 0.4}, {"base": None}]
)
def test_no_verdict(scores, count):
    assert judged(*[scores] * count).verdict.headline.startswith("No verdict")
