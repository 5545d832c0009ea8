"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


Target = Annotated[str, _option("--target", "COL", "The column of class labels.")]
Rare = Annotated[
    list[str] | None,
    _option(
        "--rare",
        "LABEL",
        "A class that matters; may repeat. The others become one class. "
        "By default, all but the largest are rare.",
    ),
]
Drop = Annotated[list[str] | None, _option("--drop", "COL", "A column to leave out; may repeat.")]
Methods = Annotated[
    list[str] | None,
    _option("--methods", "A,B", "The methods to compare; see 'rareclass methods'."),
]
Folds = Annotated[int, _option("--folds", "N", "Stratified folds.")]
Repeats = Annotated[int, _option("--repeats", "N", "Times to draw the folds anew.")]
Seed = Annotated[int, _option("--seed", "N", "Fixes the folds and every random draw.")]
Jobs = Annotated[int | None, _option("--jobs", "N", "Threads to use. By default, all cores.")]
Json = Annotated[Path | None, _option("--json", "FILE", "Write every fold's scores here.")]

Encoding = Annotated[str, _option("--encoding", "NAME", "Such as cp1252, gbk or utf-16.")]
Separator = Annotated[
    str | None, _option("--separator", "CHAR", "Between cells. By default, detected.")
]
Decimal = Annotated[str | None, _option("--decimal", "CHAR", "'.' or ','. By default, detected.")]
Header = Annotated[
    bool | None,
    _option("--header/--no-header", None, "Whether a row names the columns. By default, detected."),
]
Skip = Annotated[int | None, _option("--skip", "N", "Lines above the table. By default, detected.")]
DateFormat = Annotated[
    str | None, _option("--date-format", "FORMAT", "Such as %d/%m/%Y. By default, detected.")
]
Missing = Annotated[
    list[str] | None, _option("--missing", "CELL", "A further mark of a gap; may repeat.")
]
Text = Annotated[
    list[str] | None, _option("--text", "COL", "A column to keep as written; may repeat.")
]
