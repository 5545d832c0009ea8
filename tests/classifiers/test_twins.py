import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from rareclass import KELMClassifier, KELMClassifierCV, RandomOverSampler, ResampledClassifier
from rareclass.classifiers.folds import find_twins


def test_copies_stay_together_unless_the_columns_allow_nothing_else():
    rng = np.random.default_rng(0)
    assert find_twins(rng.integers(1000, size=(6000, 1)).astype(float)) is None
    copied = np.tile(rng.normal(size=(1000, 2)), (6, 1))
    assert find_twins(copied).tolist() == list(range(1000)) * 6


@pytest.mark.parametrize(
    "model",
    [
        KELMClassifier(),
        ResampledClassifier(RandomOverSampler(), LogisticRegression()),
        ResampledClassifier(None, make_pipeline(PolynomialFeatures(), KELMClassifierCV())),
    ],
)
def test_floors_and_caps_hold_where_a_pattern_is_flagged_whole_or_not_at_all(model):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        y = rng.random(400) < 0.1
        X = (rng.random((400, 2)) < 0.3 + 0.45 * y[:, None]) * 1.0

        def flagged(X=X, y=y, **goal):
            return model.set_params(threshold=goal).fit(X, y).predict(X)

        assert 0 < flagged(false_alarm_rate=0.25)[~y].mean() <= 0.25
        assert 0 < flagged(flagged_share=0.3).mean() <= 0.3
        assert flagged(recall=0.8)[y].mean() >= 0.8
        assert y[flagged(precision=0.25)].mean() >= 0.25
