"""A profile as text for the terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rareclass.evaluation.profile_results import KINDS, Profile
from rareclass.report.text import plain

_MOST_SUSPECTS = 12


def show(profile: Profile, console: Console) -> None:
    for part in _parts(profile):
        console.print(part, soft_wrap=isinstance(part, Text))


def as_text(profile: Profile) -> str:
    console = Console(width=100, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        show(profile, console)
    return capture.get().rstrip()


def _parts(profile: Profile) -> Iterator[Text | Table]:
    data = profile.data
    yield plain(f"{data.name}: {data.rows:,} rows, {len(data.columns):,} columns", "bold")
    yield _classes(profile)
    yield Text(
        "Of a row's 5 nearest rows, 4 or 5 share its class if it is safe, 2 or 3 if\n"
        "borderline, 1 if rare and none if an outlier. Overlap is the share that do not.",
        style="dim",
    )
    if any(c.rules for c in profile.classes):
        yield Text("\nThe most telling columns, each alone and on these same rows", style="bold")
        yield _rules(profile)
    yield Text("\nDuplicates", style="bold")
    yield Text(profile.duplicates_note)
    if profile.suspects:
        yield Text("\nColumns to check", style="bold")
        yield from (plain(f"{s.column} {s.reason}.") for s in profile.suspects[:_MOST_SUSPECTS])
        if (more := len(profile.suspects) - _MOST_SUSPECTS) > 0:
            yield Text(f"The page and the JSON list {more:,} more.")
    yield Text()
    yield plain(profile.headline, "bold")
    yield from (plain(f"- {sentence}") for sentence in profile.advice)
    yield Text("\nNext:")
    yield plain(f"  {profile.next_step}")


def _classes(profile: Profile) -> Table:
    table = _table(["Class"], ["Rows", "Share", *map(str.title, KINDS), "Overlap"])
    rare = {c.label: [*c.kinds.values(), c.overlap] for c in profile.classes}
    for label, count in profile.data.class_counts.items():
        shares = [f"{share:.0%}" for share in rare.get(label, ())]
        table.add_row(
            plain(label), f"{count:,}", f"{100 * count / profile.data.rows:.3g}%", *shares
        )
    return table


def _rules(profile: Profile) -> Table:
    table = _table(["Class", "Test"], ["Recall", "Prec.", "F1"])
    for described in profile.classes:
        for rule in described.rules[: None if len(profile.classes) == 1 else 1]:
            scores = [f"{score:.3f}" for score in (rule.recall, rule.precision, rule.f1)]
            table.add_row(plain(rule.label), plain(f"{rule.column} {rule.test}"), *scores)
    return table


def _table(words: list[str], numbers: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for title in words:
        table.add_column(title, overflow="fold")
    for title in numbers:
        table.add_column(title, justify="right", no_wrap=True)
    return table
