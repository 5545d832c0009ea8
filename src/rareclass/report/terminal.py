"""A comparison as tables for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from rareclass.evaluation.results import SCORE_NAMES, SCORES, Comparison, MethodResult, Scores
from rareclass.evaluation.summary import DataSummary
from rareclass.report.text import new_table, plain, short_list

_TITLES = dict(zip(SCORES, ["AP", "AUC", "F1", "G-mean", "Recall", "Prec."], strict=True))


def show(comparison: Comparison, console: Console) -> None:
    """Print with every number whole, also where the terminal is too narrow."""
    unbounded = console.options.update_width(999)
    for part in _parts(comparison):
        if isinstance(part, Table):
            if console.measure(part, options=unbounded).maximum > console.width:
                part.padding = (0, 0, 0, 0)
            part.width = console.measure(part, options=unbounded).maximum
        console.print(Group(part), crop=False, soft_wrap=isinstance(part, Text))


def as_text(comparison: Comparison) -> str:
    console = Console(width=100, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        show(comparison, console)
    return capture.get().rstrip()


def _parts(comparison: Comparison) -> Iterator[RenderableType]:
    """The verdict comes last, which in a terminal is where the eye is."""
    for dataset in comparison.datasets:
        yield from _one_dataset(comparison, dataset)
        yield Text()
    if comparison.rankings:
        yield from _mean_ranks(comparison)
        yield Text()
    yield from _legend(comparison)
    if comparison.verdict.headline:
        yield Text()
        yield plain(comparison.verdict.headline, "bold")
        yield from map(plain, comparison.verdict.details)
    yield Text()


def _one_dataset(comparison: Comparison, dataset: DataSummary) -> Iterator[RenderableType]:
    results = comparison.results_on(dataset.name)
    yield from _introduction(dataset)
    if dataset.split.by:
        yield plain(dataset.split.note(comparison.folds))
    yield from map(plain, dataset.notes)
    yield Text(f"Guessing has an average precision (AP) of {dataset.chance:.3f}.\n")
    yield _ranking(comparison, results)
    if len(dataset.class_counts) > 2 and any(result.scores for result in results):
        yield Text("\nEach class against the rest", style="bold")
        yield _by_class(dataset, results)
    for score in comparison.scores if comparison.train_shares else ():
        yield Text(f"\n{_TITLES[score]} by share of the training rows", style="bold")
        yield _learning_curves(comparison, results, score)
    for result in results:
        yield from _troubles(result)


def _legend(comparison: Comparison) -> Iterator[Text]:
    repeats = f"{comparison.repeats} x " if comparison.repeats > 1 else ""
    yield Text(
        f"Means over {repeats}{comparison.folds_text} (seed {comparison.seed}), ranked "
        f"by {SCORE_NAMES[comparison.score]}.\nSD is its standard deviation over the folds.",
        style="dim",
    )
    if comparison.tests:
        yield plain(f"p tests it against the baseline (base), {comparison.baseline}.", "dim")


def _mean_ranks(comparison: Comparison) -> Iterator[RenderableType]:
    rankings = comparison.rankings
    yield Text(f"Mean rank over {len(comparison.datasets)} data sets; 1 is best", style="bold")
    table = new_table(["Method"], [title for r in rankings for title in (_TITLES[r.score], "p")])
    for method in rankings[0].mean_ranks:
        cells = [
            cell
            for r in rankings
            for cell in (
                f"{r.mean_ranks[method]:.2f}",
                "base" if method == comparison.baseline else _p_cell(r.p_values.get(method)),
            )
        ]
        table.add_row(plain(method), *cells)
    table.add_section()
    table.add_row("Friedman's test", *[c for r in rankings for c in ("", _p_cell(r.p_value))])
    table.add_row("Critical difference", f"{rankings[0].critical_difference:.2f}")
    yield table


def _p_cell(p_value: float | None) -> str:
    if p_value is None:
        return "-"
    return "<.001" if p_value < 0.001 else f"{p_value:.3f}"


def _learning_curves(comparison: Comparison, results: list[MethodResult], score: str) -> Table:
    table = new_table(["Method"], [f"{100 * share:g}%" for share in comparison.train_shares])
    for result in results:
        cells = [f"{p.scores[score]:.3f}" if p.scores else "-" for p in result.learning_curve]
        table.add_row(plain(result.method), *cells)
    return table


def _introduction(dataset: DataSummary) -> Iterator[Text]:
    def sized(label: str) -> str:
        count = dataset.class_counts[label]
        return f"{label} ({count:,} rows, {100 * count / dataset.rows:.3g}%)"

    yield plain(f"{dataset.name}: {dataset.rows:,} rows, {len(dataset.columns)} columns", "bold")
    if dataset.text_columns:
        yield plain(f"Read as categories: {short_list(dataset.text_columns)}")
    if dataset.duplicates:
        yield Text(dataset.duplicates_note)
    if len(dataset.rare) == 1:
        yield plain(f"Rare class: {sized(dataset.rare[0])}")
    else:
        yield plain(f"Rare classes, whose scores are averaged: {short_list(dataset.rare)}")
    for label in dataset.class_counts:
        if label not in dataset.rare:
            pooled = f", made of {short_list(dataset.pooled)}" if dataset.pooled else ""
            yield plain(f"Not rare: {sized(label)}{pooled}")


def _cells(scores: Scores, rivals: list[Scores], order: Sequence[str] = SCORES) -> list[Text]:
    """Each score, in bold where no rival's is higher."""
    best = {name: max(rival[name] for rival in rivals) for name in SCORES}
    return [
        Text(f"{scores[name]:.3f}", style="bold" if scores[name] == best[name] else "")
        for name in order
    ]


