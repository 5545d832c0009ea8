"""`rareclass compare`."""

from pathlib import Path
from typing import Annotated

import typer

from rareclass.cli import options
from rareclass.cli.running import deliver, plain_messages, progress_bar


def compare(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV or Parquet table.")],
    target: options.Target,
    methods: options.Methods = None,
    rare: options.Rare = None,
    drop: options.Drop = None,
    folds: options.Folds = 10,
    repeats: options.Repeats = 1,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = None,
    encoding: options.Encoding = "utf-8-sig",
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    header: options.Header = None,
    skip: options.Skip = None,
    date_format: options.DateFormat = None,
    missing: options.Missing = None,
    text: options.Text = None,
) -> None:
    """Compare methods on a table, with the same folds for each."""
    from rareclass import evaluation
    from rareclass.io import read_table
    from rareclass.io.writing import check_output

    with plain_messages():
        if json:
            check_output(json, inputs=[file])
        if target in (drop or ()):
            raise ValueError(f"The target {target!r} cannot be dropped.")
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
        )
        if table.width == 1:
            raise ValueError(f"There is no column besides {target!r} to learn from.")
        with progress_bar() as progress:
            comparison = evaluation.compare(
                table.drop(target),
                table[target],
                methods=methods,
                rare=rare,
                folds=folds,
                repeats=repeats,
                random_state=seed,
                n_jobs=jobs,
                name=Path(file.name.removesuffix(".gz")).stem,
                progress=progress,
            )
        deliver(comparison, json)
