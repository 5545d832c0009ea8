"""`rareclass predict`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rareclass.cli import options
from rareclass.cli.running import plain_messages

if TYPE_CHECKING:
    import polars as pl

    from rareclass.io.matching import Matcher
    from rareclass.io.options import Reading


@options.with_reading
def predict(
    model_file: Annotated[Path, typer.Argument(metavar="MODEL", help="From 'rareclass train'.")],
    file: options.File,
    output: options.TableOutput,
    drop: Annotated[
        list[str] | None,
        typer.Option("--drop", metavar="COL", help="A column not to copy over; may repeat."),
    ] = None,
    *,
    reading: "Reading",
) -> None:
    """Copy a table, and add a model's prediction and probability to each row."""
    from rich.console import Console

    from rareclass.io.batches import open_batches
    from rareclass.io.matching import Matcher
    from rareclass.io.models import read_model
    from rareclass.io.saving import output_format
    from rareclass.io.writing import check_output
    from rareclass.report.text import plain
    from rareclass.runtime.checks import check_choice

    with plain_messages():
        check_output(output, [model_file, file])
        output_format(output)
        model, origin = read_model(model_file)
        schema = getattr(model, "_schema", None)
        if schema is None or not hasattr(model, "feature_names_in_"):
            raise ValueError(
                f"{model_file} does not know its columns by name and kind. Fit one of rareclass's "
                "classifiers on a frame; ResampledClassifier(None, estimator) wraps any other."
            )
        # These two apply to any format, since Parquet's text is read as numbers and dates too.
        layout = replace(reading, decimal=None, date_format=None)
        with open_batches(file, layout, known=schema.names) as batches:
            text = reading.text_columns(batches.columns)
            for name in text:
                check_choice(name, "--text", batches.columns)
            origin = replace(
                origin,
                text=[*origin.text, *text],
                missing=[*origin.missing, *reading.missing],
                decimal=reading.decimal or origin.decimal,
                date_format=reading.date_format or origin.date_format,
            )
            counts = _score(model, Matcher(str(file), batches, schema, origin), drop or [], output)
        listed = ", ".join(f"{label} ({count:,})" for label, count in counts.most_common())
        rows = "1 row" if counts.total() == 1 else f"{counts.total():,} rows"
        summary = f"Wrote {rows} to {output}. Predicted: {listed}."
        Console().print(plain(summary), soft_wrap=True)


def _score(model: Any, matcher: "Matcher", drop: list[str], output: Path) -> Counter[Any]:
    """Write the scored rows, and count the predictions."""
    import polars as pl

    from rareclass.io.saving import save_table
    from rareclass.runtime.checks import check_choice

    batches, labels = matcher.batches, model.classes_.tolist()
    if not batches.height:
        raise ValueError(f"{matcher.file} has no rows.")
    chances = {f"probability_{label}": column for column, label in enumerate(labels)}
    if len(labels) == 2:
        chances = {"probability": 1 - model._common}
    added = ["prediction", *chances]
    for name in drop:
        check_choice(name, "--drop", batches.columns)
    written = zip(batches.columns, batches.header or batches.columns, strict=True)
    kept = {name: title for name, title in written if name not in drop}
    if taken := [name for name in added if name in kept]:
        raise ValueError(
            f"{matcher.file} already has a column {taken[0]!r}. Rename it, or replace it with "
            f"--drop {taken[0]!r}."
        )
    counts: Counter[Any] = Counter()

    def scored() -> Iterator["pl.DataFrame"]:
        for batch, rows in matcher:
            decisions, probabilities = model._decide(rows)
            predictions = decisions.tolist()
            counts.update(predictions)
            new = [pl.Series(name, probabilities[:, c], pl.Float64) for name, c in chances.items()]
            own = [batch[name] for name in kept]
            yield pl.DataFrame([*own, pl.Series("prediction", predictions), *new])

    save_table(scored(), output, [*kept.values(), *added], batches.separator, matcher.decimal)
    return counts
