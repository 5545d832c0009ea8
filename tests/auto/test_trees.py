import numpy as np
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from rareclass.auto.bins import Binner
from rareclass.auto.blend import blend_weights
from rareclass.auto.trees import Growth, Trees
from rareclass.classifiers.calibration import HeldOut
from rareclass.tables import Dataset


def grown(bins, targets, growth, nominal=False, weights=None):
    weights = np.ones_like(targets) * (1 if weights is None else weights[:, None])
    rows, nominal = np.arange(len(targets)), np.full(len(bins), nominal)
    rng = np.random.default_rng(0)
    return Trees.grow(bins, nominal, rows, targets * weights, weights, growth, rng)


@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_best_cuts_give_scikit_learns_regression_tree(seed, n_outputs):
    rng = np.random.default_rng(seed)
    bins = rng.integers(256, size=(4, 400), dtype=np.uint8)
    targets, weights = rng.normal(size=(400, n_outputs)), rng.uniform(0.5, 2, 400)
    ours = grown(bins, targets, Growth(4, 2, 4, False, 1e-9), weights=weights)
    theirs = DecisionTreeRegressor(max_depth=4).fit(bins.T, targets, weights)
    assert np.allclose(ours.total(bins), theirs.predict(bins.T).reshape(400, -1), atol=1e-5)


@pytest.mark.parametrize("nominal", [False, True])
def test_random_cuts_fit_every_row(nominal):
    rng = np.random.default_rng(0)
    bins, targets = rng.integers(20, size=(8, 100), dtype=np.uint8), rng.normal(size=(100, 1))
    tree = grown(bins, targets, Growth(60, 2, 2, True, 1e-9), nominal)
    assert np.allclose(tree.total(bins), targets, atol=1e-5)
    assert np.allclose(Trees.join([tree] * 3).total(bins), 3 * targets, atol=1e-5)


def test_one_split_sets_a_level_apart_and_cuts_numbers_midway():
    bins, stump = np.array([[1, 5, 9]], np.uint8), Growth(1, 2, 1, False, 1e-9)
    middle = np.array([[0.0], [1.0], [0.0]])
    assert np.allclose(grown(bins, middle, stump, nominal=True).total(bins), middle)
    tree = grown(bins, np.array([[0.0], [0.0], [1.0]]), stump)
    assert np.allclose(tree.total(np.array([[6, 8]], np.uint8)), [[0], [1]])


def binner_of(matrix, n_levels):
    classes = np.arange(matrix.shape[0]) % 2
    return Binner.fit(Dataset(matrix, np.array(n_levels), classes, np.arange(2)))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_bins_of_gaps_and_unseen_values(form):
    binner = binner_of(form(np.array([[0.0, 0], [2, 2], [4, 2], [np.nan, 0]])), [0, 3])
    new = form(np.array([[-9.0, 0], [1.1, 1], [99, 2], [np.nan, 3]]))
    assert binner(new).tolist() == [[1, 2, 3, 0], [1, 0, 2, 0]]


def test_many_values_keep_their_order_and_use_the_bins():
    values = np.sort(np.r_[np.zeros(9000), np.random.default_rng(0).lognormal(size=1000)])[:, None]
    [bins] = binner_of(values, [0])(values).astype(int)
    assert (np.diff(bins) >= 0).all()
    assert len(set(bins)) > 240


def test_the_blend_recovers_true_weights_and_drops_noise():
    rng = np.random.default_rng(0)
    signals = 2 * rng.normal(size=(3, 20_000))
    codes = (rng.logistic(size=20_000) < [0.7, 0.3, 0] @ signals).astype(int)
    logits = [HeldOut(np.c_[0 * s, s], codes, np.ones(len(s))) for s in signals]
    weights = blend_weights(logits)
    assert weights == pytest.approx([0.7, 0.3, 0], abs=0.03)
    assert weights[2] == 0
