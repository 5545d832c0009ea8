"""The catalogue's methods, as they learn from a partitioned table."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from rareclass import distributed
from rareclass.classifiers import KELMClassifierCV, ResampledClassifier
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.thresholds import Threshold
from rareclass.distributed.tall import Tall
from rareclass.evaluation.catalogue import SAMPLERS
from rareclass.evaluation.cluster.problem import Side, TallProblem
from rareclass.evaluation.folds import fresh_copy
from rareclass.evaluation.inner import InnerFolds
from rareclass.evaluation.methods import Method
from rareclass.evaluation.structure import Structure
from rareclass.sampling import Cleaner

INNER_FOLDS = 3
DRAWN_ROWS, DRAWN_CELLS = 200_000, 20_000_000
TUNING_ROWS = 100_000  # far fewer hold too few common rows, and flatter a candidate's precision


def cluster_sampler(sampler: Any) -> Any:
    """The namesake in `rareclass.distributed` of one of the catalogue's samplers."""
    names = {entry.kind.__name__: name for name, entry in SAMPLERS.items()}
    kind = type(sampler).__name__
    if kind not in distributed.__all__:
        able = ", ".join(name for each, name in names.items() if each in distributed.__all__)
        raise ValueError(
            f"{names[kind]} does not run on a cluster. Choose one of {able}, or leave out "
            "--scheduler."
        )
    return getattr(distributed, kind)(**sampler.get_params(deep=False))


@dataclass(frozen=True)
class Recipe:
    """A method in parts. The KELM learns in the partitions, and any other on this machine."""

    name: str
    sampler: Any
    estimator: Any
    plain: bool
    threshold: Threshold = None
    calibrate: bool = False

    @classmethod
    def of(cls, method: Method) -> Self:
        name, model = str(method.written), method.estimator
        sampler, threshold = None, getattr(model, "threshold", None)
        if type(model) is ResampledClassifier:
            sampler, model = model.sampler, model.estimator
        elif isinstance(model, ResampledClassifier):
            raise ValueError(
                f"{name} does not run on a cluster. Use kelm, which 'train' gives --miss-cost "
                "and --false-alarm-cost, or leave out --scheduler."
            )
        recipe = cls(name, sampler, model, method.plain, threshold)
        grows = sampler is not None and isinstance(
            cluster_sampler(sampler), distributed.SMOTE | distributed.RBNR
        )
        if grows and recipe.tunes_unaided:
            raise ValueError(
                f"On a cluster, {name} would tune itself on synthetic rows. Use kelm after that "
                "sampler, or a sampler that only drops rows."
            )
        return recipe

    @property
    def is_kelm(self) -> bool:
        return isinstance(self.estimator, KELMClassifierCV)

    @property
    def tunes_unaided(self) -> bool:
        """Whether it tunes itself on the rows that it is handed, not knowing which are real."""
        return getattr(self.estimator, "_tunes_itself", False) and not self.is_kelm

    def draws(self, table: Tall) -> bool:
        """Whether the method has to make do with a draw of these rows."""
        return self.sampler is None and not self.is_kelm and len(table) > room(table)

    def fit(self, problem: TallProblem, side: Side, seed: int, threads: int) -> Decider:
        """A single-machine model of these rows alone."""
        table, estimator = side.table, self.estimator
        sampler = None if self.sampler is None else cluster_sampler(self.sampler)
        threshold, calibrate = self.threshold, self.calibrate
        if self.is_kelm:
            estimator = self._tuned_kelm(problem, side, seed, threads)
        elif self.draws(table):
            quotas = side.capped(room(table)).tolist()
            sampler = distributed.RandomUnderSampler(
                sampling_strategy=dict(zip(table.labels.tolist(), quotas, strict=True))
            )
            if self.plain and threshold is None:  # so that the draw does not shift its decision
                threshold, calibrate = 0.5, True
        model = distributed.ResampledClassifier(
            sampler, estimator, threshold=threshold, cv=INNER_FOLDS, calibrate=calibrate
        )
        try:
            fitted = fresh_copy(model, seed, threads).fit_pieces(side.pieces, problem.by_time)
        except ValueError as error:
            advice = "use kelm, the sampler rus, or the classifier alone"
            message = str(error).replace("thin them with RandomUnderSampler first", advice)
            raise ValueError(message) from None
        return fitted.to_local()

    def _tuned_kelm(self, problem: TallProblem, side: Side, seed: int, threads: int) -> Any:
        """C and gamma come from the single-machine tuner, on a draw of the real rows."""
        quotas = side.capped(min(TUNING_ROWS, room(side.table)))
        rows, weights = side.draw(quotas, seed)
        (X, y, key), tuner = rows.piece, fresh_copy(self.estimator, seed, threads)
        if key is not None:
            keys = (None, key) if problem.by_time else (key, None)
            tuner.cv = InnerFolds(Structure.split_off(X, *keys)[1], rows.classes, INNER_FOLDS)
        if self.sampler is None or isinstance(self.sampler, Cleaner):
            C = tuner.fit(X, y, None if weights.max() == 1 else weights).C_
        else:
            model = ResampledClassifier(self.sampler, tuner, calibrate=False)
            tuner = fresh_copy(model, seed, threads).fit(X, y).estimator_
            # The error is a sum over rows, so the same smoothness takes less C on more of them.
            drawn = replace(side.table, sizes=quotas[None])
            C = tuner.C_ * self._resampled_size(drawn) / self._resampled_size(side.table)
        return distributed.KELMClassifier(C, gamma=tuner.gamma_, random_state=seed)

    def _resampled_size(self, table: Tall) -> int:
        sizes = dict(enumerate(table.counts.tolist())) | clone(self.sampler)._aim(table)
        return int(np.sum(list(sizes.values())))


def room(table: Tall) -> int:
    """The most rows that a classifier on one machine is given unasked."""
    return min(DRAWN_ROWS, DRAWN_CELLS // table.width)


def method_notes(recipes: list[Recipe], table: Tall) -> list[str]:
    """How these methods differ from their usual selves, when they learn from this table."""
    if not (names := [recipe.name for recipe in recipes if recipe.draws(table)]):
        return []
    return [
        f"{', '.join(names)} learnt from a random draw of at most {room(table):,} rows, which "
        "caps the large classes. Calibration, thresholds and scores rest on held-out rows at "
        "the real class sizes. kelm learns from all rows."
    ]
