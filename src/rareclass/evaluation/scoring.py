"""A fitted model's scores on a fold's test rows."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_auc_score

from rareclass.classifiers import ResampledClassifier
from rareclass.classifiers.decision import Decider
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.results import RECALLS, Curves, Scores, summarise
from rareclass.evaluation.summary import DataSummary
from rareclass.metrics.counts import Counts


class Tested(NamedTuple):
    """What a model made of held-out rows, each of which stands for `weights` rows.

    `chances` has a column for each class, and `costs` those of a miss and of a false alarm. Rows
    that share one of the `units` are alike.
    """

    truth: np.ndarray
    decisions: np.ndarray
    chances: np.ndarray
    weights: np.ndarray
    units: np.ndarray | None = None
    costs: np.ndarray | None = None

    @classmethod
    def join(cls, parts: "list[Tested]") -> "Tested":
        sides = zip(*parts, strict=True)
        return cls._make(None if side[0] is None else np.concatenate(side) for side in sides)

    @property
    def confusion(self) -> np.ndarray:
        size = self.chances.shape[1]
        cells = np.bincount(self.truth * size + self.decisions, self.weights, size * size)
        return np.rint(cells).astype(np.int64).reshape(size, size)


def score_fold(
    model: Any, problem: Problem, test: np.ndarray, labels: np.ndarray
) -> dict[str, Any]:
    """The fields of a `FoldResult`. `labels` is what the model calls each class."""
    rows, truth = problem.rows(test), problem.classes[test]
    decisions = np.ravel(model.predict(rows))[:, None] == labels
    if not decisions.any(axis=1).all():
        raise ValueError(f"predict gave values other than the labels {labels.tolist()}.")
    ranking = _ranking(model, rows, labels, decisions)
    tested = Tested(truth, decisions.argmax(axis=1), ranking, np.ones(len(truth)))
    return fold_scores(tested, problem.summary)


def fold_scores(tested: Tested, data: DataSummary) -> dict[str, Any]:
    """The fields of a `FoldResult`. Only the order of each class's `chances` counts."""
    truth, ranking, weights, rare = tested.truth, tested.chances, tested.weights, data.rare
    counts = Counts.of_matrix(confusion := tested.confusion)
    classes: dict[str, Scores] = {}
    curves: Curves = {}
    for code, name in enumerate(data.class_counts):
        curve = precision_recall_curve(truth == code, ranking[:, code], sample_weight=weights)
        precision, recall = curve[0][-2::-1], curve[1][-2::-1]
        classes[name] = {
            "average_precision": min(1.0, float(np.diff(recall, prepend=0) @ precision)),
            "roc_auc": float(roc_auc_score(truth == code, ranking[:, code], sample_weight=weights)),
            "f1": float(counts.f1[code]),
            "gmean": float(counts.gmean[code]),
            "recall": float(counts.recall[code]),
            "precision": float(counts.precision[code]),
        }
        if name in rare:
            # The precision where each recall is first reached: the steps whose area is the AP.
            reached = recall.searchsorted(np.maximum(RECALLS, np.finfo(float).tiny))
            curves[name] = precision[reached].round(4).tolist()
    scores = summarise(classes[name] for name in rare)
    return {"scores": scores, "classes": classes, "confusion": confusion.tolist(), "curves": curves}


def _ranking(model: Any, rows: Any, labels: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """A column for each of the labels, higher where it is more likely."""
    # Costs that differ from row to row are in `decision_function`, and say nothing of the class.
    by_cost = isinstance(model, Decider) and model._costs is not None
    if isinstance(model, ResampledClassifier) and not by_cost:
        model = model.estimator_  # so that it is ranked the same way with and without a sampler
    # Of three classes or more, only probabilities are sure to be comparable from row to row.
    ways = ["decision_function", "predict_proba"]
    if len(labels) > 2 or by_cost:
        ways.reverse()
    way = next((getattr(model, way) for way in ways if hasattr(model, way)), None)
    if way is None:
        return decisions.astype(float)
    scores = np.asarray(way(rows))
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    columns = np.asarray(getattr(model, "classes_", np.sort(labels))).tolist()
    return scores[:, [columns.index(label) for label in labels.tolist()]]
