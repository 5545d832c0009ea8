"""`rareclass profile`."""

import shlex
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rareclass.cli import options
from rareclass.cli.running import (
    Outputs,
    command_line,
    plain_messages,
    read_if_sparse,
    split_target,
)

if TYPE_CHECKING:
    from rareclass.io.options import Reading

Json = Annotated[
    Path | None, typer.Option("--json", metavar="FILE", help="Write the figures here.")
]


@options.with_reading
def profile(
    context: typer.Context,
    file: options.File,
    target: options.Target,
    rare: options.Rare = None,
    drop: options.Drop = None,
    jobs: options.Jobs = None,
    report: options.Report = None,
    json: Json = None,
    *,
    reading: "Reading",
) -> None:
    """Say what makes the rare class hard to learn, and what to try."""
    from rich.console import Console

    from rareclass import evaluation
    from rareclass.evaluation.protocols import DEFAULT
    from rareclass.io.reading import read_source
    from rareclass.io.writing import write_whole
    from rareclass.report.profile_terminal import show

    with plain_messages():
        outputs = Outputs(json, report)
        outputs.check(inputs=[file])
        if not (labelled := read_if_sparse(file, reading, target, drop)):
            table, _ = read_source(file, reading, [target]).typed(target, drop or (), reading)
            labelled = split_target(table, target)
        found = evaluation.profile(*labelled, rare=rare, name=file.name, n_jobs=jobs)
        further = [word for name in found.set_aside for word in ("--drop", name)]
        further += ["--methods", ",".join(found.methods)]
        if 2 <= (fewest := min(found.data.class_counts.values())) < DEFAULT.folds:
            further += ["--folds", str(fewest)]
        same_table = command_line(context).replace("profile", "compare", 1)
        found = replace(found, next_step=f"{same_table} {shlex.join(further)}")
        try:
            if json:
                record = dumps(found.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
                write_whole(json, record + "\n")
            if report:
                from rareclass.report.profile_page import as_html

                write_whole(report, as_html(found))
        finally:
            show(found, Console())
        outputs.announce()
