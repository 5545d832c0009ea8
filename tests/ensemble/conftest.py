import pytest
from sklearn.tree import DecisionTreeClassifier


@pytest.fixture
def spy():
    """A shallow tree that keeps the rows it learnt from."""

    class Spy(DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None):
            self.X_, self.y_, self.weights_ = X.copy(), y.copy(), sample_weight.copy()
            return super().fit(X, y, sample_weight)

    return Spy(max_depth=2)
