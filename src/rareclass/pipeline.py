"""scikit-learn's Pipeline, with samplers among the steps."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Self

import numpy as np
from sklearn import get_config, pipeline
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_memory

from rareclass.classifiers import ResampledClassifier
from rareclass.classifiers.decision import Decider
from rareclass.classifiers.resampler import resample_with_weights
from rareclass.runtime.checks import check_flag, did_you_mean

__all__ = ["Pipeline", "make_pipeline"]

Steps = list[tuple[str, Any]]
Params = dict[str, Any]


def _offered(method: str) -> Callable[[Any], Any]:
    """Offer a method if scikit-learn's Pipeline would, were only a final sampler left in."""
    return available_if(
        lambda self: hasattr(
            pipeline.Pipeline(_skipping(self.steps[:-1]) + list(self.steps[-1:])), method
        )
    )


def _after_fit(method: str) -> Any:
    """scikit-learn's method, with the samplers skipped."""

    @wraps(getattr(pipeline.Pipeline, method))
    def call(self: "Pipeline", *args: Any, **params: Any) -> Any:
        if method == "predict_proba" and self._model is not None:
            keywords = {key: params.pop(key) for key in params.keys() - {"X"}}
            return self._fitted_for(method, keywords).predict_proba(*args, **params)
        return getattr(self._fitted_for(method), method)(*args, **params)

    return _offered(method)(call)


