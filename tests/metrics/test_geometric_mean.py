import numpy as np
import pytest

from rareclass.metrics import geometric_mean_score

TRUTH = [0] * 6 + [1] * 4
PREDICTED = [0] * 9 + [1]


@pytest.mark.parametrize("average", ["multiclass", "binary", "macro", "weighted"])
def test_recalls_of_one_and_a_quarter_give_a_half(average):
    assert geometric_mean_score(TRUTH, PREDICTED, average=average) == pytest.approx(0.5)


def test_an_unrecognised_class_gives_zero_or_the_correction():
    assert geometric_mean_score(TRUTH, [0] * 10) == 0
    assert geometric_mean_score(TRUTH, [0] * 10, correction=0.04) == pytest.approx(0.2)


@pytest.mark.parametrize("average", ["multiclass", "micro", "macro", "weighted", None])
def test_weights_act_as_repeated_rows(average):
    truth, predicted, weights = np.random.default_rng(0).integers(1, 4, size=(3, 40))
    weighted = geometric_mean_score(truth, predicted, average=average, sample_weight=weights)
    repeated = geometric_mean_score(
        truth.repeat(weights), predicted.repeat(weights), average=average
    )
    assert weighted == pytest.approx(repeated)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("average", ["multiclass", "micro", None])
@pytest.mark.parametrize("labels", [None, ["c", "a"], ["b", "z"]])
def test_equals_imbalanced_learn(average, labels):
    peer = pytest.importorskip("imblearn.metrics").geometric_mean_score
    for seed in range(5):
        truth, predicted = np.random.default_rng(seed).choice(list("abc"), size=(2, 20))
        options = {"average": average, "labels": labels, "correction": 0.01}
        expected = peer(truth, predicted, **options)
        assert geometric_mean_score(truth, predicted, **options) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ([0, 1, 2], {"average": "binary"}, "needs two classes"),
        ([0, 2, 2], {"average": "binary"}, "pos_label=1"),
        ([0, 1, 1], {"average": "marco"}, "Did you mean 'macro'"),
    ],
)
def test_bad_options(truth, options, message):
    with pytest.raises(ValueError, match=message):
        geometric_mean_score(truth, truth, **options)
