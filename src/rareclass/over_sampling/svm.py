from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.svm import SVC

from rareclass.over_sampling.smote import SMOTE
from rareclass.runtime.checks import check_number
from rareclass.sampling import Plan
from rareclass.sampling.draws import Couples
from rareclass.sampling.estimators import model_input, seeded
from rareclass.sampling.neighborhoods import NeighborCount
from rareclass.tables import Dataset

MOST_SAMPLED = 5000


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
        One with `support_`, fitted on all rows. The default, an RBF SVM, sees each class's
        neighbours and a weighted sample of 5,000 of the other rows.
    out_step : float, default=0.5
        How far a safe seed breeds outward, as a share of the distance to its partner.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.
    """

    m_neighbors: NeighborCount = 10
    svm_estimator: Any = None
    out_step: float = 0.5

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        out_step = check_number(self.out_step, "out_step")
        members, partners = self._partners(data, code)
        around = self._finder("m_neighbors").among(self._points(data), members)
        strangers = (data.classes[around] != code).mean(axis=1)
        seeds = np.isin(members, self._support(data, np.union1d(members, around), rng))
        seeds &= strangers < 1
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

    def _support(self, data: Dataset, near: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The positions of the support vectors; `near` are the rows that matter most."""
        if self.svm_estimator is not None:
            model = seeded(self.svm_estimator, rng)
            model.fit(model_input(self._points(data), centered=True), data.labels[data.classes])
            if not hasattr(model, "support_"):
                raise ValueError(f"svm_estimator must have support_ like SVC, not {model!r}.")
            return model.support_
        far = np.delete(np.arange(len(data)), near)
        sample = rng.choice(far, min(len(far), MOST_SAMPLED), replace=False)
        rows = np.union1d(near, sample)
        weights = np.where(np.isin(rows, near), 1, len(far) / max(1, len(sample)))
        X = model_input(self._points(data, rows), centered=True)
        return rows[SVC().fit(X, data.classes[rows], weights).support_]
