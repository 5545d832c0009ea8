"""A comparison as tables for the terminal."""

from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from rareclass.evaluation.results import SCORES, Comparison, DataSummary, MethodResult, Scores
from rareclass.report.text import plain

_TITLES = ["AP", "AUC", "F1", "G-mean", "Recall", "Prec."]
_LONGEST_LIST = 12


def show(comparison: Comparison, console: Console) -> None:
    """Print with every number whole, also where the terminal is too narrow."""
    for dataset in comparison.datasets:
        results = [result for result in comparison.results if result.dataset == dataset.name]
        for part in _parts(comparison, dataset, results):
            if isinstance(part, Table):
                part.width = console.measure(part, options=console.options.update_width(999))[1]
            console.print(Group(part), crop=False, soft_wrap=isinstance(part, Text))


def as_text(comparison: Comparison) -> str:
    console = Console(width=100, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        show(comparison, console)
    return capture.get().rstrip()


def _parts(
    comparison: Comparison, dataset: DataSummary, results: list[MethodResult]
) -> Iterator[RenderableType]:
    yield from _introduction(dataset)
    yield Text()
    yield _ranking(results)
    repeats = f"{comparison.repeats} x " if comparison.repeats > 1 else ""
    yield Text(
        f"\nMeans over {repeats}{comparison.folds} stratified folds (seed {comparison.seed}), "
        "ranked by average precision (AP).\nSD is its standard deviation over the folds. "
        f"Guessing has an AP of {_chance(dataset):.3f}.",
        style="dim",
    )
    if len(dataset.class_counts) > 2 and any(result.scores for result in results):
        yield Text("\nEach class against the rest", style="bold")
        yield _by_class(dataset, results)
    for result in results:
        yield from _troubles(result)
    yield Text()


def _introduction(dataset: DataSummary) -> Iterator[Text]:
    def sized(label: str) -> str:
        count = dataset.class_counts[label]
        return f"{label} ({count:,} rows, {100 * count / dataset.rows:.3g}%)"

    yield plain(f"{dataset.name}: {dataset.rows:,} rows, {len(dataset.columns)} columns", "bold")
    if dataset.text_columns:
        yield plain(f"Read as categories: {_listed(dataset.text_columns)}")
    if len(dataset.rare) == 1:
        yield plain(f"Rare class: {sized(dataset.rare[0])}")
    else:
        yield plain(f"Rare classes, whose scores are averaged: {_listed(dataset.rare)}")
    for label in dataset.class_counts:
        if label not in dataset.rare:
            pooled = f", made of {_listed(dataset.pooled)}" if dataset.pooled else ""
            yield plain(f"Not rare: {sized(label)}{pooled}")


def _listed(names: list[str]) -> str:
    more = len(names) - _LONGEST_LIST
    return ", ".join(names[:_LONGEST_LIST]) + (f" and {more} more" if more > 0 else "")


def _chance(dataset: DataSummary) -> float:
    rare_rows = sum(dataset.class_counts[label] for label in dataset.rare)
    return rare_rows / len(dataset.rare) / dataset.rows


def _table(names: list[str], numbers: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for title in names + numbers:
        table.add_column(title, justify="left" if title in names else "right", no_wrap=True)
    return table


def _cells(scores: Scores, rivals: list[Scores]) -> list[Text]:
    """Each score, in bold where no rival's is higher."""
    best = {name: max(rival[name] for rival in rivals) for name in SCORES}
    return [
        Text(f"{scores[name]:.3f}", style="bold" if scores[name] == best[name] else "")
        for name in SCORES
    ]


def _ranking(results: list[MethodResult]) -> Table:
    failures = ["Failed"] if any(result.failed_folds for result in results) else []
    table = _table(["Method"], [_TITLES[0], "SD", *_TITLES[1:], "Fit, s", *failures])
    rivals = [result.scores for result in results if result.scores]
    for result in results:
        if result.scores and result.spread:
            first, *others = _cells(result.scores, rivals)
            spread = Text(f"{result.spread[SCORES[0]]:.3f}", style="dim")
            table.add_row(plain(result.method), first, spread, *others, f"{result.fit_seconds:.3f}")
        else:
            failed = Text(f"{result.failed_folds}/{len(result.folds)}", style="red")
            table.add_row(plain(result.method), *["-"] * (len(SCORES) + 2), failed)
    return table


def _by_class(dataset: DataSummary, results: list[MethodResult]) -> Table:
    table = _table(["Class", "Method"], _TITLES)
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
