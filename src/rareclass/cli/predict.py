"""`rareclass predict`."""

import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rareclass.cli import options
from rareclass.cli.cluster import check_cluster, check_shared, connected
from rareclass.cli.running import count_labels, plain_messages

if TYPE_CHECKING:
    import polars as pl

    from rareclass.io.folders import Part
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
    scheduler: options.Scheduler = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", help="Workers of --scheduler local. By default, one a core."),
    ] = None,
    *,
    reading: "Reading",
) -> None:
    """Copy a table, and add a model's prediction and probability to each row."""
    from rich.console import Console

    from rareclass.io.batches import Batches, open_batches
    from rareclass.io.matching import Matcher
    from rareclass.io.models import read_model
    from rareclass.io.saving import output_format
    from rareclass.io.writing import check_output, check_output_folder
    from rareclass.report.text import plain
    from rareclass.runtime.checks import check_choice

    with plain_messages():
        if jobs is not None and scheduler != "local":
            raise ValueError("--jobs counts the workers of --scheduler local. Leave it out.")
        if scheduler is None:
            check_output(output, [model_file, file])
            output_format(output)
        else:
            check_output_folder(output, [model_file, file])
            check_cluster()
        model, origin = read_model(model_file)
        schema = getattr(model, "_schema", None)
        if schema is None or not hasattr(model, "feature_names_in_"):
            raise ValueError(
                f"{model_file} does not know its columns by name and kind. Fit one of rareclass's "
                "classifiers on a frame; ResampledClassifier(None, estimator) wraps any other."
            )
        # These two apply to any format, since Parquet's text is read as numbers and dates too.
        layout = replace(reading, decimal=None, date_format=None)
        opened: Any = open_batches(file, layout, known=schema.names)
        if scheduler is not None:
            from rareclass.cli.partitions import open_parts

            opened = nullcontext(Batches.of_parts(open_parts(file, layout)))
        with opened as batches:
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
            matcher = Matcher(str(file), batches, schema, origin)
            scorer = _Scorer.of(model, matcher, drop or [])
            if scheduler is None:
                counts = _write_file(scorer, matcher, output)
            else:
                detached = matcher.detached()
                with connected(scheduler, jobs, [file]):
                    counts = _write_folder(scorer, detached, batches.parts, output)
        listed = ", ".join(f"{label} ({count:,})" for label, count in counts.most_common())
        rows = "1 row" if counts.total() == 1 else f"{counts.total():,} rows"
        summary = f"Wrote {rows} to {output}. Predicted: {listed}."
        Console().print(plain(summary), soft_wrap=True)


@dataclass(frozen=True)
class _Scorer:
    """`kept` has the title of each column that is copied, and `chances` each new one's class."""

    model: Any
    kept: dict[str, str]
    chances: dict[str, int]

    @classmethod
    def of(cls, model: Any, matcher: "Matcher", drop: list[str]) -> "_Scorer":
        from rareclass.runtime.checks import check_choice

        batches, labels = matcher.batches, model.classes_.tolist()
        if not batches.height:
            raise ValueError(f"{matcher.file} has no rows.")
        chances = {f"probability_{label}": column for column, label in enumerate(labels)}
        if len(labels) == 2:
            chances = {"probability": 1 - model._common}
        for name in drop:
            check_choice(name, "--drop", batches.columns)
        written = zip(batches.columns, batches.header or batches.columns, strict=True)
        kept = {name: title for name, title in written if name not in drop}
        if taken := [name for name in ("prediction", *chances) if name in kept]:
            raise ValueError(
                f"{matcher.file} already has a column {taken[0]!r}. Rename it, or replace it with "
                f"--drop {taken[0]!r}."
            )
        return cls(model, kept, chances)

    def scored(
        self, batch: "pl.DataFrame", rows: "pl.DataFrame", counts: Counter[Any]
    ) -> "pl.DataFrame":
        """The batch with its predictions, which are added to `counts`."""
        import polars as pl

        decisions, probabilities = self.model._decide(rows)
        predictions = pl.Series("prediction", decisions.tolist())
        counts.update(count_labels(predictions))
        new = [pl.Series(name, probabilities[:, c], pl.Float64) for name, c in self.chances.items()]
        own = [batch[name] for name in self.kept]
        return pl.DataFrame([*own, predictions, *new])


def _write_file(scorer: _Scorer, matcher: "Matcher", output: Path) -> Counter[Any]:
    """Write the scored rows, and count the predictions."""
    from rareclass.io.saving import save_table

    counts: Counter[Any] = Counter()
    batches = (scorer.scored(batch, rows, counts) for batch, rows in matcher)
    header = [*scorer.kept.values(), "prediction", *scorer.chances]
    save_table(batches, output, header, matcher.batches.separator, matcher.decimal)
    return counts


def _write_folder(
    scorer: _Scorer, matcher: "Matcher", parts: "Sequence[Part]", output: Path
) -> Counter[Any]:
    from rareclass.distributed.spread import Spread
    from rareclass.io.writing import part_file, replacing_folder

    with replacing_folder(output) as folder:
        check_shared(folder)
        files = Spread.of(part_file(folder, number) for number in range(len(parts)))
        done = Spread.of(parts).map(_write_part, files, scorer=scorer, matcher=matcher).compute()
    counts, matchers, notes = zip(*done, strict=True)
    for note in sorted(set().union(*notes)):
        warnings.warn(note, stacklevel=1)
    matcher.tell_unseen(matchers)
    return sum(counts, Counter())


def _write_part(
    part: "Part", file: Path, scorer: _Scorer, matcher: "Matcher"
) -> tuple[Counter[Any], "Matcher", set[str]]:
    """On a worker: the counts, the matcher that saw these rows, and its warnings."""
    counts: Counter[Any] = Counter()
    batch, matcher = part.read(), matcher.detached()
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            rows = matcher.match(batch, part.start)
        scored = scorer.scored(batch, rows, counts)
    except ValueError as error:
        raise ValueError(f"{part.path}: {error}") from None
    scored.write_parquet(file)
    return counts, matcher, {str(warning.message) for warning in caught}
