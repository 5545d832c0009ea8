from copy import copy

import pytest
from sklearn.tree import DecisionTreeClassifier


@pytest.fixture
def spy():
    """A shallow tree that keeps the rows it learnt from."""

    class Spy(DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None):
            self.X_, self.y_, self.weights_ = X.copy(), y.copy(), copy(sample_weight)
            return super().fit(X, y, sample_weight)

    return Spy(max_depth=2)
