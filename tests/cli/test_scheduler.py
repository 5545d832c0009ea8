"""The commands on Parquet folders, mostly with Dask's in-process scheduler for a cluster."""

import json
import multiprocessing
import shlex
import socket
import sys
from pathlib import Path

import dask
import numpy as np
import polars as pl
import psutil
import pytest
from distributed import LocalCluster
from polars.testing import assert_frame_equal
from sklearn.metrics import average_precision_score, confusion_matrix
from typer.testing import CliRunner

from rareclass import load_model, read_table
from rareclass.cli import app, cluster, partitions
from rareclass.distributed import deciding
from rareclass.distributed.pieces import Piece
from rareclass.evaluation.cluster import methods
from rareclass.evaluation.cluster.comparison import make_recipes
from rareclass.evaluation.cluster.scoring import held_out
from rareclass.io.options import Reading

pytestmark = pytest.mark.filterwarnings("ignore:.*several ways")
ON = "--target class --drop id --drop when --drop unit"


def make_table(n=900):
    rng = np.random.default_rng(0)
    y = rng.choice(["ok", "leak", "crack"], n, p=[0.8, 0.12, 0.08])
    table = pl.DataFrame(
        {
            "id": range(n),
            "heat": rng.normal(size=n) + 2 * (y == "leak"),
            "load": (rng.normal(size=n) + 2 * (y == "crack")).astype("float32"),
            "class": ["Leak " if row % 9 == 0 and c == "leak" else c for row, c in enumerate(y)],
            "starts": pl.Series(
                [None if row == 5 else row % 7 for row in range(n)], dtype=pl.Int16
            ),
            "site": pl.Series(rng.choice(["x", "y"], n), dtype=pl.Categorical),
            "on": rng.random(n) < 0.3,
            "when": np.datetime64("2026-01-01") + np.arange(n),
            "unit": rng.integers(30, size=n),
        }
    )
    return table.with_columns(pl.col("heat").cast(pl.Decimal(9, 4)))


def write_folder(table, name):
    Path(name).mkdir()
    for number, part in enumerate(table.iter_slices(400)):
        part.write_parquet(f"{name}/part.{number}.parquet")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(make_table(), "in")

    def connected(scheduler, *rest):
        if scheduler == "here":
            return dask.config.set(scheduler="sync")
        return cluster.connected(scheduler, *rest)

    for name in ("resample", "train", "predict", "compare"):
        monkeypatch.setattr(sys.modules[f"rareclass.cli.{name}"], "connected", connected)

    def run(command, code=0):
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


@pytest.mark.parametrize("options", ["--method tomek", "--method enn --rare leak --missing 3"])
def test_cleaners_write_and_say_the_same_as_on_one_machine(run, options):
    alone = run(f"resample in --target class --mark {options} --output one.parquet")
    spread = run(f"resample in --target class --mark {options} --output out --scheduler here")
    assert_frame_equal(pl.read_parquet("out"), pl.read_parquet("one.parquet"))
    assert spread == alone.replace("one.parquet", "out")


def test_new_rows_are_marked_and_have_the_inputs_types(run, monkeypatch):
    monkeypatch.setattr(partitions, "PARTITION_CELLS", 2000)
    table = make_table()
    table.write_parquet("one.parquet")
    options = "--method smote --ratio 0.5 --mark --text unit --text on --scheduler here"
    run(f"resample one.parquet --target class --output out {options}")
    rows = pl.read_parquet("out")
    assert_frame_equal(rows.filter(~pl.col("synthetic")).drop("synthetic"), table)
    new = rows.filter("synthetic")["class"]
    assert (new == "crack").sum() + (table["class"] == "crack").sum() == (
        table["class"] == "ok"
    ).sum() // 2


@pytest.mark.parametrize(
    "options",
    [
        "--method rbnr+kelm --groups unit",
        "--method logistic --time when --rare leak --miss-cost id --false-alarm-cost 100",
    ],
)
def test_a_model_from_a_cluster_predicts_the_same_with_and_without_one(run, monkeypatch, options):
    monkeypatch.setattr(methods, "DRAWN_ROWS", 500)
    told = run(
        f"train in --target class --drop when --drop unit {options} --folds 2 --output m.skops "
        "--report page.html --scheduler here"
    )
    for view in (told, Path("page.html").read_text()):
        assert ("random draw of at most 500 rows" in view) == ("logistic" in options)
        assert ("each of the 30 is held out whole" in view) == ("groups" in options)
    assert "distributed" not in type(load_model("m.skops")).__module__

    table = make_table().with_columns(site=pl.when(pl.col("id") % 100 == 0).then(pl.lit("z")))
    write_folder(table[table.columns[::-1]], "new")
    alone = run("predict m.skops new --drop on --output one.parquet")
    spread = run("predict m.skops new --drop on --output out --scheduler here")
    assert "such as 'z', in 9 of 900 rows" in spread
    assert spread == alone.replace("one.parquet", "out")
    scored = pl.read_parquet("out")
    assert_frame_equal(scored, pl.read_parquet("one.parquet"))
    chances = scored["probability" if "--rare" in options else "probability_leak"]
    assert average_precision_score(scored["class"].is_in(["leak", "Leak "]), chances) > 0.5


