"""`compare`, for partitioned tables."""

from functools import partial
from typing import Any

from rareclass.evaluation.cluster.methods import Recipe, method_notes
from rareclass.evaluation.cluster.problem import TallFold, TallProblem
from rareclass.evaluation.cluster.scoring import held_out, thinning_notes
from rareclass.evaluation.comparison import check_design, with_findings
from rareclass.evaluation.experiment import Progress, naming
from rareclass.evaluation.fingerprints import versions
from rareclass.evaluation.folds import recorded, stopwatch
from rareclass.evaluation.methods import make_methods, with_baseline
from rareclass.evaluation.protocols import DEFAULT
from rareclass.evaluation.results import Comparison, FoldResult, MethodResult, ranked
from rareclass.evaluation.scoring import fold_scores
from rareclass.runtime.checks import check_count
from rareclass.runtime.threads import thread_count


def make_recipes(methods: Any, baseline: str | None) -> tuple[dict[str, Recipe], str]:
    """The methods that are named, or the usual ones, and the name of the baseline."""
    chosen = make_methods(DEFAULT.methods if methods is None else methods)
    chosen, baseline = with_baseline(chosen, baseline, DEFAULT.baseline, None)
    return {name: Recipe.of(method) for name, method in chosen.items()}, baseline


def compare(
    problems: dict[str, TallProblem],
    methods: Any = None,
    *,
    baseline: str | None = None,
    scores: list[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: Progress = lambda *_: None,
) -> Comparison:
    """As `rareclass.compare`, one fit at a time, each with the whole cluster."""
    by_time = any(problem.by_time for problem in problems.values())
    folds, repeats, scores = check_design(DEFAULT, folds, repeats, scores, by_time)
    seed, threads = check_count(random_state, "The seed", least=0), thread_count(n_jobs)
    recipes, baseline = make_recipes(methods, baseline)
    splits = {}
    for dataset, problem in problems.items():
        with naming(dataset, len(problems)):
            splits[dataset] = problem.folds(folds, repeats, seed)

    summaries, results = [], []
    done, total = 0, len(recipes) * sum(map(len, splits.values()))
    progress(done, total, "")
    for dataset, problem in problems.items():
        own, where = splits[dataset], f" on {dataset}" if len(problems) > 1 else ""
        found: dict[str, list[FoldResult]] = {name: [] for name in recipes}
        for position, fold in enumerate(own, 1):
            for name, recipe in recipes.items():
                job = partial(_fit_and_score, recipe, problem, fold, threads)
                found[name].append(recorded(job, (fold.repeat, fold.number), fold.seed, threads))
                progress(done := done + 1, total, f"{name}{where}, fold {position} of {len(own)}")
        results += ranked([MethodResult.of_folds(dataset, *f) for f in found.items()], scores[0])
        largest = max((fold.train.table for fold in own), key=len)
        notes = method_notes(list(recipes.values()), largest) + thinning_notes(own)
        summaries.append(problem.described(own, notes))
    comparison = Comparison(
        datasets=summaries,
        results=results,
        folds=folds,
        repeats=repeats,
        seed=seed,
        methods=list(recipes),
        baseline=baseline,
        scores=scores,
        versions=dict(versions()),
    )
    return with_findings(comparison)


def _fit_and_score(
    recipe: Recipe, problem: TallProblem, fold: TallFold, threads: int
) -> FoldResult:
    with stopwatch() as laps:
        model = recipe.fit(problem, fold.train, fold.seed, threads)
    scores = fold_scores(held_out(model, problem, fold), problem.summary)
    return FoldResult(fold.repeat, fold.number, fit_seconds=sum(laps), **scores)