def _ranking(comparison: Comparison, results: list[MethodResult]) -> Table:
    score, tests = comparison.score, comparison.tests_on(results[0].dataset)
    order = sorted(SCORES, key=lambda name: name != score)
    first, *others = [_TITLES[name] for name in order]
    numbers = [first, "SD", *(["p"] if tests else []), *others, "Fit, s"]
    failures = ["Failed"] if any(result.failed_folds for result in results) else []
    table = new_table(["Method"], numbers + failures)
    rivals = [result.scores for result in results if result.scores]
    for result in results:
        if result.scores and result.spread:
            cells = _cells(result.scores, rivals, order)
            cells.insert(1, Text(f"{result.spread[score]:.3f}", style="dim"))
            if tests:
                test = tests.get(result.method)
                cells.insert(2, Text(_p_cell(test.p_value) if test else "base", style="dim"))
            table.add_row(plain(result.method), *cells, f"{result.fit_seconds:.3f}")
        else:
            failed = Text(f"{result.failed_folds}/{len(result.folds)}", style="red")
            table.add_row(plain(result.method), *["-"] * len(numbers), failed)
    return table


def _by_class(dataset: DataSummary, results: list[MethodResult]) -> Table:
    table = new_table(["Class", "Method"], list(_TITLES.values()))
    complete = [result for result in results if result.scores]
    for label, count in dataset.class_counts.items():
        rivals = [result.classes[label] for result in complete]
        heading = plain(f"{label} ({count:,})")
        for result in complete:
            table.add_row(heading, plain(result.method), *_cells(result.classes[label], rivals))
            heading = Text()
        if len(complete) > 1:
            table.add_section()
    return table


def _troubles(result: MethodResult) -> Iterator[Text]:
    errors = Counter(fold.error for fold in result.folds if fold.error)
    warned = Counter(warning for fold in result.folds for warning in fold.warnings)
    for verb, style, messages in [("failed", "red", errors), ("warned", "yellow", warned)]:
        for message, count in messages.items():
            where = f"{result.method} {verb} in {count} of {len(result.folds)} folds"
            yield plain(f"{where}: {' '.join(message.split())}", style)
    for point in result.learning_curve[:-1]:
        for message in point.errors:
            where = f"{result.method} failed on {100 * point.share:g}% of the training rows"
            yield plain(f"{where}: {' '.join(message.split())}", "red")
