"""`rareclass profile`."""

import shlex
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from rareclass.cli import options
from rareclass.cli.running import Outputs, command_line, plain_messages, split_target

Json = Annotated[
    Path | None, typer.Option("--json", metavar="FILE", help="Write the figures here.")
]


def profile(
    context: typer.Context,
    file: options.File,
    target: options.Target,
    rare: options.Rare = None,
    drop: options.Drop = None,
    jobs: options.Jobs = None,
    report: options.Report = None,
    json: Json = None,
    encoding: options.Encoding = "utf-8-sig",
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    header: options.Header = None,
    skip: options.Skip = None,
    date_format: options.DateFormat = None,
    missing: options.Missing = None,
    text: options.Text = None,
    sheet: options.Sheet = None,
) -> None:
    """Say what makes the rare class hard to learn, and what to try."""
    from rich.console import Console

    from rareclass import evaluation
    from rareclass.evaluation.protocols import DEFAULT
    from rareclass.io import read_table
    from rareclass.io.writing import write_whole
    from rareclass.report.profile_terminal import show

    with plain_messages():
        Outputs(json, report).check(inputs=[file])
        table = read_table(
            file,
            target=target,
            drop=drop or (),
            text=text or (),
            missing=missing or (),
            encoding=encoding,
            separator=separator,
            decimal=decimal,
            header=header,
            skip=skip,
            date_format=date_format,
            sheet=sheet,
        )
        found = evaluation.profile(
            *split_target(table, target), rare=rare, name=file.name, n_jobs=jobs
        )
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
