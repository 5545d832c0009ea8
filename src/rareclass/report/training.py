"""A trained model's held-out scores, for the terminal and as a page."""

from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.text import Text

from rareclass.evaluation.results import RECALLS
from rareclass.evaluation.training_columns import MOST_COLUMNS
from rareclass.evaluation.training_scores import TITLES, Assessment, Estimate
from rareclass.report.rendering import render
from rareclass.report.text import new_table, plain, short_list

_BY_CLASS = ("recall", "precision", "average_precision")
_COLUMNS_SHOWN = 10


def as_html(assessment: Assessment) -> str:
    """The whole page, to be saved as UTF-8."""
    return render(
        "training.html",
        standalone=True,
        found=assessment,
        number=_number,
        interval=_interval,
        RECALLS=RECALLS,
        TITLES=TITLES,
        BY_CLASS=_BY_CLASS,
        MOST_COLUMNS=MOST_COLUMNS,
    )


def show(assessment: Assessment, console: Console) -> None:
    for part in _parts(assessment):
        console.print(part, soft_wrap=isinstance(part, Text))


def _parts(found: Assessment) -> Iterator[RenderableType]:
    data = found.data
    sized = [f"{label} ({count:,})" for label, count in data.class_counts.items()]
    yield plain(f"{data.name}: {data.rows:,} rows, {len(data.columns)} columns", "bold")
    if data.text_columns:
        yield plain(f"Read as categories: {short_list(data.text_columns)}")
    yield plain(f"Rare: {short_list(sized[1:])}. Not rare: {sized[0]}.")
    yield from map(plain, filter(None, [data.duplicates_note, data.split.note(found.folds)]))
    yield from map(plain, data.notes)
    yield plain(f"Method: {found.method}")
    yield from map(plain, found.explanation.splitlines())

    yield Text(f"\nHeld out in {found.folds_text}", style="bold")
    table = new_table(["Any rare class" if found.classes else ""], ["Score", "95% interval"])
    for name, score in found.alarm.items():
        table.add_row(TITLES[name], _number(score), _interval(score))
    yield table
    if found.classes:
        table = new_table(["Class"], [TITLES[name] for name in _BY_CLASS])
        table.columns[0].no_wrap, table.columns[0].overflow = False, "fold"
        for label, scores in found.classes.items():
            cells = (f"{_number(scores[name])} {_interval(scores[name])}" for name in _BY_CLASS)
            table.add_row(plain(label), *cells)
        yield Text()
        yield table
    yield Text(f"Guessing has an average precision of {found.rare_share:.3f}.", style="dim")
    if found.costs:
        listed = "; ".join(f"{cost:,.4g} {policy}" for policy, cost in found.costs.items())
        yield Text(f"Mean cost of errors for a row: {listed}.")

    if found.columns:
        yield Text("\nColumns that matter", style="bold")
        table = new_table(["Column"], ["Average precision lost when shuffled"])
        table.columns[0].no_wrap, table.columns[0].overflow = False, "fold"
        for column, loss, _ in found.columns[:_COLUMNS_SHOWN]:
            table.add_row(plain(column), f"{loss:z.3f}")
        yield table
    else:
        yield Text(f"\nWhich columns matter is measured for up to {MOST_COLUMNS} columns.")
    yield Text()
    yield plain(found.operating_point)
    yield from (plain(caution, "yellow") for caution in found.cautions)
    yield Text(found.headline, style="bold")


def _number(score: Estimate | None) -> str:
    return "-" if score is None else f"{score.value:.{_digits(score)}f}"


def _interval(score: Estimate | None) -> str:
    if score is None:
        return ""
    return f"({score.low:.{_digits(score)}f}-{score.high:.{_digits(score)}f})"


def _digits(score: Estimate) -> int:
    """A false alarm rate may well be one in ten thousand."""
    return 5 if score.high < 0.01 else 3
