from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rareclass.over_sampling.smote import SMOTE
from rareclass.over_sampling.support import support_vectors
from rareclass.runtime.checks import check_number
from rareclass.sampling import Plan
from rareclass.sampling.draws import Couples
from rareclass.sampling.estimators import model_input, seeded
from rareclass.sampling.kinds import side_by_side
from rareclass.sampling.neighborhoods import NeighborCount
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset


class SVMSMOTE(SMOTE):
    """SMOTE seeded by an SVM's support vectors (Nguyen et al., 2009).

    A support vector in danger, with half or more of its neighbours in other classes, breeds
    towards a partner. A safe one breeds away from it, and one with no friend is noise.

    Parameters
    ----------
    k_neighbors : int, default=5
        A seed's partner is one of this many nearest rows of its class.
    m_neighbors : int, default=10
        The neighbours that decide on danger.
    svm_estimator : classifier, optional
        One with `support_`, fitted on all rows. The default, an RBF SVM, sees up to 3,000
        rows: a weighted sample that favours the small classes and their neighbours.
    out_step : float, default=0.5
        How far a safe seed breeds outward, as a share of the distance to its partner.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    m_neighbors: NeighborCount = 10
    svm_estimator: Any = None
    out_step: float = 0.5

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        lacking = self._lacking(data, targets)
        if not lacking:
            return side_by_side(data, [])
        wanted = [data.members(code) for code in lacking]
        rows = np.concatenate(wanted)
        around = self._finder("m_neighbors").among(self._points(data), rows)
        strangers, is_support = np.zeros(len(data)), np.zeros(len(data), bool)
        strangers[rows] = (data.classes[around] != data.classes[rows, None]).mean(axis=1)
        is_support[self._support(data, wanted, around.ravel(), rng)] = True
        runs = [
            self._breed(data, code, n_new, is_support[members], strangers[members], rng)
            for (code, n_new), members in zip(lacking.items(), wanted, strict=True)
        ]
        return side_by_side(data, runs)

    def _breed(
        self,
        data: Dataset,
        code: int,
        n_new: int,
        is_support: np.ndarray,
        strangers: np.ndarray,
        rng: np.random.Generator,
    ) -> Iterator[Plan]:
        out_step = check_number(self.out_step, "out_step")
        members, partners = self._partners(data, code)
        seeds = is_support & (strangers < 1)
        seeds |= not seeds.any()
        inward, outward = seeds & (strangers >= 0.5), seeds & (strangers < 0.5)
        while True:
            share = rng.beta(10, 10) if inward.any() and outward.any() else inward.any()
            n_inward = round(float(share) * n_new)
            plans = []
            for group, count, reach in (
                (inward, n_inward, 1),
                (outward, n_new - n_inward, -out_step),
            ):
                if count:
                    plan = next(Couples.of(members[group], partners[group]).breed(data, count, rng))
                    plans.append(replace(plan, gaps=reach * plan.gaps))
            yield Plan.together(data, plans)

    def _support(
        self, data: Dataset, wanted: list[np.ndarray], near: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        points = self._points(data)
        if self.svm_estimator is None:
            return support_vectors(points, data.classes, wanted, near, rng, self.n_jobs)
        model = seeded(self.svm_estimator, rng)
        model.fit(model_input(points, centered=True), data.labels[data.classes])
        if not hasattr(model, "support_"):
            raise ValueError(f"svm_estimator must have support_ like SVC, not {model!r}.")
        return model.support_
