"""Options that mean the same in every command."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from rareclass.cli.running import plain_messages


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="A CSV, Parquet, xlsx, ARFF, KEEL or LIBSVM table, or a Parquet folder.",
    ),
]
TableOutput = Annotated[
    Path,
    _option(
        "--output", "FILE", "A .csv, .tsv or .parquet file to write; with --scheduler, a folder."
    ),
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
Scheduler = Annotated[
    str | None,
    _option(
        "--scheduler",
        "ADDRESS",
        "Work on Parquet in parts, on the Dask cluster at this address. 'local' starts one on "
        "this machine.",
    ),
]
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

_DETECTED = "By default, detected."
_READING = {
    "encoding": (str, "NAME", "Such as cp1252, gbk or utf-16. By default, UTF-8."),
    "separator": (str, "CHAR", f"Between cells. {_DETECTED}"),
    "decimal": (str, "CHAR", f"'.' or ','. {_DETECTED}"),
    "header": (bool, None, f"Whether a row names the columns. {_DETECTED}"),
    "skip": (int, "N", f"Lines above the table. {_DETECTED}"),
    "date_format": (str, "FORMAT", f"Such as %d/%m/%Y. {_DETECTED}"),
    "missing": (list[str], "CELL", "A further mark of a gap; may repeat."),
    "text": (list[str], "COL", "A column to keep as written; may repeat."),
    "sheet": (str, "NAME", "Of a workbook. By default, the first."),
}


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading a file, which it gets as one `reading`."""

    @wraps(command)
    def run(**values: Any) -> None:
        from rareclass.io.options import Reading

        given = {name: value for name in _READING if (value := values.pop(name)) is not None}
        with plain_messages():
            reading = Reading(**given)
        command(**values, reading=reading)

    *parameters, last = inspect.signature(command).parameters.values()
    for name, (kind, metavar, text) in _READING.items():
        flag = f"--{name}/--no-{name}" if kind is bool else f"--{name.replace('_', '-')}"
        annotation = Annotated[kind | None, _option(flag, metavar, text)]  # type: ignore[valid-type]
        parameters.append(last.replace(name=name, annotation=annotation, default=None))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
