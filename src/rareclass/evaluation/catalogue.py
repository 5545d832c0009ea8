"""The methods by name: a classifier, or a sampler and a classifier joined by a plus."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import get_tags

from rareclass import classifiers, combine, ensemble, over_sampling, under_sampling
from rareclass.classifiers.base import Classifier
from rareclass.evaluation.encoding import TableEncoder
from rareclass.runtime.checks import did_you_mean


@dataclass(frozen=True)
class Entry:
    """A class with its settings; `threshold` is tuned around it and any sampler together."""

    kind: type
    summary: str
    settings: dict[str, Any] = field(default_factory=dict)
    threshold: str | None = None
    aliases: tuple[str, ...] = ()


CLASSIFIERS = {
    "kelm": Entry(
        classifiers.KELMClassifierCV,
        "Kernel extreme learning machine, C and width tuned",
        aliases=("KELMClassifier",),
    ),
    "cwbusc": Entry(ensemble.CWBUSCClassifier, "AdaBoost after weighted boundary under-sampling"),
    "adaboost": Entry(ensemble.AdaBoostClassifier, "AdaBoost over C4.5 trees"),
    "c45": Entry(classifiers.C45Classifier, "One C4.5 decision tree"),
    "gradient-boosting": Entry(
        HistGradientBoostingClassifier,
        "Histogram gradient boosting, threshold tuned for F1",
        # Without it, the first leaves of a very rare class overshoot and the fit diverges.
        {"l2_regularization": 1.0},
        threshold="f1",
        aliases=("hgb",),
    ),
    "forest": Entry(RandomForestClassifier, "Random forest", aliases=("random-forest",)),
    "svm": Entry(SVC, "Support vector machine with an RBF kernel"),
    "logistic": Entry(LogisticRegression, "Logistic regression", {"max_iter": 1000}),
}
SAMPLERS = {
    "rbnr": Entry(combine.RBNR, "Add rare rows by safe level, and thin dense common rows"),
    "smote": Entry(over_sampling.SMOTE, "Add rare rows between neighbours"),
    "safe-level-smote": Entry(over_sampling.SafeLevelSMOTE, "SMOTE, nearer to the safer neighbour"),
    "rus": Entry(under_sampling.RandomUnderSampler, "Drop common rows at random"),
    "density": Entry(under_sampling.DensityUnderSampler, "Drop common rows where they are dense"),
    "weighted-boundary": Entry(
        under_sampling.WeightedBoundaryUnderSampler,
        "Keep common rows of large clusters and of the boundary",
    ),
}
DEFAULT_METHODS = ("rbnr+kelm", "cwbusc", "kelm", "adaboost", "gradient-boosting")


def make_methods(names: str | Iterable[str]) -> dict[str, Any]:
    """Unfitted estimators under their usual names. Any string may list several, with commas."""
    methods: dict[str, Any] = {}
    for name in [names] if isinstance(names, str) else names:
        if not isinstance(name, str):
            raise TypeError(f"A method is given by its name, such as 'smote+kelm', not {name!r}.")
        methods.update(_make_method(part.strip()) for part in name.split(",") if part.strip())
    if not methods:
        raise ValueError("No method was named. 'rareclass methods' lists them.")
    return methods


def _make_method(written: str) -> tuple[str, Any]:
    *before, last = written.split("+")
    if len(before) > 1:
        raise ValueError(f"{written!r} has too many parts: write classifier or sampler+classifier.")
    if sampler := _usual_name(last, SAMPLERS):
        raise ValueError(f"{last!r} is a sampler, and needs a classifier after it: {sampler}+kelm.")
    name = _look_up(last, CLASSIFIERS, "classifier")
    entry = CLASSIFIERS[name]
    estimator, resampler = _make_classifier(entry), None
    if before:
        sampler = _look_up(before[0], SAMPLERS, "sampler")
        name, resampler = f"{sampler}+{name}", SAMPLERS[sampler].kind(**SAMPLERS[sampler].settings)
    if resampler is not None or entry.threshold:
        estimator = classifiers.ResampledClassifier(
            resampler, estimator, threshold=entry.threshold, calibrate=False
        )
    return name, estimator


def _make_classifier(entry: Entry) -> Any:
    if issubclass(entry.kind, Classifier):
        # Calibration costs further fits, and changes neither the decisions nor their order.
        settings: dict[str, Any] = {"calibrate": False, **entry.settings}
        return entry.kind(**settings)
    model = entry.kind(**entry.settings)
    keep_gaps = get_tags(model).input_tags.allow_nan
    return make_pipeline(TableEncoder(keep_gaps), model)


def _look_up(written: str, entries: dict[str, Entry], role: str) -> str:
    if name := _usual_name(written, entries):
        return name
    raise ValueError(
        f"There is no {role} named {written!r}.{did_you_mean(written, entries)} "
        "A method is a classifier or sampler+classifier; 'rareclass methods' lists them."
    )


def _usual_name(written: str, entries: dict[str, Entry]) -> str | None:
    for name, entry in entries.items():
        if _letters(written) in map(_letters, [name, entry.kind.__name__, *entry.aliases]):
            return name
    return None


def _letters(name: str) -> str:
    return re.sub(r"[-_. ]", "", name.casefold())
