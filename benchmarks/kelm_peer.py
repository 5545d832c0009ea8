"""A strong simple rival to AutoClassifier: tuned kernel ridge, alone or with extra trees.

It shares no model code with rareclass.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_recall_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

KERNELS = (("rbf", 1 / 8), ("rbf", 1 / 2), ("rbf", 2), ("laplacian", 1))  # widths per column
CS = (0.1, 1, 10, 100, 1000)
LANDMARKS = 1000


class TunedKELM:
    """The mean of the three best of 20 settings by leave-one-out, with square-root class weights.

    Its probabilities and its threshold for the best F come from the held-out scores.
    """

    def __init__(self, with_trees: bool) -> None:
        self.trees = ExtraTreesClassifier(random_state=0) if with_trees else None

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        self.encode = make_column_transformer(
            (levels, make_column_selector(dtype_include="category")),
            remainder=make_pipeline(SimpleImputer(), StandardScaler()),
        ).fit(X)
        rows = self.encode.transform(X)
        tried = [fit for kernel in KERNELS for fit in _ridge_fits(rows, y, *kernel)]
        self.best = sorted(tried, key=lambda fit: -average_precision_score(y, fit[2]))[:3]
        left_out = np.mean([fit[2] for fit in self.best], axis=0)
        self.platt = LogisticRegression(C=1e4).fit(left_out[:, None], y)
        chances = expit(self.platt.decision_function(left_out[:, None]))
        if self.trees is not None:
            folds = StratifiedKFold(5, shuffle=True, random_state=0)
            votes = cross_val_predict(self.trees, rows, y, cv=folds, method="predict_proba")
            chances = (chances + votes[:, 1]) / 2
            self.trees.fit(rows, y)
        precision, recall, cuts = precision_recall_curve(y, chances)
        self.cut = cuts[np.nanargmax((precision * recall / (precision + recall))[:-1])]
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        rows = self.encode.transform(X)
        scores = np.mean([basis.transform(rows) @ coef for basis, coef, _ in self.best], axis=0)
        chances = self.platt.predict_proba(scores[:, None])
        return chances if self.trees is None else (chances + self.trees.predict_proba(rows)) / 2

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.predict_proba(X)[:, 1] >= self.cut


def _ridge_fits(rows: np.ndarray, y: np.ndarray, kernel: str, width: float) -> list[Any]:
    """For each C: the features, their coefficients and the leave-one-out outputs."""
    size = min(LANDMARKS, len(rows))
    basis = Nystroem(kernel, gamma=width / rows.shape[1], n_components=size, random_state=0)
    counts, targets = np.bincount(y), 2.0 * y - 1
    weights = np.sqrt(counts.max() / counts)[y]
    features = basis.fit_transform(rows)
    strengths, axes = np.linalg.eigh(features.T @ (features * weights[:, None]))
    turned = features @ axes
    fits = []
    for C in CS:
        shrink = 1 / (strengths + 1 / C)
        coef = shrink * (turned.T @ (weights * targets))
        leverage = weights * (turned**2 @ shrink)
        fits.append((basis, axes @ coef, targets - (targets - turned @ coef) / (1 - leverage)))
    return fits
