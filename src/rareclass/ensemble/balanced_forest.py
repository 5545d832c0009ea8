"""A random forest whose trees each learn from a balanced draw."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_class_weight

from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.training import weights_of
from rareclass.ensemble.bagging import Bag, Drawer
from rareclass.ensemble.draws import Stage, Urn, count_or_share
from rareclass.ensemble.learners import EstimatorLearner, Learner
from rareclass.ensemble.random_bags import RandomBags
from rareclass.runtime.checks import check_choice, check_number
from rareclass.sampling import Strategy
from rareclass.tables import Dataset

TREE_PARAMETERS = (
    "criterion",
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "max_features",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "ccp_alpha",
)


@with_parameters
class BalancedRandomForestClassifier(RandomBags):
    """A random forest on balanced bootstrap samples (Chen, Liaw and Breiman, 2004).

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion, max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf
        As for scikit-learn's `DecisionTreeClassifier`.
    max_leaf_nodes, min_impurity_decrease, ccp_alpha
        Likewise.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        How many columns each split chooses from. Each level of a nominal column counts as one.
    sampling_strategy : str, float, dict or callable, default="all"
        The class sizes in a draw, as for `RandomUnderSampler`. The default draws from every
        class as many rows as the smallest has.
    replacement : bool, default=True
        Whether that draw can take a row more than once.
    bootstrap : bool, default=False
        Whether each tree draws again, with replacement and by class, from its balanced rows.
    max_samples : int or float, default=None
        The most rows for a tree, or its share of the balanced rows. None takes all.
    class_weight : dict, "balanced" or "balanced_subsample", default=None
        Multiplies the weights of the drawn rows. "balanced" is inverse to the class sizes in the
        whole table, and so favours rare classes a second time; "balanced_subsample" to those in
        the draw.
    monotonic_cst : array of -1, 0 and 1, default=None
        For each column, whether the probability of `classes_[1]` may only fall, is free, or may
        only rise with it. For two classes and numeric columns.
    {oob_score}
    {warm_start_and_verbose}
    {seed_and_threads}
    {decision_parameters}

    Attributes
    ----------
    {bagging_attributes}
    estimator_ : DecisionTreeClassifier
        The tree, unfitted.
    {oob_attributes}
    n_outputs_ : int
        Always 1.
    {n_classes}
    {decision_attributes}
    """

    n_estimators: int = 100
    _: KW_ONLY
    criterion: str = "gini"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: str | float | None = "sqrt"
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    bootstrap: bool = False
    oob_score: bool | Callable[..., float] = False
    sampling_strategy: Strategy = "all"
    replacement: bool = True
    class_weight: Mapping[Any, float] | str | None = None
    ccp_alpha: float = 0.0
    max_samples: float | None = None
    monotonic_cst: Any = None

    estimator = None

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row reaches, a column per tree."""
        matrix, trees = self._encoded(X), self.estimators_
        return self._learner.apply(
            lambda rows: np.column_stack([tree.apply(rows) for tree in trees]), matrix
        )

    def decision_path(self, X: Any) -> tuple[Any, np.ndarray]:
        """A sparse indicator of the nodes that each row passes, and where each tree's start."""
        matrix = self._encoded(X)
        assert isinstance(self._learner, EstimatorLearner)
        rows = self._learner.taken(matrix)
        paths = [tree.decision_path(rows) for tree in self]
        return sparse.hstack(paths, format="csr"), np.cumsum([0, *(p.shape[1] for p in paths)])

    def _default_estimator(self) -> Any:
        return DecisionTreeClassifier(**{name: getattr(self, name) for name in TREE_PARAMETERS})

    def _make_learner(self, data: Dataset) -> Learner:
        self.n_outputs_, learner = 1, super()._make_learner(data)
        if self.monotonic_cst is not None:
            signs = np.asarray(self.monotonic_cst)
            if signs.shape != data.n_levels.shape or signs[data.n_levels > 0].any():
                raise ValueError(
                    f"monotonic_cst needs -1, 0 or 1 for each of the {len(data.n_levels)} columns, "
                    f"and 0 for text and categories, not {self.monotonic_cst!r}."
                )
            assert isinstance(learner, EstimatorLearner)
            learner.estimator.set_params(monotonic_cst=signs[learner.sources(len(signs))])
        return learner

    def _drawer(self, data: Dataset, rng: np.random.Generator) -> Drawer:
        first = Stage.under_sampling(data, self.sampling_strategy, self._flag("replacement"))
        stages, size = [first], int(first.sizes.sum())
        total = min(size, count_or_share(self.max_samples, "max_samples", size))
        if self._flag("bootstrap") or total < size:
            stages.append(Stage.bootstrap(first.sizes, total, self.bootstrap))
        if self.class_weight is not None:
            factors = self._class_factors(data, stages[-1].sizes)
            data = replace(data, weights=weights_of(data) * factors[data.classes])
        urn = Urn(data, *stages)
        return lambda _, rng: Bag.of(data, urn.draw(rng))

    def _class_factors(self, data: Dataset, sizes: np.ndarray) -> np.ndarray:
        if isinstance(self.class_weight, Mapping):
            given = {
                label: check_number(weight, f"class_weight[{label!r}]")
                for label, weight in self.class_weight.items()
            }
            return compute_class_weight(given, classes=data.labels, y=data.labels)
        check_choice(self.class_weight, "class_weight", ("balanced", "balanced_subsample", None))
        totals = (
            np.bincount(data.classes, data.weights) if self.class_weight == "balanced" else sizes
        )
        return totals.mean() / totals