def test_compare_scores_about_as_on_one_machine(run, monkeypatch):
    monkeypatch.setattr(methods, "TUNING_ROWS", 300)
    command = f"compare in {ON} --methods kelm,smote+kelm,rus+c45 --folds 2 --no-resume"
    run(f"{command} --json one.json")
    assert "2 random folds" in run(f"{command} --json many.json --report r.html --scheduler here")
    alone, spread = (json.loads(Path(f"{name}.json").read_text()) for name in ("one", "many"))
    assert spread["datasets"][0]["class_counts"] == alone["datasets"][0]["class_counts"]
    expected = {result["method"]: result for result in alone["results"]}
    for result in spread["results"]:
        other = expected[result["method"]]
        assert result.keys() == other.keys()
        assert np.sum(result["confusion"], 1).tolist() == np.sum(other["confusion"], 1).tolist()
        assert result["average_precision"] == pytest.approx(other["average_precision"], abs=0.1)


def test_folds_keep_copies_together_and_thinned_scores_keep_exact_counts(run, monkeypatch):
    monkeypatch.setattr(deciding, "HARDEST_ROWS", 100)
    table = make_table()
    write_folder(pl.concat([table, table]), "twice")  # only some files have a gap in `starts`
    problem = partitions.Partitions.open(Path("twice"), Reading(), "class", ()).problem((), "t")
    fold = problem.folds(2, 1, 0)[0]
    train, test = (Piece.join(side.pieces.compute()) for side in (fold.train, fold.test))
    assert not set(train.X["id"]) & set(test.X["id"])

    model = make_recipes("logistic", None)[0]["logistic"].fit(problem, fold.train, 0, 1)
    tested = held_out(model, problem, fold)
    assert len(tested.truth) < 0.7 * len(test.y)
    exact = confusion_matrix(test.y, model.predict(test.X), labels=problem.labels)
    assert tested.confusion.tolist() == exact.tolist()
    found = average_precision_score(
        tested.truth == 1, tested.chances[:, 1], sample_weight=tested.weights
    )
    chances = model.predict_proba(test.X)[:, problem.outputs[1]]
    assert found == pytest.approx(average_precision_score(test.y == "leak", chances), abs=0.02)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("resample in --output out --parents", "--parents does not go with --scheduler"),
        ("resample in --output out --method adasyn", "Choose one of smote, rus,"),
        ("resample in --output out.csv", "a folder of Parquet files"),
        ("resample in --output in/out", "inside the input folder"),
        ("resample in --output out --method smote --ratio 0.01", "--ratio asks for"),
        ("resample in --output out --drop nothing", "has no column 'nothing'"),
        ("resample in --output out --sheet a", "--sheet does not apply"),
        ("train in --output m --groups unit --time when", "not both"),
        ("train in --output m --groups class", "cannot also be"),
        ("train in --output m --method cost-sensitive", "does not run on a cluster"),
        ("train in --output m --method smote+penalty-svm", "synthetic rows"),
        ("train in --output m --rare ok", "largest class cannot be"),
        ("compare in --protocol rbnr", "--protocol does not go"),
        ("compare in --train-shares 0.5", "--train-shares does not go"),
        ("compare in --resume", "keeps no folds"),
        ("compare in --checkpoint kept", "keeps no folds"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing(run, command, message):
    assert message in run(f"{command} --target class --scheduler here", code=2)
    assert [entry.name for entry in Path().iterdir()] == ["in"]


def test_without_dask_a_folder_is_read_and_a_scheduler_is_refused(run, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("rareclass.distributed")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "900 rows" in run("profile in --target class")
    assert "pip install" in run(f"resample in {ON} --output out --scheduler local", code=2)


def test_a_local_cluster_listens_on_loopback_and_is_shut_down(run, monkeypatch):
    def look(path):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = (found for process in processes for found in process.net_connections())
        hosts.update(found.laddr.ip for found in sockets if found.status == "LISTEN")

    hosts, before = set(), set(multiprocessing.active_children())
    monkeypatch.setattr(cluster, "check_shared", look)
    run(f"resample in {ON} --method rus --output out --scheduler local --jobs 1")
    assert read_table("out", target="class")["class"].unique_counts().n_unique() == 1
    assert hosts == {"127.0.0.1"}
    assert set(multiprocessing.active_children()) <= before


def test_a_cluster_is_reached_by_its_address_and_left_running(run):
    settings = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **settings) as own:
        run(f"train in {ON} --method c45 --folds 2 --output m.skops")
        told = run(f"predict m.skops in --output out --scheduler {own.scheduler_address}")
        assert "Wrote 900 rows" in told
        assert len(own.scheduler.workers) == 1


def test_an_address_that_does_not_answer(run, monkeypatch):
    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        told = run(f"resample in {ON} --output out --scheduler {address}", code=2)
    assert f"No Dask scheduler answers at {address}" in told
