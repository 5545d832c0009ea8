"""`rareclass compare`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rareclass.cli import options
from rareclass.cli.cluster import check_cluster, connected, refuse
from rareclass.cli.running import (
    Outputs,
    plain_messages,
    progress_bar,
    read_if_sparse,
    read_structured,
    split_target,
)
from rareclass.cli.stopping import resumable

if TYPE_CHECKING:
    from rareclass.io.options import Reading


@options.with_reading
def compare(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            help="One or more CSV, Parquet, xlsx, ARFF, KEEL or LIBSVM tables, or Parquet folders.",
        ),
    ],
    target: options.Target,
    methods: options.Methods = None,
    baseline: options.Baseline = None,
    protocol: options.Protocol = None,
    scores: options.Scores = None,
    rare: options.Rare = None,
    drop: options.Drop = None,
    groups: options.Groups = None,
    time: options.Time = None,
    folds: options.Folds = None,
    repeats: options.Repeats = None,
    train_shares: options.TrainShares = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    report: options.Report = None,
    json: options.Json = None,
    resume: options.Resume = True,
    checkpoint: options.Checkpoint = None,
    *,
    reading: "Reading",
) -> None:
    """Compare methods on one table or many, and say whether any beat the baseline."""
    from rareclass import evaluation

    def read(file: Path, _: str) -> tuple[Any, Any]:
        if found := read_if_sparse(file, reading, target, groups, time, drop):
            return found
        table = read_structured(file, reading, target, groups, time, drop or (), files)[1]
        return split_target(table, target)

    def read_parts(file: Path, name: str) -> Any:
        from rareclass.cli.partitions import Partitions

        table = Partitions.open(file, reading, target, drop or (), groups, time)
        return table.problem(rare or (), name)

    with plain_messages():
        outputs = Outputs(json, report)
        outputs.check(inputs=files)
        if checkpoint and not resume:
            raise ValueError("--checkpoint keeps folds, and --no-resume keeps none. Choose one.")
        settings: dict[str, Any] = {
            "methods": methods,
            "baseline": baseline,
            "scores": _parts(scores),
            "folds": folds,
            "repeats": repeats,
            "random_state": seed,
            "n_jobs": jobs,
        }
        if scheduler is None:
            shares = _shares(train_shares)
            datasets = _read_all(files, read)
            with resumable(resume), progress_bar() as progress:
                comparison = evaluation.compare(
                    datasets,
                    protocol=protocol,
                    rare=rare,
                    groups=groups,
                    time=time,
                    train_shares=shares,
                    checkpoint=checkpoint or resume,
                    progress=progress,
                    **settings,
                )
        else:
            source, unkept = context.get_parameter_source("resume"), "a cluster keeps no folds"
            refuse(
                protocol=protocol and "the papers' folds and methods need the table in memory",
                train_shares=train_shares and "learning curves need the table in memory",
                checkpoint=unkept if checkpoint else None,
                resume=unkept if resume and source and source.name == "COMMANDLINE" else None,
            )
            check_cluster(groups, time)
            from rareclass.evaluation.cluster import comparison as on_cluster

            on_cluster.make_recipes(methods, baseline)  # refused before any row is read
            with connected(scheduler, jobs, files), progress_bar() as progress:
                problems = _read_all(files, read_parts)
                comparison = on_cluster.compare(problems, progress=progress, **settings)
        outputs.deliver(comparison, context)


def _read_all(files: list[Path], read: Callable[[Path, str], Any]) -> dict[str, Any]:
    """Each file's rows and labels, under its stem, or its path where stems are alike."""
    stems = [Path(file.absolute().name.removesuffix(".gz")).stem for file in files]
    datasets = {}
    for position, (file, stem) in enumerate(zip(files, stems, strict=True)):
        if any(file.samefile(earlier) for earlier in files[:position]):
            raise ValueError(f"{file} is named twice, and would count as two data sets.")
        try:
            name = stem if stems.count(stem) == 1 else str(file)
            datasets[name] = read(file, name)
        except ValueError as error:
            if len(files) == 1 or file.name in str(error):
                raise
            raise ValueError(f"{file}: {error}") from error
    return datasets


def _parts(listed: str | None) -> list[str]:
    return [part.strip() for part in (listed or "").split(",") if part.strip()]


def _shares(listed: str | None) -> list[float]:
    try:
        return [float(part) for part in _parts(listed)]
    except ValueError:
        raise ValueError(
            f"--train-shares takes numbers such as 0.2,0.4,0.6,0.8,1, not {listed!r}."
        ) from None
