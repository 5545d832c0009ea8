"""Bagging in which every bag is balanced by a sampler."""

from collections.abc import Callable
from dataclasses import KW_ONLY, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.settings import scale_strategies
from rareclass.classifiers.training import Training
from rareclass.ensemble.bagging import Bag, Drawer
from rareclass.ensemble.draws import Stage, Urn, count_or_share
from rareclass.ensemble.learners import unseeded
from rareclass.ensemble.random_bags import RandomBags
from rareclass.ensemble.samplers import resampled
from rareclass.sampling import Sampler
from rareclass.tables import Dataset
from rareclass.under_sampling.random import RandomUnderSampler


@with_parameters
class BalancedBaggingClassifier(RandomBags):
    """Bagging that resamples each bootstrap sample before a member learns from it.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner. None is scikit-learn's `DecisionTreeClassifier()`.
    n_estimators : int, default=10
        The number of bags.
    max_samples : int or float, default=1.0
        The number or share of rows drawn before resampling. Every class keeps its share of them.
    max_features : int or float, default=1.0
        The number or share of columns that a member sees.
    bootstrap : bool, default=True
        Whether those rows are drawn with replacement.
    bootstrap_features : bool, default=False
        Whether those columns are.
    {oob_score}
    {warm_start_and_verbose}
    {strategy}
    {replacement}
    {seed_and_threads}
    sampler : object with `fit_resample`, default=None
        None under-samples at random. A sampler keeps its own `sampling_strategy` and
        `replacement` unless they are set here, and is seeded anew for each bag.
    {decision_parameters}

    Attributes
    ----------
    {bagging_attributes}
    estimator_ : classifier
        The base learner, unfitted.
    sampler_ : sampler
        The sampler, unfitted.
    {oob_attributes}
    {n_classes}
    {decision_attributes}
    """

    estimator: Any = None
    n_estimators: int = 10
    _: KW_ONLY
    max_samples: float = 1.0
    max_features: float = 1.0
    bootstrap: bool = True
    bootstrap_features: bool = False
    oob_score: bool | Callable[..., float] = False
    sampler: Any = None

    def _remember(self, training: Training) -> None:
        super()._remember(training)
        self.sampler_, self._nominal = self._merged_sampler(), None
        if isinstance(self.sampler_, Sampler):
            self._nominal = self.sampler_._nominal_columns(training.table)

    def _merged_sampler(self) -> Any:
        sampler = RandomUnderSampler() if self.sampler is None else self.sampler
        is_estimator = hasattr(sampler, "get_params") and not isinstance(sampler, type)
        if not (is_estimator and hasattr(sampler, "fit_resample")):
            raise ValueError(f"sampler must be a sampler such as SMOTE(), not {sampler!r}.")
        sampler = unseeded(sampler)
        own = sampler.get_params()
        self._flag("replacement")
        for name, default in (("sampling_strategy", "auto"), ("replacement", False)):
            if (value := getattr(self, name)) != default:
                if name not in own or own[name] not in (default, value):
                    found = f"has {own[name]!r}" if name in own else "takes none"
                    raise ValueError(
                        f"{name} is {value!r}, but the sampler {found}. Leave it to the sampler."
                    )
                sampler.set_params(**{name: value})
        return sampler

    def _for_part(self, whole: Dataset, part: Dataset) -> Self:
        model = super()._for_part(whole, part)
        scale_strategies(model.sampler, whole, part.counts)
        return model

    def _bag_rows(self, data: Dataset) -> int:
        return super()._bag_rows(data) if self._only_draws else len(data)

    @property
    def _only_draws(self) -> bool:
        return type(self.sampler_) is RandomUnderSampler

    def _drawer(self, data: Dataset, rng: np.random.Generator) -> Drawer:
        width, n_rows = len(data.n_levels), int(self._counts.sum())
        bootstrap, repeats = self._flag("bootstrap"), self._flag("bootstrap_features")
        n_drawn = count_or_share(self.max_samples, "max_samples", n_rows)
        n_columns = count_or_share(self.max_features, "max_features", width)
        if n_columns > width or (n_drawn > n_rows and not bootstrap):
            raise ValueError(
                f"max_samples and max_features ask for {n_drawn:,} rows and {n_columns:,} columns, "
                f"but the table has {n_rows:,} and {width:,}. Ask for fewer."
            )
        stages = [Stage.bootstrap(data.counts, round(n_drawn * len(data) / n_rows), bootstrap)]
        sizes, sampler = stages[0].sizes, clone(self.sampler_)
        if (sizes != data.counts).any():
            scale_strategies(sampler, data, sizes)
        if self._only_draws:
            # A strategy looks at the classes alone, and every bootstrap sample has the same.
            outline = replace(data, classes=np.arange(len(sizes)).repeat(sizes))
            stages.append(
                Stage.under_sampling(outline, sampler.sampling_strategy, sampler.replacement)
            )
        urn = Urn(data, *stages)

        def draw(_: int, rng: np.random.Generator) -> Bag:
            bag = Bag.of(data, urn.draw(rng))
            if not self._only_draws:
                bag = bag._replace(data=resampled(sampler, bag.data, self._nominal, rng))
            if repeats or n_columns < width:
                bag = bag._replace(columns=np.sort(rng.choice(width, n_columns, replace=repeats)))
            return bag

        return draw
