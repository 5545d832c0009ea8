"""Rerun a paper's experiment and print its tables as Markdown. A stopped run resumes."""

import argparse
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.harness import Data
from rareclass import Comparison, compare
from rareclass.cli.running import progress_bar
from rareclass.evaluation.results import SCORE_NAMES, MethodResult
from rareclass.evaluation.verdict import p_text

DATASETS = {
    "rbnr": ["pima", "glass-headlamps", "ctg"],
    "cwbusc": [
        "letter-a",
        "pima",
        "german",
        "glass-headlamps",
        "satimage",
        "segment-brickface",
        "vehicle-van",
    ],
}
CURVE_DATASET, CURVE_SHARES = "letter-a", [0.2, 0.4, 0.6, 0.8, 1]
# Li et al. (2021), p. 867, as far as it could be recovered.
PUBLISHED = {
    ("pima", "smote+kelm"): {"recall": 0.697, "f1": 0.652, "gmean": 0.732},
    ("pima", "rusmote+kelm"): {"recall": 0.578, "f1": 0.633, "gmean": 0.708},
    ("pima", "bms+kelm"): {"recall": 0.666, "f1": 0.660, "gmean": 0.736},
    ("pima", "rbnr+kelm"): {"recall": 0.787, "f1": 0.683, "gmean": 0.755},
    ("glass-headlamps", "smote+kelm"): {"f1": 0.890, "gmean": 0.932},
    ("glass-headlamps", "rusmote+kelm"): {"f1": 0.861, "gmean": 0.892},
    ("glass-headlamps", "bms+kelm"): {"f1": 0.891, "gmean": 0.906},
    ("ctg", "rbnr+kelm"): {"f1": 0.987, "gmean": 0.999},
}


def rbnr_tables(comparison: Comparison) -> Iterator[str]:
    titles = [title for score in comparison.scores for title in (SCORE_NAMES[score], "published")]
    rows = []
    for dataset in comparison.datasets:
        for result in _in_order(comparison, dataset.name):
            rows.append([dataset.name, f"`{result.method}`"])
            published = PUBLISHED.get((dataset.name, result.method), {})
            for score in comparison.scores:
                rows[-1] += [_cell(comparison, result, score), _number(published.get(score))]
    yield _table(["Data set", "Method", *titles], rows)
    yield from _conclusion(comparison)


def cwbusc_tables(comparison: Comparison) -> Iterator[str]:
    for score in comparison.scores:
        by_set = {data.name: _in_order(comparison, data.name) for data in comparison.datasets}
        rows = [
            [name, *(_cell(comparison, result, score) for result in results)]
            for name, results in by_set.items()
        ]
        columns = zip(*by_set.values(), strict=True)
        rows.append(["Mean", *(_number(_mean(column, score)) for column in columns)])
        yield _table([SCORE_NAMES[score], *(f"`{m}`" for m in comparison.methods)], rows)
    yield from _conclusion(comparison)


def curve_tables(comparison: Comparison) -> Iterator[str]:
    [dataset] = comparison.datasets
    shares = [f"{share:.0%}" for share in comparison.train_shares]
    for score in comparison.scores:
        rows = [
            [f"`{r.method}`", *(_number(p.scores and p.scores[score]) for p in r.learning_curve)]
            for r in _in_order(comparison, dataset.name)
        ]
        yield _table([f"{SCORE_NAMES[score]} on {dataset.name}", *shares], rows)


def _conclusion(comparison: Comparison) -> Iterator[str]:
    yield (
        f"Mean ± standard deviation over {comparison.repeats} × {comparison.folds} folds, seed "
        f"{comparison.seed}. ▲ and ▼ mark scores above and below `{comparison.baseline}` by more "
        "than noise."
    )
    if rankings := comparison.rankings:
        rows = [
            [
                SCORE_NAMES[ranking.score],
                *(_number(ranking.mean_ranks.get(method), 2) for method in comparison.methods),
                p_text(ranking.p_value),
                _number(ranking.critical_difference, 2),
            ]
            for ranking in rankings
        ]
        methods = [f"`{method}`" for method in comparison.methods]
        yield _table(["Mean rank", *methods, "Friedman", "Critical difference"], rows)
    yield " ".join([comparison.verdict.headline, *comparison.verdict.details])


def _in_order(comparison: Comparison, dataset: str) -> list[MethodResult]:
    return sorted(comparison.results_on(dataset), key=lambda r: comparison.methods.index(r.method))


def _cell(comparison: Comparison, result: MethodResult, score: str) -> str:
    if not (result.scores and result.spread):
        return "failed"
    test = comparison.tests_on(result.dataset, score).get(result.method)
    mark = {"better": " ▲", "worse": " ▼", "unclear": ""}[test.outcome] if test else ""
    return f"{result.scores[score]:.3f} ± {result.spread[score]:.3f}{mark}"


def _mean(results: Iterable[MethodResult], score: str) -> float | None:
    scores = [result.scores for result in results]
    return fmean(row[score] for row in scores) if all(scores) else None


def _number(value: float | None, digits: int = 3) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


def _table(titles: list[str], rows: list[list[str]]) -> str:
    head, *body = [f"| {' | '.join(cells)} |" for cells in [titles, *rows]]
    return "\n".join([head, "|---" * len(titles) + "|", *body])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reproduce", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("paper", choices=DATASETS)
    parser.add_argument("--repeats", type=int, help="fewer than the paper's, for a shorter run")
    parser.add_argument("--curve-repeats", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these data sets instead")
    parser.add_argument("--jobs", type=int, help="cores to use; default: all")
    parser.add_argument(
        "--checkpoint",
        type=Path,
        default=Path("~/.cache/rareclass/reproductions"),
        help="where finished folds are kept; default: %(default)s",
    )
    arguments = parser.parse_args()
    data, paper = Data(arguments.data), arguments.paper
    datasets = {name: data.frame(name) for name in arguments.only or DATASETS[paper]}
    runs = [(rbnr_tables if paper == "rbnr" else cwbusc_tables, datasets, None)]
    if paper == "cwbusc" and CURVE_DATASET in datasets:
        runs.append((curve_tables, {CURVE_DATASET: datasets[CURVE_DATASET]}, CURVE_SHARES))
    run = partial(
        compare,
        protocol=paper,
        n_jobs=arguments.jobs,
        checkpoint=arguments.checkpoint,
    )
    for tables, chosen, shares in runs:
        with progress_bar() as progress:
            repeats = arguments.curve_repeats if shares else arguments.repeats
            comparison = run(chosen, repeats=repeats, train_shares=shares, progress=progress)
        print(*tables(comparison), sep="\n\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
