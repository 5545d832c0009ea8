"""Changes to the settings of our own copy of a user's estimator or sampler."""

from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from rareclass.tables import Dataset


def score_by_class(model: Any) -> Any:
    """Make an SVM that decides for the model score each class, and not each pair of classes."""
    last = model
    while last is not None and not isinstance(last, FrozenEstimator):
        if getattr(last, "decision_function_shape", None) == "ovo":
            last.decision_function_shape = "ovr"
        last = last.steps[-1][1] if isinstance(last, Pipeline) else getattr(last, "estimator", None)
    return model


def scale_strategies(thing: Any, whole: Dataset, counts: np.ndarray, deep: bool = True) -> Any:
    """Turn each `sampling_strategy`, meant for `whole`, into one for a part with these counts."""
    params = thing.get_params(deep=deep) if hasattr(thing, "get_params") else {}
    for key, strategy in params.items():
        if key.split("__")[-1] == "sampling_strategy":
            thing.set_params(**{key: _scaled(strategy, whole, counts)})
    return thing


def _scaled(strategy: Any, whole: Dataset, counts: np.ndarray) -> Any:
    if callable(strategy) or isinstance(strategy, Mapping):
        share_of = dict(zip(whole.labels.tolist(), counts / whole.counts, strict=True))
        if callable(strategy):
            return partial(_ask_at_full_size, strategy, share_of)
        return _shrunk(strategy, share_of)
    if isinstance(strategy, Real):
        # The part may be past the ratio already, and some samplers insist on changing a row.
        least = min(1.0, float((counts.min() + 1.5) / counts.max()))
        return max(float(strategy), least)
    return strategy


def _ask_at_full_size(strategy: Callable[[Any], Any], share_of: dict[Any, float], y: Any) -> Any:
    """Wait for the labels that the sampler gets, since an earlier one may have changed them."""
    labels, counts = np.unique(y, return_counts=True)
    sizes = np.rint(counts / [share_of.get(label, 1) for label in labels.tolist()])
    wanted = strategy(labels.repeat(sizes.astype(np.intp)))
    return _shrunk(wanted, share_of) if isinstance(wanted, Mapping) else wanted


def _shrunk(wanted: Mapping[Any, int], share_of: dict[Any, float]) -> dict[Any, int]:
    """A count stays on the same side of its class's size, so the sampler can still reach it."""
    return {label: max(1, round(n * share_of.get(label, 1))) for label, n in wanted.items()}
