"""Users' text, lists and tables on a terminal."""

from rich import box
from rich.table import Table
from rich.text import Text

_LONGEST_LIST = 12


def plain(text: str, style: str = "") -> Text:
    """Text that acts neither as markup nor as terminal codes."""
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), style=style)


def short_list(names: list[str]) -> str:
    more = len(names) - _LONGEST_LIST
    return ", ".join(names[:_LONGEST_LIST]) + (f" and {more} more" if more > 0 else "")


def new_table(names: list[str], numbers: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for title in names + numbers:
        table.add_column(title, justify="left" if title in names else "right", no_wrap=True)
    return table
