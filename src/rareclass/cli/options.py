"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A CSV, Parquet, xlsx, ARFF, KEEL or LIBSVM table.")
]
TableOutput = Annotated[
    Path, _option("--output", "FILE", "A .csv, .tsv or .parquet file to write.")
]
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
Groups = Annotated[
    str | None,
    _option(
        "--groups",
        "COL",
        "The column that names each row's machine, patient or the like. Whole groups are held "
        "out, and the column is not learnt from.",
    ),
]
Time = Annotated[
    str | None,
    _option(
        "--time",
        "COL",
        "The column of dates or numbers that orders the rows. Tests are on later rows than "
        "training, and the column is not learnt from.",
    ),
]
Methods = Annotated[
    list[str] | None,
    _option("--methods", "A,B", "The methods to compare; see 'rareclass methods'."),
]
Baseline = Annotated[
    str | None,
    _option(
        "--baseline",
        "METHOD",
        "The method to beat. By default gradient-boosting, or else the first plain classifier.",
    ),
]
Protocol = Annotated[
    str | None,
    _option(
        "--protocol",
        "rbnr|cwbusc",
        "Take that paper's methods, baseline, scores, folds and repeats where none are given.",
    ),
]
Scores = Annotated[
    str | None,
    _option(
        "--scores",
        "A,B",
        "The scores to test; the first decides the verdict. Of average_precision (the default), "
        "roc_auc, f1, gmean, recall and precision.",
    ),
]
Folds = Annotated[int | None, _option("--folds", "N", "The number of folds. By default, 10.")]
Repeats = Annotated[
    int | None, _option("--repeats", "N", "Times to draw the folds anew. By default, 1.")
]
TrainShares = Annotated[
    str | None,
    _option("--train-shares", "0.2,0.4", "Also train on these shares, for a learning curve."),
]
Seed = Annotated[int, _option("--seed", "N", "Fixes the folds and every random draw.")]
Jobs = Annotated[int | None, _option("--jobs", "N", "Cores to use. By default, all.")]
Json = Annotated[Path | None, _option("--json", "FILE", "Write every fold's scores here.")]
Report = Annotated[Path | None, _option("--report", "FILE", "Write an HTML page here.")]
Resume = Annotated[
    bool,
    _option(
        "--resume/--no-resume",
        None,
        "Keep finished folds, so that a run that was stopped goes on when you start it again.",
    ),
]
Checkpoint = Annotated[
    Path | None,
    _option("--checkpoint", "FOLDER", "Keep finished folds here, also after the run has ended."),
]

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
Sheet = Annotated[str | None, _option("--sheet", "NAME", "Of a workbook. By default, the first.")]
