"""A fitted model's scores on a fold's test rows."""

from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_curve, roc_auc_score

from rareclass.classifiers import ResampledClassifier
from rareclass.classifiers.decision import Decider
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.results import RECALLS, Curves, Scores, summarise
from rareclass.metrics.counts import Counts


def score_fold(
    model: Any, problem: Problem, test: np.ndarray, labels: np.ndarray
) -> dict[str, Any]:
    """The fields of a `FoldResult`. `labels` is what the model calls each class."""
    rows, truth, rare = problem.rows(test), problem.classes[test], problem.summary.rare
    decisions = np.ravel(model.predict(rows))[:, None] == labels
    if not decisions.any(axis=1).all():
        raise ValueError(f"predict gave values other than the labels {labels.tolist()}.")
    confusion = confusion_matrix(truth, decisions.argmax(axis=1), labels=range(len(labels)))
    counts, ranking = Counts.of_matrix(confusion), _ranking(model, rows, labels, decisions)
    classes: dict[str, Scores] = {}
    curves: Curves = {}
    for code, name in enumerate(problem.summary.class_counts):
        curve = precision_recall_curve(truth == code, ranking[:, code])
        precision, recall = curve[0][-2::-1], curve[1][-2::-1]
        classes[name] = {
            "average_precision": min(1.0, float(np.diff(recall, prepend=0) @ precision)),
            "roc_auc": float(roc_auc_score(truth == code, ranking[:, code])),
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
