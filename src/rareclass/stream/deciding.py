"""Calibration and thresholds on a stream, from the scores that rows had before they were learnt."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.special import expit, logit

from rareclass.classifiers.calibration import HeldOut, fit_calibration
from rareclass.classifiers.costs import is_by_cost
from rareclass.classifiers.decision import Decider
from rareclass.stream.memory import Memory

STEADINESS = 8  # the class rates look this many times further back than the model
LEAST_TESTED = 5  # rows of two classes, before their scores calibrate anything


class StreamDecider(Decider):
    """Decides on the recent class rates."""

    half_life: float | None
    n_samples_seen_: int
    _memories: list[Memory]
    _model_levels: np.ndarray | None  # None while there is no model

    @abstractmethod
    def _learnt_shares(self) -> np.ndarray:
        """The prior that the model's own scores assume, up to a factor."""

    @property
    def class_rates_(self) -> np.ndarray:
        traffic = np.array([memory.traffic for memory in self._memories])
        return traffic / traffic.sum()

    def _horizon(self) -> float:
        """About how many rows the class rates rest on."""
        return min(self.n_samples_seen_, STEADINESS * (self.half_life or np.inf) / np.log(2))

    def _rates(self) -> np.ndarray:
        """The class rates, where a class that has long been absent still counts half a row."""
        rates = np.maximum(self.class_rates_, 0.5 / self._horizon())
        return rates / rates.sum()

    def _calibrate(self) -> HeldOut | None:
        """Calibrate on the tested rows and return them; with too few, only correct the prior."""
        rates, parts = self._rates(), []
        for code, memory in enumerate(self._memories):
            tested = ~np.isnan(memory.rows.scores).any(axis=1)
            if tested.any() and (weights := memory.weights[tested]).any():
                weights *= rates[code] / weights.sum()
                parts.append((memory.rows.scores[tested], np.full(len(weights), code), weights))
        enough = [codes[0] for _, codes, _ in parts if len(codes) >= LEAST_TESTED]
        if len(enough) < 2 or self._common not in enough:
            shares = 1 if self._model_levels is None else self._learnt_shares()
            self._calibration = 1.0, np.log(rates / shares)
            return None
        scores, codes, weights = map(np.concatenate, zip(*parts, strict=True))
        # Weights count rows again, which tells the calibration how much to doubt them.
        tested_rows = HeldOut(scores, codes, weights * self._horizon())
        self._calibration = fit_calibration(tested_rows._replace(scores=self._evidence(scores, 0)))
        return tested_rows

    def _place_cut(self, tested: HeldOut | None) -> None:
        if not is_by_cost(self.threshold):
            self._costs = None
        cut = None
        if len(self.classes_) > 1:
            cut = self._asked_cut(tested)
            if cut is None and self._costs is None:
                # A little above the prior, so that a row without evidence is not flagged.
                cut = 1e-9 - float(logit(self._rates()[self._common]))
        self._cut, self.threshold_ = cut, None if cut is None else float(expit(cut))

    def _margins(self, scores: np.ndarray, X: Any) -> np.ndarray:
        return scores if len(self.classes_) == 1 else super()._margins(scores, X)

    def _fit_training(self, training: Any, hold_out: bool) -> None:
        raise TypeError(f"{type(self).__name__} learns from a stream, and takes no inner folds.")
