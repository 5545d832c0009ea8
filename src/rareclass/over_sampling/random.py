from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from rareclass.geometry.points import Matrix
from rareclass.runtime.checks import check_number
from rareclass.sampling import OverSampler, Plan
from rareclass.sampling.targets import Targets
from rareclass.tables import Dataset
from rareclass.tables.scaling import column_deviations


class RandomOverSampler(OverSampler):
    """Repeat random rows of each small class.

    Parameters
    ----------
    shrinkage : float or dict of label to float, optional
        Adds normal noise to the numbers of each copy: this multiple of the class's standard
        deviation times Silverman's bandwidth. In sparse input, zeros stay zero.
    sampling_strategy, random_state, scale, n_jobs
        See `rareclass.sampling.Sampler`, also for the fitted attributes.

    Attributes
    ----------
    shrinkage_ : dict or None
        The shrinkage of each label that can gain rows.
    """

    shrinkage: float | Mapping[Any, float] | None = None

    _only_selects = True

    @property
    def _reads_values(self) -> bool:  # type: ignore[override]
        return self.shrinkage is not None

    def _plans(self, data: Dataset, targets: Targets, rng: np.random.Generator) -> Iterator[Plan]:
        self.shrinkage_, given = None, self.shrinkage
        if given is not None:
            labels = data.labels[list(targets)].tolist()
            by_label = given if isinstance(given, Mapping) else dict.fromkeys(labels, given)
            self.shrinkage_ = {
                label: check_number(by_label.get(label), f"shrinkage for class {label!r}")
                for label in labels
            }
        return super()._plans(data, targets, rng)

    def _grow(
        self, data: Dataset, code: int, n_new: int, rng: np.random.Generator
    ) -> Iterator[Plan]:
        members = data.members(code)
        while True:
            rows = rng.choice(members, n_new)
            plan = Plan.repeating(data, rows)
            if self.shrinkage_ is not None:
                noise = self._noise(data, members, rows, rng)
                plan = replace(plan, dithers=rng.random(n_new), offsets=noise)
            yield plan

    def _noise(
        self, data: Dataset, members: np.ndarray, rows: np.ndarray, rng: np.random.Generator
    ) -> Matrix:
        assert self.shrinkage_ is not None
        n_rows, width = data.matrix.shape
        bandwidth = (4 / ((width + 2) * n_rows)) ** (1 / (width + 4))
        shrinkage = self.shrinkage_[data.labels.tolist()[data.classes[members[0]]]]
        scales = shrinkage * bandwidth * column_deviations(data.matrix[members], data.names)
        if not sparse.issparse(data.matrix):
            return rng.standard_normal((len(rows), width)) * scales
        noise = data.matrix[rows].astype(np.float64)
        noise.data = rng.standard_normal(noise.nnz) * scales[noise.indices]
        return noise
