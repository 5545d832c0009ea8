"""Beside imbalanced-learn's, with the same results, on all of creditcard and on 2,000 of its rows.
The pipeline is random under-sampling, scaling and naive Bayes.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import imblearn
import imblearn.datasets
import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

import rareclass
from benchmarks.harness import Data, Timing, timed

TITLE = "Metrics, pipelines and utilities"
CAUSES = {
    "only ours calibrated": "By default it also fits and scores inner folds, so that its "
    "probabilities are right; `calibrate=False` does not",
    "InstanceHardnessCV": "Not found: it is the same `cross_val_predict` on both sides",
}

Use = Callable[[Any], Any]  # from either package to a result that both must agree on
SMALL = 2000


def run(data: Data) -> Iterator[Timing]:
    X, y = data.frame("creditcard")
    rare_first = np.argsort(-y.to_numpy(), kind="stable")
    few = np.sort(np.r_[rare_first[: SMALL // 10], rare_first[-SMALL * 9 // 10 :]])
    for size, frame, labels in ("2,000 rows", X.iloc[few], y.iloc[few]), ("creditcard", X, y):
        arrays = np.ascontiguousarray(frame, float), labels.to_numpy()
        for kind, table in ("array", arrays), ("DataFrame", (frame, labels)):
            for feature, use, checked in uses(*table):
                with warnings.catch_warnings(action="ignore"):
                    seconds, ours = timed(partial(use, rareclass), budget=0.2)
                    peer_seconds, theirs = timed(partial(use, imblearn), budget=0.2)
                np.testing.assert_allclose(ours, theirs, atol=0.02 if "near" in checked else 1e-12)
                where = f"{size}, {kind}"
                yield Timing(feature, where, seconds, "imbalanced-learn", peer_seconds, checked)


def uses(X: Any, y: Any) -> Iterator[tuple[str, Use, str]]:
    predicted = np.asarray(y) ^ (np.random.default_rng(0).random(len(y)) < 0.1)
    if isinstance(y, pd.Series):
        predicted = pd.Series(predicted, index=y.index)

    def score(name: str, package: Any) -> Any:
        return getattr(package.metrics, name)(y, predicted)

    def balanced_index(package: Any) -> Any:
        decorate = package.metrics.make_index_balanced_accuracy()
        return decorate(package.metrics.geometric_mean_score)(y, predicted)

    def report(package: Any) -> list[float]:
        found = package.metrics.classification_report_imbalanced(y, predicted, output_dict=True)
        return list(found["1"].values())

    def imbalance(package: Any) -> np.ndarray:
        sizes = {0: len(y) // 2, 1: 50}
        return np.bincount(package.datasets.make_imbalance(X, y, sampling_strategy=sizes)[1])

    def function(package: Any) -> Any:
        sampler = package.FunctionSampler(func=lambda X, y: (X[::2], y[::2]))
        return np.asarray(sampler.fit_resample(X, y)[0])[-1]

    def folds(package: Any) -> np.ndarray:
        return next(package.model_selection.InstanceHardnessCV(GaussianNB()).split(X, y))[1]

    def pipeline(package: Any, **ours_only: Any) -> Any:
        steps = package.under_sampling.RandomUnderSampler(random_state=0), StandardScaler()
        options = ours_only if package is rareclass else {}
        return package.pipeline.make_pipeline(*steps, GaussianNB(), **options)

    def uncalibrated(package: Any) -> Any:
        return pipeline(package, calibrate=False).fit(X, y)[-1].class_count_

    def calibrated(package: Any) -> Any:
        """imbalanced-learn needs scikit-learn's wrapper for this, and gets as many folds."""
        n_folds = 5 if len(y) == SMALL else 3
        model = pipeline(package, cv=n_folds)
        if package is imblearn:
            model = CalibratedClassifierCV(model, cv=n_folds, ensemble=False)
        return model.fit(X, y).predict_proba(X[:SMALL])[:, 1].mean()

    def default(package: Any) -> Any:
        """Only ours calibrates, so this shows what calibration costs."""
        return pipeline(package).fit(X, y)[-1].class_count_

    for name in (
        "sensitivity_score",
        "specificity_score",
        "sensitivity_specificity_support",
        "geometric_mean_score",
        "macro_averaged_mean_absolute_error",
    ):
        yield name, partial(score, name), "same values"
    yield "make_index_balanced_accuracy", balanced_index, "same values"
    yield "classification_report_imbalanced", report, "same values"
    yield "make_imbalance", imbalance, "same counts"
    yield "FunctionSampler", function, "same last row"
    yield "InstanceHardnessCV", folds, "same first fold"
    yield "Pipeline, neither calibrated", uncalibrated, "same counts"
    yield "Pipeline, both calibrated", calibrated, "near in mean probability"
    yield "Pipeline, only ours calibrated", default, "same counts"
