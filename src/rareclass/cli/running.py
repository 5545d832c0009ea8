"""What the commands share: messages, progress and the output of a comparison."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rareclass.evaluation import Comparison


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
        except ValueError as error:
            _tell(f"Error: {error}")
            raise typer.Exit(2) from None


def _tell(message: str) -> None:
    from rich.console import Console

    from rareclass.report.text import plain

    Console(stderr=True).print(plain(message), soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None]]:
    """On standard error: a bar in a terminal, and in a log a line for each tenth of the work."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_interactive:
        yield _log_progress
        return
    columns = [progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()]
    label = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(*columns, label, console=console, transient=True) as bar:
        task = bar.add_task("")
        yield lambda done, total, step: bar.update(
            task, completed=done, total=total, description=step
        )


def _log_progress(done: int, total: int, step: str) -> None:
    if 10 * done // total > 10 * (done - 1) // total:
        _tell(f"{done}/{total} fits done; now {step}")


def deliver(comparison: "Comparison", json_path: Path | None) -> None:
    """Write the file and show the table; the exit code is 1 if no method got through."""
    from rich.console import Console

    from rareclass.io.writing import write_whole
    from rareclass.report.terminal import show

    # The table is shown even if the disk is full, and the file written even if the pipe closes.
    try:
        if json_path:
            text = json.dumps(comparison.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
            write_whole(json_path, text + "\n")
    finally:
        show(comparison, Console())
    if all(result.failed_folds for result in comparison.results):
        raise typer.Exit(1)
