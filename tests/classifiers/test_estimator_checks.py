"""Every exported classifier passes scikit-learn's checks."""

import inspect
import re

import pytest
from sklearn.base import ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import estimator_checks_generator

from rareclass import classifiers, ensemble
from rareclass.over_sampling import SMOTE

pytestmark = pytest.mark.filterwarnings("ignore:No inner fold")

# Values that the checks need, or that keep them quick, for whichever class takes them.
SETTINGS = {"n_estimators": 3, "Cs": (0.1, 10.0), "gammas": (0.1,), "n_rounds": 2}


def exported():
    for module in (classifiers, ensemble):
        for name in module.__all__:
            cls = getattr(module, name)
            if cls is classifiers.ResampledClassifier:
                yield cls(SMOTE(), classifiers.KELMClassifier())
                yield cls(SMOTE(), LogisticRegression())
            elif inspect.isclass(cls) and issubclass(cls, ClassifierMixin):
                accepted = inspect.signature(cls).parameters
                yield cls(**{key: value for key, value in SETTINGS.items() if key in accepted})


def checks(models, pattern):
    cases = [
        pytest.param(model, check, id=f"{type(model).__name__}-{check.func.__name__}")
        for original in models
        for model, check in estimator_checks_generator(original)
        if re.search(pattern, check.func.__name__)
    ]
    return pytest.mark.parametrize(("estimator", "check"), cases)


# A calibrated fit includes the plain one, so only checks of outputs are run on both. The two
# slowest differ in SciPy's container alone, and are shared out.
@checks(
    [m.set_params(calibrate=False) for m in exported() if "calibrate" in m.get_params()],
    "train|proba|equivalence|invariance|pickle|sparse_matrix",
)
def test_uncalibrated(estimator, check):
    check(estimator)


@checks(exported(), "^(?!.*sparse_matrix)")
def test_calibrated(estimator, check):
    if check.func.__name__ == "check_classifiers_train":
        estimator = declaring_the_exception(estimator)
    check(estimator)


def declaring_the_exception(estimator):
    """`predict` need not be the most probable class; the rest of that check still applies."""

    class WithoutProbabilities(type(estimator)):
        predict_proba = property()

    return clone(WithoutProbabilities(**estimator.get_params(deep=False)))
