"""Users' text on a terminal."""

from rich.text import Text


def plain(text: str, style: str = "") -> Text:
    """Text that acts neither as markup nor as terminal codes."""
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), style=style)
