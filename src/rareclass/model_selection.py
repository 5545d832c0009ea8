"""Cross-validation for rare classes."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, cross_val_predict

from rareclass.runtime.checks import check_count
from rareclass.tables import Labels

__all__ = ["InstanceHardnessCV"]


class InstanceHardnessCV(BaseCrossValidator):
    """Folds that share out the hard and the easy rows of two classes evenly.

    Scores then vary less from fold to fold, which helps to compare models. Their spread no longer
    says how much a score would vary on new data.

    Parameters
    ----------
    estimator : classifier with `predict_proba`
        Its cross-validated probabilities rank the rows of each class.
    n_splits : int, default=5
        The number of folds.
    pos_label : label, optional
        The class whose probability ranks the rows. By default the greater label.
    """

    def __init__(self, estimator: Any, *, n_splits: int = 5, pos_label: Any = None) -> None:
        self.estimator = estimator
        self.n_splits = n_splits
        self.pos_label = pos_label

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training and test positions of each fold. `groups` is ignored."""
        if groups is not None:
            warnings.warn("The groups parameter is ignored by InstanceHardnessCV.", stacklevel=2)
        n_splits = check_count(self.n_splits, "n_splits", least=2)
        labels = Labels.of(y, X.shape[0] if hasattr(X, "shape") else len(X))
        classes = labels.values.tolist()
        if len(classes) != 2:
            raise ValueError(
                f"InstanceHardnessCV only supports binary classification, but y has {len(classes)} "
                "classes. Use StratifiedKFold."
            )
        if self.pos_label is not None and self.pos_label not in classes:
            raise ValueError(f"pos_label={self.pos_label!r} is not one of the labels {classes}.")
        column = 1 if self.pos_label is None else classes.index(self.pos_label)
        chances = cross_val_predict(self.estimator, X, y, cv=n_splits, method="predict_proba")
        folds = np.empty(len(chances), np.intp)
        folds[np.lexsort((chances[:, column], labels.codes))] = np.arange(len(folds)) % n_splits
        for fold in range(n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits
