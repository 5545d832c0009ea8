"""Make a model's own tuning, calibration and thresholds honour groups and times."""

import inspect
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder

from rareclass.classifiers import ResampledClassifier
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.folds import Split, stratified_splits
from rareclass.classifiers.training import usual_folds
from rareclass.evaluation.structure import Structure
from rareclass.tables import Dataset


def fit_within(structure: Structure, model: Any, X: Any, y: Any) -> Any:
    """Fit the model itself, with inner folds that follow the structure of these very rows.

    Its parts' `cv` is replaced during the fit. Those out of reach get a warning.
    """
    if structure.independent:
        model.fit(X, y)
        return model
    own = [(part, part.cv) for part in _reachable(model, structure)]
    _warn_of_others(model, [part for part, _ in own])
    for part in _parts(model):
        if isinstance(part, HistGradientBoostingClassifier) and part.early_stopping == "auto":
            part.early_stopping = False  # it would stop by rows drawn at random
    takes_groups = structure.groups is not None and "groups" in _parameters(model.fit)
    try:
        for part, cv in own:
            count = cv if isinstance(cv, Integral) else getattr(cv, "n_splits", None)
            part.cv = InnerFolds(structure, np.asarray(y), int(count or usual_folds(len(y))))
        model.fit(X, y, **({"groups": structure.groups} if takes_groups and not own else {}))
    finally:
        for part, cv in own:
            part.cv = cv
    return model


@dataclass(eq=False, repr=False)
class InnerFolds:
    """A scikit-learn splitter of one set of rows into at most `most` folds."""

    structure: Structure
    y: np.ndarray
    most: int

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Split]:
        if y is not None and len(y) != len(self.y):
            raise ValueError(f"These folds are for {len(self.y)} rows, and not for {len(y)}.")
        return iter(self._splits)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self._splits)

    @cached_property
    def _splits(self) -> list[Split]:
        structure = self.structure
        labels, classes = np.unique(self.y, return_inverse=True)
        if splits := structure.forward_splits(classes, self.most):
            return splits
        several = [v for v in (structure.groups, structure.times) if v is not None and np.ptp(v)]
        if structure.times is not None or not several:
            warnings.warn(
                "The training rows have too few groups or periods with every class, so tuning, "
                "calibration and thresholds could not honour them in full.",
                stacklevel=2,
            )
        units = np.unique([*several, np.arange(len(classes))][0], return_inverse=True)[1]
        data = Dataset(np.empty((len(classes), 0)), np.empty(0, np.intp), classes, labels)
        return [split for split in stratified_splits(data, units, self.most) if len(split[1])]


def _reachable(model: Any, structure: Structure) -> Iterator[Any]:
    """The parts that draw folds from exactly the rows that the model is given."""
    if isinstance(model, VotingClassifier):
        members = [member for _, member in model.estimators]
    elif isinstance(model, Pipeline) and not any(_resamples(step) for _, step in model.steps):
        members = [step for _, step in model.steps]
    else:
        members = []
        if _draws_folds(model) and (structure.times is None or not _tests_every_row(model)):
            yield model
    for member in members:
        yield from _reachable(member, structure)


def _warn_of_others(model: Any, reached: list[Any]) -> None:
    # These hand their folds on to our classifiers inside them.
    wrappers = [part for part in reached if isinstance(part, ResampledClassifier | Pipeline)]
    served = reached + [
        p for wrapper in wrappers for p in _parts(wrapper) if isinstance(p, Decider)
    ]
    for part in _parts(model):
        if isinstance(part, Decider):
            tunes = part.threshold is not None or getattr(part, "_tunes_itself", False)
        else:
            tunes = _draws_folds(part) and not isinstance(part, Pipeline)
        if tunes and not any(part is other for other in served):
            warnings.warn(
                f"{type(part).__name__} draws inner folds that cannot be told the groups or "
                "times, so it may tune badly. The test rows are still unseen.",
                stacklevel=3,
            )


def _parts(model: Any) -> list[Any]:
    inside = model.get_params().values() if hasattr(model, "get_params") else ()
    return [part for part in (model, *inside) if not isinstance(part, type)]


def _draws_folds(part: Any) -> bool:
    """Leaves out samplers and encoders, whose folds choose no setting."""
    if not hasattr(part, "fit") or isinstance(part, TargetEncoder | FrozenEstimator):
        return False
    return not (isinstance(getattr(part, "cv", "none"), str) or _resamples(part))


def _tests_every_row(part: Any) -> bool:
    """Such a part refuses folds by time, which never test the earliest rows."""
    if isinstance(part, CalibratedClassifierCV):
        return part.ensemble is False
    return isinstance(part, StackingClassifier)


def _resamples(step: Any) -> bool:
    return hasattr(step, "fit_resample")


def _parameters(function: Any) -> list[str]:
    return list(inspect.signature(function).parameters)
