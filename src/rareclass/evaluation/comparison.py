"""`compare`: every method on the same folds."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from rareclass.evaluation.checkpoint import Checkpoint, Where
from rareclass.evaluation.experiment import Experiment, Progress, naming
from rareclass.evaluation.fingerprints import versions
from rareclass.evaluation.methods import Method, make_methods, with_baseline
from rareclass.evaluation.problem import Problem
from rareclass.evaluation.protocols import DEFAULT, PROTOCOLS, Protocol
from rareclass.evaluation.results import SCORES, Comparison, ranked
from rareclass.evaluation.statistics import paired_tests, rank_methods
from rareclass.evaluation.verdict import judge
from rareclass.runtime.checks import Seed, check_choice, check_count, check_number, make_rng
from rareclass.runtime.threads import thread_count


def compare(
    X: Any,
    y: Any = None,
    methods: Any = None,
    *,
    baseline: str | None = None,
    protocol: str | None = None,
    scores: str | Iterable[str] | None = None,
    rare: Any = None,
    groups: Any = None,
    time: Any = None,
    folds: int | None = None,
    repeats: int | None = None,
    train_shares: Iterable[float] | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    checkpoint: Where = True,
    name: str = "data",
    progress: Progress | None = None,
) -> Comparison:
    """Cross-validate methods on the same folds, and test them against a baseline.

    Scaling, resampling, tuning and thresholds are learnt from each fold's training rows alone.
    Without `groups` or `time`, folds are stratified, and all copies of a row share one, except
    under a `protocol`.

    Parameters
    ----------
    X : array, sparse matrix, pandas or polars frame, or dict
        The rows. Numbers, text, categories, dates and missing values are all accepted.
        For several data sets, a dict of `name: (X, y)`.
    y : array-like, optional
        Each row's label; left out with several data sets.
    methods : list or dict, optional
        Names such as "cwbusc" or "smote+forest", which `rareclass methods` lists, and your own
        classifiers. A dict gives them names. By default both papers' methods, their classifiers
        alone, and, unless X is sparse, gradient boosting.
    baseline : str, optional
        The method that the others must beat; it is added if it is not among them. By default
        "gradient-boosting" or the protocol's, and without that the first plain classifier.
    protocol : {"rbnr", "cwbusc"}, optional
        Take that paper's methods, baseline, scores, folds and repeats where none are given.
    scores : str or list of str, optional
        The scores to test, of "average_precision" (the default), "roc_auc", "f1", "gmean",
        "recall" and "precision". The first decides the order and the verdict.
    rare : label, list of labels, or dict of these by data set, optional
        The classes that matter; the others become one class. By default all but the largest.
    groups : column name, array-like, or dict of these by data set, optional
        Each row's machine, patient or the like. Outer and inner folds hold out whole groups.
        A column that is named is not learnt from.
    time : column name, array-like, or dict of these by data set, optional
        Each row's date or number, in any order. Outer and inner folds test on later rows than
        they train on, and with `groups`, on other groups too. A column that is named is not
        learnt from.
    folds : int, optional
        The number of folds; by default 10. With `groups` or `time`, fewer are made if some would
        lack a class.
    repeats : int, optional
        How often the folds are drawn; by default once. Folds by `time` cannot be drawn anew.
    train_shares : list of float, optional
        Also train on these shares of each fold's training rows, for a learning curve.
    random_state : int, Generator or None, default=0
        Fixes the folds and the methods' random draws.
    n_jobs : int, optional
        Cores to use; by default all.
    checkpoint : bool or path, default=True
        Keep finished folds, so that the same call resumes a run that was stopped. True keeps
        them in the user's cache folder until the run ends; a folder of your own keeps them on.
    name : str, default="data"
        What the result calls a single data set.
    progress : callable, optional
        Called at the start and after each fit with the number of fits done, their total, and
        a description of the last, which at the start is empty.

    Returns
    -------
    Comparison
    """
    usual = PROTOCOLS[check_choice(protocol, "protocol", PROTOCOLS)] if protocol else DEFAULT
    folds, repeats, tested = check_design(usual, folds, repeats, scores, time is not None)
    shares = {
        check_number(s, "A training share", high=1, above=True) for s in _as_list(train_shares)
    }
    seed, cores = _as_seed(random_state), thread_count(n_jobs)
    chosen = make_methods(usual.methods if methods is None else methods, usual.rounds)
    problems = _problems(X, y, name, folds, not protocol, rare=rare, groups=groups, time=time)
    any_sparse = any(problem.is_sparse for problem in problems.values())
    if any_sparse and methods is None:
        chosen = {key: method for key, method in chosen.items() if not method.dense_only}
    chosen, baseline = with_baseline(chosen, baseline, usual.baseline, usual.rounds)
    if any_sparse and (refusing := [key for key, method in chosen.items() if method.dense_only]):
        raise ValueError(
            f"{refusing[0]} takes no sparse X. Leave it out, or pass X.toarray() if that fits "
            "in memory."
        )

    experiment = Experiment(problems, chosen, folds, repeats, seed, sorted(shares | {1.0}))
    found = experiment.run(cores, Checkpoint(checkpoint), progress)
    comparison = Comparison(
        datasets=experiment.summaries,
        results=[result for results in found.values() for result in ranked(results, tested[0])],
        folds=folds,
        repeats=repeats,
        seed=seed,
        methods=list(chosen),
        baseline=baseline,
        scores=tested,
        protocol=protocol,
        train_shares=experiment.shares if len(experiment.shares) > 1 else [],
        versions=dict(versions()),
    )
    data = ["datasets" if y is None else "X, y", *_written(groups=groups, time=time)]
    call = _call(comparison, ", ".join(data), chosen, rare)
    return replace(with_findings(comparison), rerun=call)


def check_design(
    usual: Protocol, folds: int | None, repeats: int | None, scores: Any, by_time: bool
) -> tuple[int, int, list[str]]:
    """The folds, the repeats and the scores to test."""
    folds = check_count(usual.folds if folds is None else folds, "folds", least=2)
    if repeats is None:
        repeats = 1 if by_time else usual.repeats
    repeats = check_count(repeats, "repeats")
    if repeats > 1 and by_time:
        raise ValueError("Folds by time are the same in every repeat. Leave out --repeats.")
    tested = [check_choice(s, "A score", SCORES) for s in _as_list(scores) or usual.scores]
    return folds, repeats, list(dict.fromkeys(tested))


def _problems(
    X: Any, y: Any, name: str, folds: int, join_twins: bool, **settings: Any
) -> dict[str, Problem]:
    """Each of the `settings` is for all data sets, or a dict by data set."""
    if isinstance(X, Mapping) and y is None:
        datasets = {str(key): pair for key, pair in X.items()}
    else:
        datasets = {} if y is None or isinstance(X, Mapping) else {name: (X, y)}
    if not datasets or not all(
        isinstance(p, tuple | list) and len(p) == 2 for p in datasets.values()
    ):
        raise TypeError(
            "Write compare(X, y), or for several data sets "
            "compare({'first': (X1, y1), 'second': (X2, y2)}, methods=[...])."
        )
    own: dict[str, dict[str, Any]] = {key: {} for key in datasets}
    for setting, given in settings.items():
        by_dataset = given if isinstance(given, Mapping) else dict.fromkeys(datasets, given)
        for key, value in by_dataset.items():
            own[check_choice(str(key), f"A key of {setting}", datasets)][setting] = value
    problems = {}
    for key, (rows, labels) in datasets.items():
        with naming(key, len(datasets)):
            rare = _as_list(own[key].pop("rare", None))
            problems[key] = Problem.of(rows, labels, rare, key, join_twins, **own[key])
            problems[key].check_enough_rows(folds)
    return problems


def with_findings(comparison: Comparison) -> Comparison:
    baseline, scores = comparison.baseline, comparison.scores
    tests = []
    for dataset in comparison.datasets:
        results, split = comparison.results_on(dataset.name), dataset.split
        folds = split.folds or comparison.folds
        for score in scores:
            tests += paired_tests(results, baseline, score, folds, split.fewest_groups)
    rankings = [rank_methods(comparison.results, baseline, score) for score in scores]
    comparison = replace(comparison, tests=tests, rankings=[r for r in rankings if r])
    return replace(comparison, verdict=judge(comparison))


def _call(comparison: Comparison, data: str, methods: dict[str, Method], rare: Any) -> str:
    """The call with every default spelt out."""
    listed = {name: method.written or method.estimator for name, method in methods.items()}
    arguments = {
        "methods": list(listed) if list(listed) == list(listed.values()) else listed,
        "baseline": comparison.baseline,
        "protocol": comparison.protocol,
        "scores": comparison.scores,
        "rare": rare if isinstance(rare, Mapping) else _as_list(rare) or None,
        "folds": comparison.folds,
        "repeats": comparison.repeats,
        "train_shares": comparison.train_shares or None,
        "random_state": comparison.seed,
    }
    written = [f"{key}={value!r}" for key, value in arguments.items() if value is not None]
    return re.sub(r"\n\s*", " ", f"rareclass.compare({data}, {', '.join(written)})")


def _written(**settings: Any) -> list[str]:
    """Names of columns as they are, and other values as a variable, like X and y."""
    return [
        f"{key}={repr(value) if isinstance(value, str | int) else key}"
        for key, value in settings.items()
        if value is not None
    ]


def _as_seed(random_state: Seed) -> int:
    """A number that the result can state, so that any run can be repeated."""
    if isinstance(random_state, Integral):
        return check_count(random_state, "The seed", least=0)
    return int(make_rng(random_state).integers(2**31))


def _as_list(items: Any) -> list[Any]:
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
