"""What the stream classifiers share: test-then-train, memories and refits."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from rareclass.classifiers.costs import Costs, is_by_cost
from rareclass.classifiers.parameters import with_parameters
from rareclass.classifiers.thresholds import Threshold, check_threshold
from rareclass.classifiers.training import encode_like
from rareclass.runtime.blas import serial_blas
from rareclass.runtime.checks import Seed, check_count, check_flag, check_number, make_rng
from rareclass.stream.columns import check_width, extended, trending
from rareclass.stream.deciding import STEADINESS, StreamDecider
from rareclass.stream.labels import merged_labels, read_labels
from rareclass.stream.memory import Memory, Rows
from rareclass.stream.river_api import RiverClassifier
from rareclass.tables import Dataset, Schema, Table, as_table, read_weights
from rareclass.tables.schema import record_columns

LEAST_STEP, MOST_STEP = 16, 1024  # rows that are scored, and then learnt, at once
UNKNOWN_SCORE = -1.0  # of a class that the model has not seen
COMMON_PATIENCE = 4  # the largest class calls for a refit this many times less often

# Takes a class's code, its positions among the scored rows, their weights, and the factor by
# which the class's earlier rows have faded.
Update = Callable[[int, np.ndarray, np.ndarray, float], None]

SHARED_DOCS = {
    "{stream_parameters}": """half_life : float or None, default=3000
        The number of rows of the stream after which a row counts half. None forgets nothing.
    rare_half_life : float, default=20
        A row does not count half before this many more rows of its own class have come, so a
        rare class is remembered longer.
    window : int, default=500
        The most rows that are kept of each class: a random sample that favours recent ones.
    refit_share : float, default=0.25
        The model is rebuilt from the kept rows, and calibrated, once this share of a rare class's
        weight is newer than the last rebuilding. The largest class waits four times as long.
        With 1, that is only when a class or column appears.
    ignore_trends : bool, default=True
        Whether to ignore columns that rise or fall steadily, such as a time or a row number.
    threshold : float, {"f1", "gmean"} or dict, default=None
        As in `KELMClassifier`, but tuned on the scores that rows had before they were learnt.
        None flags a row whose probability of a rare class is above that of the average row,
        which aims at the best G-mean.
    random_state : int, Generator, RandomState or None, default=0
        Seeds every random step.
    n_jobs : int, default=None
        Threads; None is all cores.""",
    "{stream_attributes}": """classes_ : ndarray
        The labels so far, sorted.
    class_rates_ : ndarray
        Each class's share of the recent rows.
    threshold_ : float or None
        The probability, of any class but the largest, above which `predict` picks such a
        class. None while there is one class, or if a cost comes from a column.
    ignored_columns_ : ndarray
        The positions of the columns that the model ignores: trends, and those of gaps only.
    n_samples_seen_ : int
        The number of rows learnt.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        The column names, if all are text.""",
}


@with_parameters
class StreamClassifier(StreamDecider, RiverClassifier):
    """Scores rows before it learns them, and keeps some with those scores."""

    _: KW_ONLY
    half_life: float | None = 3000
    rare_half_life: float = 20
    window: int = 500
    refit_share: float = 0.25
    ignore_trends: bool = True
    threshold: Threshold = None
    random_state: Seed = 0
    n_jobs: int | None = None

    shared_docs: ClassVar[dict[str, str]] = SHARED_DOCS

    @abstractmethod
    def _refit(self, data: Dataset) -> None:
        """Build the model from the kept rows, class after class; two classes or more have some."""

    @abstractmethod
    def _scores(self, matrix: np.ndarray) -> np.ndarray:
        """A column per class."""

    def _test(self, matrix: np.ndarray) -> tuple[np.ndarray, Update | None]:
        """The scores of rows about to be learnt, and how to learn them without a refit."""
        return self._scores(matrix), None

    def _interest(self, own_scores: np.ndarray) -> np.ndarray | float:
        """A factor on the chance that rows are kept, given their scores for their own class."""
        return 1.0

    def _between_refits(self) -> None:
        """Act on the updates of `_test`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget everything, and learn the rows as a stream, first to last."""
        self.__dict__.pop("threshold_", None)
        table = as_table(X)
        read_weights(sample_weight, len(table))  # a batch may be weightless, but not a whole fit
        return self.partial_fit(table, y, sample_weight=sample_weight)

    @serial_blas()
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn the next rows of any table. `classes` may name labels that are still to come."""
        self._check_parameters()
        table, started = as_table(X), self.__sklearn_is_fitted__()
        labels, codes = read_labels(y, len(table))
        weights = _read_weights(sample_weight, len(table))
        if started:
            self._check_width(table)
        schema = extended(self._schema if started else None, table)
        matrix = encode_like(table, schema, as_sparse=False)
        known = merged_labels(labels, self.classes_ if started else None, classes)
        if not weights.all():
            rows = np.flatnonzero(weights)
            matrix, codes, weights = matrix[rows], codes[rows], weights[rows]
        if not len(codes):
            return self
        if is_by_cost(self.threshold) and not (started and self._costs):
            self._costs = Costs.of(self.threshold, table)
        if not started:
            self._start(schema, known[:0])
        self._schema = schema
        self._add_classes(known)
        codes, at = known.searchsorted(labels)[codes], 0
        while at < len(codes):
            step = slice(at, at + min(max(self.n_samples_seen_ // 2, LEAST_STEP), MOST_STEP))
            self._learn(matrix[step], codes[step], weights[step])
            at = step.stop
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _check_parameters(self) -> None:
        if self.half_life is not None:
            check_number(self.half_life, "half_life", 1)
        check_number(self.refit_share, "refit_share", 0, 1)
        check_number(self.rare_half_life, "rare_half_life", 1)
        check_count(self.window, "window", least=10)
        check_flag(self.ignore_trends, "ignore_trends")
        check_threshold(self.threshold)

    def _start(self, schema: Schema, no_labels: np.ndarray) -> None:
        self._rng = np.random.default_rng(make_rng(self.random_state).integers(2**63))
        record_columns(self, len(schema.kinds), schema.names)
        self.classes_, self.n_samples_seen_ = no_labels, 0
        self.ignored_columns_ = np.empty(0, np.intp)
        self._memories = []
        self._model_levels = None
        self.threshold_ = None

    def _add_classes(self, labels: np.ndarray) -> None:
        if len(labels) == len(self.classes_):
            return
        places = labels.searchsorted(self.classes_)
        memories = [Memory.empty(self.n_features_in_, len(labels)) for _ in labels]
        for place, memory in zip(places, self._memories, strict=True):
            scores = np.full((len(memory), len(labels)), UNKNOWN_SCORE)
            scores[:, places] = memory.rows.scores
            memory.rows, memories[place] = memory.rows._replace(scores=scores), memory
        self.classes_, self._memories = labels, memories
        if self.n_samples_seen_:
            self._rebuild()

    def _add_columns(self, names: list[Any]) -> None:
        old, gaps = self._schema, [None] * len(names)
        names, n_levels = [*(old.names or []), *names], np.pad(old.n_levels, (0, len(names)))
        check_width(len(names))
        self._schema = Schema(names, old.levels + gaps, n_levels, old.kinds + gaps)
        record_columns(self, len(names), names)
        for memory in self._memories:
            memory.widen(len(names))
        self._rebuild()

    def _learn(self, matrix: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> None:
        scores, update = np.full((len(codes), len(self.classes_)), np.nan), None
        if self._model_levels is not None:
            scores, update = self._test(self._as_modelled(matrix))
        pace = np.log(2) / (self.half_life or np.inf)
        slow = pace / STEADINESS
        recent = weights * np.exp(slow * np.arange(1 - len(codes), 1))
        luck = -np.log1p(-self._rng.random(len(codes)))
        for code, memory in enumerate(self._memories):
            rows = np.flatnonzero(codes == code)
            memory.traffic = float(memory.traffic * np.exp(-slow * len(codes)) + recent[rows].sum())
            if not len(rows):
                continue
            kept, log_weights = memory.age(
                rows + self.n_samples_seen_, weights[rows], pace, np.log(2) / self.rare_half_life
            )
            if update is not None:
                update(code, rows, np.exp(log_weights), kept)
            log_weights += memory.clock
            log_claims = log_weights + np.log(self._interest(scores[rows, code]))
            priorities = log_claims + luck[rows]
            if len(chosen := np.flatnonzero(priorities > memory.bar)):
                kept_rows = rows[chosen]
                ranks = log_weights[chosen], log_claims[chosen], priorities[chosen]
                memory.keep(Rows(matrix[kept_rows], scores[kept_rows], *ranks), self.window)
        self.n_samples_seen_ += len(codes)
        if self._model_levels is None or any(map(self._is_due, self._memories)):
            self._rebuild()
        else:
            self._between_refits()

    def _is_due(self, memory: Memory) -> bool:
        patience = COMMON_PATIENCE if memory is self._memories[self._common] else 1
        return 0 < memory.fresh >= (1 - (1 - self.refit_share) ** patience) * memory.mass

    def _rebuild(self) -> None:
        self._common = int(self.class_rates_.argmax())
        counts = np.array([len(memory) for memory in self._memories])
        if np.count_nonzero(counts) > 1:
            matrix = np.concatenate([memory.rows.matrix for memory in self._memories])
            self._model_levels = n_levels = self._schema.n_levels
            ignored = np.isnan(matrix).all(axis=0)
            if self.ignore_trends:
                ignored |= trending(self._memories[self._common].rows.matrix) & (n_levels == 0)
            self.ignored_columns_ = np.flatnonzero(ignored)
            codes = np.repeat(np.arange(len(counts)), counts)
            weights = np.concatenate([memory.weights for memory in self._memories])
            self._refit(Dataset(self._as_modelled(matrix), n_levels, codes, self.classes_, weights))
            for memory in self._memories:
                memory.fresh = 0.0
        self._place_cut(self._calibrate())

    def _as_modelled(self, matrix: np.ndarray) -> np.ndarray:
        """The rows without the ignored columns' values, or levels that are newer than the model."""
        n_levels = self._model_levels
        if n_levels is not None and n_levels.any():
            matrix = np.minimum(matrix, np.where(n_levels, n_levels, np.inf))
        elif len(self.ignored_columns_):
            matrix = matrix.copy()
        else:
            return matrix
        matrix[:, self.ignored_columns_] = 0
        return matrix

    def _table_scores(self, table: Table) -> np.ndarray:
        matrix = encode_like(table, self._schema, as_sparse=False)
        if self._model_levels is None:
            return np.zeros((len(matrix), len(self.classes_)))
        return self._scores(self._as_modelled(matrix))


def _read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Unlike all the rows of a fit, those of one batch may have no weight."""
    if sample_weight is not None and not np.asarray(sample_weight).any():
        return np.zeros(n_rows)
    weights = read_weights(sample_weight, n_rows)
    return np.ones(n_rows) if weights is None else weights
