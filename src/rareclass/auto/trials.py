"""What the candidates share: the rows, their folds, the clock, and the form of a result."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from rareclass.auto.bins import Binner
from rareclass.classifiers.calibration import HeldOut
from rareclass.classifiers.thresholds import Curve
from rareclass.classifiers.training import Training, weights_of
from rareclass.geometry.points import Matrix
from rareclass.runtime.threads import thread_map
from rareclass.tables import Dataset

OUT_OF_TIME = "time ran out"
CELLS_WORTH_THREADS = 20_000


class Model(Protocol):
    def scores(self, matrix: Matrix) -> np.ndarray:
        """A column per class, on a scale like that of log-probabilities."""


class Trial(NamedTuple):
    """A model of all rows, and scores of `Training.tested` by models that did not see them."""

    model: Model
    scores: np.ndarray
    settings: str


class Clock:
    """The time that one candidate has."""

    def __init__(self, seconds: float) -> None:
        self.last = time.monotonic()
        self.end, self.ran_out = self.last + seconds, False

    def allows(self, steps: float = 1) -> bool:
        """Whether there is time for work `steps` times as long as that since the last call."""
        now = time.monotonic()
        self.ran_out |= now + steps * (now - self.last) > self.end
        self.last = now
        return not self.ran_out


@dataclass(frozen=True, eq=False)
class Part:
    """Rows to learn from and, in a fold, the rows that are then scored."""

    data: Dataset
    unseen: Matrix | None = None

    @cached_property
    def weights(self) -> np.ndarray:
        weights = weights_of(self.data)
        return weights / weights.mean()

    @cached_property
    def targets(self) -> np.ndarray:
        """An indicator for each class; with two classes, only for the second."""
        codes = np.arange(len(self.data.labels))
        return self.data.classes[:, None] == (codes[1:] if len(codes) == 2 else codes)

    @cached_property
    def binner(self) -> Binner:
        return Binner.fit(self.data)

    @cached_property
    def bins(self) -> np.ndarray:
        return self.binner(self.data.matrix)

    @cached_property
    def unseen_bins(self) -> np.ndarray:
        return self.bins[:, :0] if self.unseen is None else self.binner(self.unseen)


@dataclass(frozen=True, eq=False)
class Bench:
    """The parts of a training, each prepared once for all candidates."""

    training: Training
    n_jobs: int | None

    @cached_property
    def whole(self) -> Part:
        return Part(self.training.part())

    @cached_property
    def folds(self) -> list[Part]:
        return [Part(*self.training.fold(split)) for split in self.training.splits]

    @cached_property
    def tested(self) -> np.ndarray:
        return self.training.tested

    @property
    def threads(self) -> int | None:
        """For trees, of which small ones spend their time holding the interpreter's lock."""
        return self.n_jobs if self.whole.data.matrix.size >= CELLS_WORTH_THREADS else 1

    def bin(self, parts: list[Part], clock: Clock) -> None:
        """Prepare the parts for trees, which the clock is not to take for a step of growing."""
        thread_map(lambda part: (part.bins, part.unseen_bins), parts, self.threads)
        clock.allows(0)

    def held_out(self, scores: np.ndarray) -> HeldOut:
        return self.training.held_out(self.tested, scores)


class Candidate(Protocol):
    @property
    def name(self) -> str: ...

    def attempt(self, bench: Bench, clock: Clock, rng: np.random.Generator) -> Trial | str:
        """Learn within the time, or say why not."""


def average_precision(chances: HeldOut) -> float:
    """The mean over all classes but the largest, of scores that compare from row to row."""
    scores, codes, weights = chances
    rare = np.delete(np.arange(scores.shape[1]), chances.class_totals.argmax())
    curves = (Curve.of(scores[:, code], codes == code, weights) for code in rare)
    return float(np.mean([curve.average_precision for curve in curves]))


def log_loss(logits: HeldOut) -> float:
    scores, codes, weights = logits
    leads = np.ascontiguousarray(scores.T) - scores[np.arange(len(codes)), codes]
    return float(np.log(np.exp(leads.clip(max=500)).sum(axis=0)) @ weights / weights.sum())
