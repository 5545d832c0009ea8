import numpy as np

from rareclass.classifiers.folds import find_twins


def test_copies_stay_together_unless_the_columns_allow_nothing_else():
    rng = np.random.default_rng(0)
    assert find_twins(rng.integers(1000, size=(6000, 1)).astype(float)) is None
    copied = np.tile(rng.normal(size=(1000, 2)), (6, 1))
    assert find_twins(copied).tolist() == list(range(1000)) * 6
