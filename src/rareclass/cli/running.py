"""What the commands share: messages, progress, the table and the output of a comparison."""

import json
import re
import shlex
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    import polars as pl

    from rareclass.evaluation import Comparison
    from rareclass.io.options import Reading
    from rareclass.io.reading import Source

_NO_SAY_IN_SCORES = ("jobs", "json", "report", "resume", "checkpoint")


@contextmanager
def plain_messages() -> Iterator[None]:
    """Warnings become notes; bad input ends with one message and exit code 2."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _tell(f"Note: {message}")
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            _tell(
                f"Error: {error.filename}: {error.strerror}."
                if error.filename
                else f"Error: {error}"
            )
            raise typer.Exit(2) from None
        except MemoryError:
            _tell(
                "Error: there is not enough memory. Use fewer rows, columns or --jobs, or Parquet "
                "files with --scheduler."
            )
            raise typer.Exit(2) from None
        except ValueError as error:
            _tell(f"Error: {_counting_from_one(str(error))}")
            raise typer.Exit(2) from None


def _counting_from_one(message: str) -> str:
    """The estimators name a position in an array, but a file's first row is row 1."""
    return re.sub(r"row (\d+) counting from 0", lambda row: f"row {int(row[1]) + 1}", message)


def _tell(message: str) -> None:
    from rich.console import Console

    from rareclass.report.text import plain

    Console(stderr=True).print(plain(message), soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None]]:
    """On standard error: a bar in a terminal, and in a log a line for each tenth of the work."""
    from rich import progress
    from rich.console import Console

    from rareclass.report.text import plain

    console = Console(stderr=True)
    if not console.is_interactive:
        yield _log_progress
        return
    columns = [progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()]
    label = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(*columns, label, console=console, transient=True) as bar:
        task = bar.add_task("")

        def update(done: int, total: int, step: str) -> None:
            if not step:
                _announce(done, total)
            bar.update(task, completed=done, total=total, description=plain(step).plain)

        yield update


def _log_progress(done: int, total: int, step: str) -> None:
    if not step:
        _announce(done, total)
    elif 10 * done // total > 10 * (done - 1) // total:
        _tell(f"{done}/{total} fits done; the last was {step}")


def _announce(done: int, total: int) -> None:
    if done:
        _tell(f"Resuming: {done} of {total} fits were kept from an earlier run.")


def read_structured(
    file: Path,
    reading: "Reading",
    target: str,
    groups: str | None,
    time: str | None,
    drop: Sequence[str],
    others: Sequence[Path] = (),
) -> tuple["Source", "pl.DataFrame", str]:
    """A file's source, table and decimal mark. Groups and times are kept, even if also dropped."""
    from rareclass.io.columns import read_labels
    from rareclass.io.reading import read_source

    if target in (groups, time):
        raise ValueError(f"The target {target!r} cannot also be the groups or the time.")
    drop = [name for name in drop if name not in (groups, time)]
    source = read_source(file, reading, [target, *filter(None, [groups])], others)
    text = reading.text_columns(source.cells.columns)
    # Groups are names, read as labels are: 12 may stand beside 12b, and a space makes no new one.
    names = [groups] if groups is not None and groups not in (*text, time) else []
    table, decimal = source.typed(target, drop, replace(reading, text=[*text, *names]))
    table = table.with_columns(read_labels(table[name], reading.missing) for name in names)
    return source, table, decimal


def read_if_sparse(
    file: Path, reading: "Reading", target: str, *named: object
) -> tuple[Any, Any] | None:
    """The rows and labels of a LIBSVM file that is too large to fill in, if no option `named` a
    column of it.
    """
    from rareclass.io.reading import read_sparse

    return None if target != "class" or any(named) else read_sparse(file, reading)


def split_target(table: "pl.DataFrame", target: str) -> tuple["pl.DataFrame", "pl.Series"]:
    if target not in table.columns:
        raise ValueError(f"The target {target!r} cannot be dropped.")
    if table.width == 1:
        raise ValueError(f"There is no column besides {target!r} to learn from.")
    return table[[name for name in table.columns if name != target]], table[target]


def count_labels(labels: "pl.Series") -> Counter[Any]:
    return Counter(
        dict(zip(labels.unique(maintain_order=True), labels.unique_counts(), strict=True))
    )


def command_line(context: typer.Context) -> str:
    """The command as it was given, less the options that cannot change a score."""
    words = ["rareclass", str(context.command.name)]
    for parameter in context.command.params:
        value, flag = context.params.get(str(parameter.name)), parameter.opts[0]
        if value is None or parameter.name in _NO_SAY_IN_SCORES:
            continue
        if isinstance(value, bool):
            words.append(flag if value else parameter.secondary_opts[0])
        elif value != parameter.default or parameter.name == "seed":
            for item in value if isinstance(value, list | tuple) else [value]:
                words += [flag, str(item)] if flag.startswith("-") else [str(item)]
    return shlex.join(words)


@dataclass(frozen=True)
class Outputs:
    """The files that a result is written to, besides the screen."""

    json: Path | None
    report: Path | None

    def check(self, inputs: Sequence[Path] = ()) -> None:
        from rareclass.io.writing import check_output

        for path in filter(None, [self.json, self.report]):
            check_output(path, inputs)
        if self.json and self.report and self.json.resolve() == self.report.resolve():
            raise ValueError(f"--json and --report both name {self.json}. Give each its own file.")

    def announce(self) -> None:
        for what, path in (("results", self.json), ("report", self.report)):
            if path:
                _tell(f"Saved the {what} as {path}.")

    def deliver(self, comparison: "Comparison", context: typer.Context) -> None:
        """Write the files and show the tables; the exit code is 1 if no method got through."""
        from rich.console import Console

        from rareclass.io.writing import write_whole
        from rareclass.report.terminal import show

        comparison = replace(comparison, rerun=command_line(context))
        # The tables are shown even if the disk is full, and files written even if the pipe closes.
        try:
            if self.json:
                record = comparison.to_dict()
                text = json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False)
                write_whole(self.json, text + "\n")
            if self.report:
                write_whole(self.report, comparison.to_html())
        finally:
            show(comparison, Console())
        self.announce()
        if all(result.failed_folds for result in comparison.results):
            raise typer.Exit(1)