class Pipeline(pipeline.Pipeline):
    """A chain of transformers and samplers, and a last step. Samplers act during `fit` only.

    Weights, given as `step__sample_weight` or by metadata routing, follow their rows through the
    samplers. Behind a sampler, a classifier's `predict_proba` is calibrated to the real class
    prior, while `predict` stays its own decision.

    Parameters
    ----------
    steps : list of (name, step)
        A step is a transformer, an object with `fit_resample`, or "passthrough". The last may be
        any estimator.
    transform_input, memory, verbose
        As in scikit-learn's Pipeline. `memory` caches samplers too.
    calibrate : bool, default=True
        Whether to calibrate, which refits the steps in each inner fold, from the first that
        resamples or needs `y`. False leaves probabilities on the resampled prior.
    cv : int, splitter or iterable of splits, default=None
        The inner folds, as in `ResampledClassifier`. `fit` takes `groups` for them.

    Attributes
    ----------
    named_steps, classes_, n_features_in_, feature_names_in_
        As in scikit-learn's Pipeline.
    """

    steps: Steps
    _joined: ResampledClassifier | None = None  # the last steps as one
    _modelled: tuple[Any, ...] = ()  # those steps

    def __init__(
        self,
        steps: Steps,
        *,
        transform_input: list[str] | None = None,
        memory: Any = None,
        verbose: bool = False,
        calibrate: bool = True,
        cv: Any = None,
    ) -> None:
        super().__init__(steps, transform_input=transform_input, memory=memory, verbose=verbose)
        self.calibrate = calibrate
        self.cv = cv

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit the steps in turn, each on the rows that the samplers before it return."""
        self._finish("fit", X, y, params)
        return self

    @_offered("fit_transform")
    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit, and return the resampled rows transformed. `transform` keeps the rows it gets."""
        return self._finish("fit_transform", X, y, params)

    @_offered("fit_predict")
    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fit, and return the last step's `fit_predict` of the resampled rows."""
        return self._finish("fit_predict", X, y, params)

    @available_if(lambda self: _resamples(self.steps[-1][1]) or _is_skipped(self.steps[-1][1]))
    def fit_resample(
        self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any
    ) -> tuple[Any, ...]:
        """Fit, and return the resampled `(X, y)`, or `(X, y, sample_weight)` if given weights."""
        self._check(params)
        if sample_weight is not None:
            params["sample_weight"] = sample_weight
        X, y = self._advance(0, len(self.steps), X, y, params)
        return (X, y) if sample_weight is None else (X, y, params["sample_weight"])

    predict = _after_fit("predict")
    predict_proba = _after_fit("predict_proba")
    decision_function = _after_fit("decision_function")
    score = _after_fit("score")
    score_samples = _after_fit("score_samples")
    transform = _after_fit("transform")
    inverse_transform = _after_fit("inverse_transform")

    @_offered("predict_log_proba")
    def predict_log_proba(self, X: Any, **params: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        if self._model is None:
            return self._fitted_for("predict_log_proba").predict_log_proba(X, **params)
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X, **params))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns that the last transformer returns."""
        transformers = pipeline.Pipeline(_skipping(self.steps))
        if input_features is None and _resamples(self.steps[0][1]):
            input_features = getattr(self, "feature_names_in_", None)
        return transformers.get_feature_names_out(input_features)

    def get_metadata_routing(self) -> Any:
        """The routing to every step but the samplers, which only carry weights."""
        return pipeline.Pipeline(_skipping(self.steps)).get_metadata_routing()

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        if isinstance(index, slice):
            part.calibrate, part.cv = self.calibrate, self.cv
            span = range(len(self))[index]
            if len(self) - len(self._modelled) in span and len(self) - 1 in span:
                part._joined, part._modelled = self._joined, self._modelled
        return part

    @property
    def _model(self) -> ResampledClassifier | None:
        """The joined steps, unless one that acts after `fit` has been replaced since."""
        now = [step for _, step in self.steps[len(self) - len(self._modelled) :]]
        same = len(now) == len(self._modelled) and all(
            new is old or all(_resamples(step) or _is_skipped(step) for step in (new, old))
            for new, old in zip(now, self._modelled, strict=True)
        )
        return self._joined if same else None

    def _samplers_at(self) -> list[int]:
        return [position for position, (_, step) in enumerate(self.steps) if _resamples(step)]

    def _fitted_for(self, method: str, keywords: Params | None = None) -> pipeline.Pipeline:
        (name, last), model = self.steps[-1], self._model
        if model is None or not (method == "predict_proba" or isinstance(last, Decider)):
            return pipeline.Pipeline(_skipping(self.steps))
        model = model._with_keywords(keywords) if keywords else model
        return pipeline.Pipeline([*self.steps[: -len(self._modelled)], (name, model)])

    def _finish(self, method: str, X: Any, y: Any, params: Params) -> Any:
        groups = None if _routes() or not self._samplers_at() else params.pop("groups", None)
        self._check(params)
        if not self._samplers_at():
            return getattr(super(), method)(X, y, **params)
        done, end = 0, len(self.steps) - 1
        starts = self._model_starts() if method == "fit" else []
        for start in starts:
            (X, y), done = self._advance(done, start, X, y, params), start
            if _is_table(X) and np.shape(y)[1:] in ((), (1,)):
                with self._logged(start, end):
                    return self._fit_model(start, X, y, groups, params)
        if starts:
            warnings.warn(
                "Probabilities stay on the resampled prior: calibration needs the first sampler to "
                "get a 2D table and one label for each row. calibrate=False accepts this.",
                stacklevel=3,
            )
        X, y = self._advance(done, end, X, y, params)
        if _resamples(self.steps[end][1]):
            return self._advance(end, end + 1, X, y, params)
        last = self._chain(self.steps[end:])
        with self._logged(end, end):
            return getattr(last, method)(X, y, **_taken_by(last, params))

    def _advance(self, start: int, stop: int, X: Any, y: Any, params: Params) -> tuple[Any, Any]:
        """Fit a run of steps, and keep the weights and inputs in `params` in step with the rows."""
        for position, (name, step) in enumerate(self.steps[start:stop], start):
            with self._logged(position, position):
                if _resamples(step):
                    keys = [key for key in params if key.split("__")[-1] == "sample_weight"]
                    resample = check_memory(self.memory).cache(_resample)
                    step, X, y, weights = resample(
                        self._fresh(step), X, y, _one_set_of_weights(params, keys)
                    )
                    params.update(dict.fromkeys(keys, weights))
                elif not _is_skipped(step):
                    # scikit-learn caches every step but the last.
                    part = self._chain([(name, step), (f"{name}-end", "passthrough")])
                    own = _taken_by(part, params)
                    X, step = part.fit_transform(X, y, **own), part[0]
                    if not _routes():
                        for key in own:
                            del params[key]
                    for key in params.keys() & set(self.transform_input or ()):
                        value = params[key]
                        many = isinstance(value, tuple)
                        params[key] = (
                            tuple(map(step.transform, value)) if many else step.transform(value)
                        )
            self.steps[position] = name, step
        return X, y

    def _model_starts(self) -> list[int]:
        """Where the steps that inner folds refit may start, best first; empty for no folds."""
        first, last = self._samplers_at()[0], self.steps[-1][1]
        if _tunes(last):
            return [first]
        classifies = hasattr(last, "__sklearn_tags__") and is_classifier(last)
        if not (self.calibrate and classifies and hasattr(last, "predict_proba")):
            return []
        # A step that has seen the held-out labels would make the probabilities too sure.
        return [*(i for i in range(first) if _needs_labels(self.steps[i][1])), first]

    def _fit_model(self, start: int, X: Any, y: Any, groups: Any, params: Params) -> None:
        """Fit the steps from `start` on as one `ResampledClassifier`."""
        body = [pair for pair in self.steps[start:] if not _is_skipped(pair[1])]
        samplers = [pair for pair in body if _resamples(pair[1])]
        rest, (name, last) = body[len(samplers) :], body[-1]
        params = _taken_by(self._chain(_skipping(body)), params)
        sampler: Pipeline | None
        sampler, estimator = Pipeline(samplers, memory=self.memory), self._chain(rest)
        if any(_resamples(step) for _, step in rest):  # a transformer precedes a sampler
            if _tunes(last):
                raise ValueError(
                    f"{type(last).__name__} cannot tune on real rows with a transformer between "
                    "two samplers. Put the samplers next to each other."
                )
            sampler = None
            estimator = Pipeline(body, calibrate=False, **self._options())
        elif len(rest) == 1:
            estimator = last
            params = {key.removeprefix(f"{name}__"): value for key, value in params.items()}
        model = ResampledClassifier(sampler, estimator, calibrate=self.calibrate, cv=self.cv)
        if isinstance(last, Decider):
            model.threshold, model.calibrate = last.threshold, self.calibrate and last.calibrate
            model.cv = last.cv if self.cv is None else self.cv
        model.fit(X, y, groups=groups, **params)
        fitted = [*(model.sampler_ or ())]
        fitted += [model.estimator_] if estimator is last else [*model.estimator_]
        for (_, step), copy in zip(body, fitted, strict=True):
            _adopt(step, copy)
        if model._calibration is not None or isinstance(last, Decider):
            self._joined, self._modelled = model, tuple(step for _, step in self.steps[start:])

    def _options(self) -> Params:
        return {"transform_input": self.transform_input, "memory": self.memory}

    def _chain(self, steps: Steps) -> pipeline.Pipeline:
        return pipeline.Pipeline(steps, **self._options())

    def _fresh(self, step: Any) -> Any:
        """A cache must not see what an earlier fit left in a step."""
        return step if self.memory is None else clone(step, safe=False)

    def _check(self, params: Params) -> None:
        check_flag(self.calibrate, "calibrate")
        self.steps, self._joined = list(self.steps), None
        names = [name for name, _ in self.steps]
        if len(set(names)) < len(names) or any("__" in name for name in names):
            raise ValueError(f"The steps' names must be unique and free of '__': {names}.")
        for name, step in self.steps[:-1]:
            if isinstance(step, pipeline.Pipeline):
                if any(_resamples(inner) for _, inner in step.steps):
                    raise TypeError(
                        f"The step {name!r} is a Pipeline with samplers. List its steps instead."
                    )
            elif hasattr(step, "fit_resample") and hasattr(step, "transform"):
                raise TypeError(f"The step {name!r} must have fit_resample or transform, not both.")
        if _routes():
            process_routing(self, "fit", **params)
            return
        takers = [name for name, step in self.steps if not _resamples(step)]
        for key in params:
            if "__" not in key or key.split("__")[0] not in takers:
                raise ValueError(
                    f"Pipeline.fit does not accept {key!r}. Write step__parameter, where the step "
                    f"is one of {takers}.{did_you_mean(key.split('__')[0], takers)}"
                )

    @contextmanager
    def _logged(self, first: int, last: int) -> Iterator[None]:
        start = time.perf_counter()
        yield
        if self.verbose:
            span = f"step {first + 1}" if first == last else f"steps {first + 1} to {last + 1}"
            names = ", ".join(name for name, _ in self.steps[first : last + 1])
            seconds = time.perf_counter() - start
            print(f"[Pipeline] ({span} of {len(self)}) Processing {names}, total={seconds:6.1f}s")


def make_pipeline(
    *steps: Any,
    memory: Any = None,
    transform_input: list[str] | None = None,
    verbose: bool = False,
    calibrate: bool = True,
    cv: Any = None,
) -> Pipeline:
    """A `Pipeline` whose steps are named after their classes, in lower case.

    Parameters
    ----------
    *steps : transformer, sampler or estimator
        In order, without names.
    memory, transform_input, verbose, calibrate, cv
        As in `Pipeline`.
    """
    return Pipeline(
        pipeline.make_pipeline(*steps).steps,
        memory=memory,
        transform_input=transform_input,
        verbose=verbose,
        calibrate=calibrate,
        cv=cv,
    )


def _resamples(step: Any) -> bool:
    return hasattr(step, "fit_resample") and not hasattr(step, "transform")


def _tunes(step: Any) -> bool:
    """Whether it is one of our classifiers that must be told which rows are real."""
    return isinstance(step, Decider) and (
        step.threshold is not None or getattr(step, "_tunes_itself", False)
    )


def _needs_labels(step: Any) -> bool:
    parts = [step, *(step.get_params().values() if hasattr(step, "get_params") else ())]
    return any(
        isinstance(part, SelectorMixin)  # these use y without requiring it
        or (isinstance(part, BaseEstimator) and get_tags(part).target_tags.required)
        for part in parts
    )


def _is_table(X: Any) -> bool:
    return len(X.shape) == 2 if hasattr(X, "shape") else np.ndim(X[:1]) == 2


def _is_skipped(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _skipping(steps: Steps) -> Steps:
    return [(name, "passthrough" if _resamples(step) else step) for name, step in steps]


def _routes() -> bool:
    return get_config()["enable_metadata_routing"]


def _adopt(step: Any, fitted: Any) -> None:
    """Give a step what its copy learnt: callers hold on to their steps and expect them fitted."""
    settings = step.get_params(deep=False) if hasattr(step, "get_params") else {}
    # Composite estimators keep their fitted parts in a parameter that is a list.
    own = {k: v for k, v in vars(step).items() if k in settings and not isinstance(v, list)}
    step.__dict__ = vars(fitted) | own


def _taken_by(part: pipeline.Pipeline, params: Params) -> Params:
    if _routes():
        return {key: params[key] for key in get_routing_for_object(part).consumes("fit", params)}
    return {key: value for key, value in params.items() if key.split("__")[0] in part.named_steps}


def _one_set_of_weights(params: Params, keys: list[str]) -> Any:
    if any(not np.array_equal(params[key], params[keys[0]]) for key in keys[1:]):
        raise ValueError(f"{keys} differ, but only one set of weights can be resampled.")
    return params[keys[0]] if keys else None


def _resample(sampler: Any, X: Any, y: Any, weights: Any) -> tuple[Any, ...]:
    """The fitted sampler, and the rows, labels and weights that it returns."""
    return sampler, *resample_with_weights(sampler, X, y, weights)
