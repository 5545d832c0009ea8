"""From what a user asks for, names or estimators, to the methods of a comparison."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

from rareclass.classifiers import ResampledClassifier
from rareclass.classifiers.base import Classifier
from rareclass.ensemble.boosting import BoostingClassifier
from rareclass.evaluation.catalogue import CLASSIFIERS, SAMPLERS, Entry, usual_name
from rareclass.evaluation.encoding import TableEncoder
from rareclass.runtime.checks import did_you_mean


@dataclass(frozen=True)
class Method:
    """An unfitted estimator. `written` is its name in the catalogue, or None for a user's own."""

    estimator: Any
    written: str | None = None
    plain: bool = True
    dense_only: bool = False


def make_methods(wanted: Any, rounds: int | None = None) -> dict[str, Method]:
    """Methods under their usual names. Any string may list several, with commas."""
    methods: dict[str, Method] = {}
    for given, item in _items(wanted):
        method = _named(item, rounds) if isinstance(item, str) else _own(item)
        name = stem = given or method.written or _class_name(item)
        copies = 1
        while name in methods and not (method.written and methods[name].written == method.written):
            name = f"{stem} ({(copies := copies + 1)})"
        methods[name] = method
    if not methods:
        raise ValueError("No method was named. 'rareclass methods' lists them.")
    return methods


def with_baseline(
    methods: dict[str, Method], baseline: str | None, usual: str, rounds: int | None
) -> tuple[dict[str, Method], str]:
    """The methods, joined by the baseline if it is new, and its name. No score has a say."""
    if baseline is None:
        plain = [name for name, method in methods.items() if method.plain]
        return methods, usual if usual in methods else (plain or list(methods))[0]
    if baseline in methods:
        return methods, baseline
    if not isinstance(baseline, str):
        raise TypeError("baseline is a name. Put the estimator among the methods, and name it.")
    try:
        method = _named(baseline, rounds)
    except ValueError as error:
        raise ValueError(
            f"The baseline {baseline!r} is none of the methods {list(methods)}. {error}"
        ) from None
    name = str(method.written)
    return methods if name in methods else methods | {name: method}, name


def _items(wanted: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(wanted, Mapping):
        yield from ((str(name), item) for name, item in wanted.items())
        return
    alone = isinstance(wanted, str) or hasattr(wanted, "fit") or not isinstance(wanted, Iterable)
    for item in [wanted] if alone else wanted:
        if isinstance(item, str):
            yield from ((None, part.strip()) for part in item.split(",") if part.strip())
        elif isinstance(item, Mapping):
            yield from _items(item)
        elif isinstance(item, tuple) and len(item) == 2:
            yield str(item[0]), item[1]
        else:
            yield None, item


def _own(estimator: Any) -> Method:
    if isinstance(estimator, type):
        raise TypeError(f"Pass an instance, {estimator.__name__}(), and not the class.")
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        advice = "A method is a name, such as 'smote+kelm', or a classifier with fit and predict."
        if hasattr(estimator, "fit_resample"):
            advice = "A sampler needs one: ResampledClassifier(sampler, classifier)."
        raise TypeError(f"{estimator!r} is not a classifier. {advice}")
    copy = clone(estimator, safe=False)
    parts = [copy, *(copy.get_params().values() if hasattr(copy, "get_params") else ())]
    return Method(copy, plain=not any(hasattr(part, "fit_resample") for part in parts))


def _class_name(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        steps = [step for _, step in estimator.steps]
        samplers = [step for step in steps if hasattr(step, "fit_resample")]
        return "+".join(map(_class_name, [*samplers, steps[-1]]))
    if isinstance(estimator, ResampledClassifier) and estimator.sampler is not None:
        return f"{_class_name(estimator.sampler)}+{_class_name(estimator.estimator)}"
    return type(estimator).__name__


def _named(written: str, rounds: int | None) -> Method:
    *before, last = written.split("+")
    if len(before) > 1:
        raise ValueError(f"{written!r} has too many parts: write classifier or sampler+classifier.")
    if sampler := usual_name(last, SAMPLERS):
        raise ValueError(f"{last!r} is a sampler, and needs a classifier after it: {sampler}+kelm.")
    if not (before or usual_name(last, CLASSIFIERS)) and (pair := _as_pair(last)):
        raise ValueError(f"There is no method named {written!r}. Did you mean {pair!r}?")
    name = _look_up(last, CLASSIFIERS, "classifier")
    entry = CLASSIFIERS[name]
    estimator, resampler = _make_classifier(entry, rounds), None
    if before:
        sampler = _look_up(before[0], SAMPLERS, "sampler")
        name, resampler = f"{sampler}+{name}", SAMPLERS[sampler].kind(**SAMPLERS[sampler].settings)
    if isinstance(estimator, ResampledClassifier):
        estimator.set_params(sampler=resampler)
    elif resampler is not None or entry.threshold:
        estimator = ResampledClassifier(
            resampler, estimator, threshold=entry.threshold, calibrate=False
        )
    return Method(estimator, name, entry.plain and not before, entry.dense_only)


def _make_classifier(entry: Entry, rounds: int | None) -> Any:
    model = entry.kind(**entry.settings)
    if isinstance(model, ResampledClassifier):
        return model
    if not isinstance(model, Classifier):
        takes = get_tags(model).input_tags
        return make_pipeline(TableEncoder(keep_gaps=takes.allow_nan, dense=not takes.sparse), model)
    if rounds and isinstance(model, BoostingClassifier):
        model.set_params(n_estimators=rounds)
    # Calibration costs further fits, and changes neither the decisions nor their order.
    return model.set_params(calibrate=False)


def _look_up(written: str, entries: dict[str, Entry], role: str) -> str:
    if name := usual_name(written, entries):
        return name
    raise ValueError(
        f"There is no {role} named {written!r}.{did_you_mean(written, entries)} "
        "A method is a classifier or sampler+classifier; 'rareclass methods' lists them."
    )


def _as_pair(written: str) -> str | None:
    """The sampler+classifier that this would be with a plus in the right place."""
    for cut in range(1, min(len(written), 60)):
        sampler = usual_name(written[:cut], SAMPLERS)
        if sampler and (classifier := usual_name(written[cut:], CLASSIFIERS)):
            return f"{sampler}+{classifier}"
    return None
