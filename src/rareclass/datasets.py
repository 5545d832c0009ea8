"""Make imbalanced data from balanced data."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rareclass.runtime.checks import Seed
from rareclass.tables import Labels
from rareclass.under_sampling import RandomUnderSampler

__all__ = ["make_imbalance"]


def make_imbalance(
    X: Any,
    y: Any,
    *,
    sampling_strategy: Mapping[Any, int] | Callable[..., Mapping[Any, int]] | None = None,
    random_state: Seed = None,
    verbose: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """Keep a random draw of some classes, in input order and in the containers given.

    Parameters
    ----------
    X, y : table and labels
    sampling_strategy : dict or callable
        The number of rows to keep for each label named, or a function of `y` that returns it.
    random_state : int, RandomState or Generator, optional
    verbose : bool, default=False
        Whether to print the class sizes before and after.
    **kwargs
        Passed to a callable `sampling_strategy`.

    Returns
    -------
    X, y
    """
    sizes = sampling_strategy(y, **kwargs) if callable(sampling_strategy) else sampling_strategy
    if not isinstance(sizes, Mapping):
        raise ValueError(
            "sampling_strategy must be a dict of the rows to keep, such as {0: 10, 1: 100}, or a "
            f"function of y that returns one, not {sizes!r}."
        )
    sampler = RandomUnderSampler(sampling_strategy=sizes, random_state=random_state)
    kept = sampler.fit_resample(X, y)
    if verbose:
        labels = Labels.of(y, np.shape(X)[0])
        for when, codes in ("before", labels.codes), ("after", labels.codes[sampler.plan_.kept]):
            counts = np.bincount(codes, minlength=len(labels.values)).tolist()
            print(f"Class sizes {when}: {dict(zip(labels.values.tolist(), counts, strict=True))}")
    return kept
