"""Boosting with rare rows drawn column by column, of which the misclassified are deleted."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from rareclass.classifiers.training import weights_of
from rareclass.ensemble.base import Unweighted
from rareclass.ensemble.boosting import BoostingClassifier, Round, RoundRows
from rareclass.ensemble.marginals import Marginals
from rareclass.geometry.points import take_rows
from rareclass.tables import Dataset


class PCBoostClassifier(Unweighted, BoostingClassifier):
    """AdaBoost that adds rare rows in each round, and deletes those that its member gets wrong.

    A reconstruction from a short description. Each column of a new row is drawn on its own:
    numbers from the class's normal distribution, categories by their frequency in the class.
    A round adds as many rows as a class has, or as it lacks of the largest if that is fewer.
    They enter at the mean weight, and survivors then lose weight as correct real rows do.
    Errors are measured on the real rows.

    Parameters
    ----------
    {boosting_parameters}
    {decision_parameters}

    Attributes
    ----------
    {boosting_attributes}
    {decision_attributes}
    """

    _only_adds = True

    def _rows(self, data: Dataset, rng: np.random.Generator) -> tuple[Dataset, RoundRows | None]:
        n_new = np.minimum(data.counts, data.counts.max() - data.counts)
        if not n_new.any():
            return data, None
        sources = {
            code: Marginals(take_rows(data.matrix, data.members(code)), data.n_levels > 0)
            for code in np.flatnonzero(n_new).tolist()
        }
        synthetic = data.take(np.empty(0, np.intp))

        def perturb(weighted: Dataset, last: Round | None) -> Dataset:
            nonlocal synthetic
            parts = [synthetic if last is None else self._survivors(synthetic, last)]
            for code, source in sources.items():
                matrix = source.draw(n_new[code], rng)
                parts.append(replace(data, matrix=matrix, classes=np.full(n_new[code], code)))
            synthetic = _stacked(parts)
            return _stacked([weighted, synthetic])

        return data, perturb

    def _survivors(self, synthetic: Dataset, last: Round) -> Dataset:
        """The rows that the last member got right, at the weight that boosting leaves them."""
        right = self._learner.apply(last.member.votes, synthetic.matrix) == synthetic.classes
        growth = 1 - last.error + last.error * math.exp(2 * last.vote)
        survivors = synthetic.take(np.flatnonzero(right))
        return replace(survivors, weights=weights_of(survivors) / growth)


def _stacked(parts: list[Dataset]) -> Dataset:
    stack = sparse.vstack if sparse.issparse(parts[0].matrix) else np.concatenate
    return replace(
        parts[0],
        matrix=stack([part.matrix for part in parts]),
        classes=np.concatenate([part.classes for part in parts]),
        weights=np.concatenate([weights_of(part) for part in parts]),
    )
