"""Every method of the catalogue on letter-a, beside the median of its family."""

from collections.abc import Callable, Iterator
from statistics import median

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks.harness import Data, Timing, timed
from rareclass.evaluation.catalogue import CLASSIFIER_FAMILIES, SAMPLER_FAMILIES, SAMPLERS
from rareclass.evaluation.methods import make_methods

MOST_TIMES_THE_MEDIAN = 10
REASONS = {
    "kelm": "it fits five kernel widths, scores each at several C by leave-one-out, and refits",
    "penalty-svm": "it fits an SVM for each C, width and inner fold",
    "iht": "it fits five random forests",
    "gradient-boosting": "it fits five more models to tune its threshold",
    "weighted-boundary": "it needs k-means with k = m and every common row's neighbours",
}


def run(data: Data) -> Iterator[Timing]:
    X, y = data.arrays("letter-a")
    y = (y == min(np.unique(y), key=lambda label: np.sum(y == label))).astype(int)
    for families, measure in [(CLASSIFIER_FAMILIES, _classifier), (SAMPLER_FAMILIES, _sampler)]:
        for heading, family in families.items():
            measured = {name: measure(name, X, y) for name in family}
            middle = median(seconds for seconds, _ in measured.values())
            for name, (seconds, checked) in measured.items():
                if seconds > MOST_TIMES_THE_MEDIAN * middle:
                    reason = REASONS.get(name, "NO REASON IS STATED")
                    checked += f"; {seconds / middle:.0f} times the median: {reason}"
                peer = f"median of {heading.lower()}"
                yield Timing(f"`{name}`", "letter-a", seconds, peer, middle, checked)


def _classifier(name: str, X: np.ndarray, y: np.ndarray) -> tuple[float, str]:
    """A fit on nine tenths of the rows, as in a fold of `compare`."""
    train, test, known, truth = train_test_split(X, y, test_size=0.1, stratify=y, random_state=0)
    model = make_methods(name)[name].estimator
    model.set_params(**{key: 0 for key in model.get_params() if key.endswith("random_state")})
    seconds, _ = _warm(lambda: model.fit(train, known))
    auc = roc_auc_score(truth, model.predict(test))
    assert auc > 0.75, (name, auc)
    return seconds, f"balanced accuracy {auc:.3f}"


def _sampler(name: str, X: np.ndarray, y: np.ndarray) -> tuple[float, str]:
    sampler = SAMPLERS[name].kind(**SAMPLERS[name].settings)
    if "random_state" in sampler.get_params():
        sampler.set_params(random_state=0)
    seconds, (_, labels) = _warm(lambda: sampler.fit_resample(X, y))
    common, rare = np.bincount(labels)
    assert rare / common >= y.sum() / np.sum(y == 0), name
    return seconds, f"{rare:,} rare and {common:,} common rows"


def _warm(call: Callable[[], object]) -> tuple[float, object]:
    call()  # compiles or loads the kernels
    return timed(call, budget=0.5)
