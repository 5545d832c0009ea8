import json
import shlex
import subprocess
import sys
import time

import numpy as np
import pytest
from typer.testing import CliRunner

from rareclass.cli import app
from rareclass.evaluation.catalogue import CLASSIFIERS, SAMPLERS
from rareclass.evaluation.protocols import DEFAULT

NOISE = np.random.default_rng(0).normal(size=48)
TABLE = "id,heat,class\n" + "".join(
    f"{n},{noise + 2 * (n < 12):.2f},{'007' if n < 12 else '100'}\n"
    for n, noise in enumerate(NOISE)
)
COMPARE = "compare pumps.csv --target class --methods logistic --folds 3"
KEYS = {"recall", "precision", "f1", "gmean", "average_precision", "roc_auc", "fit_seconds"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(command, table=TABLE):
        (tmp_path / "pumps.csv").write_text(table)
        return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)

    return run


def test_a_wide_libsvm_file_stays_sparse(run):
    table = "".join(f"{int(n < 12)} 1:{v:.2f} {10**9 + n}:1\n" for n, v in enumerate(NOISE))
    assert "48 rows, 49 columns" in run("profile pumps.csv --target class", table).stdout
    assert run(COMPARE, table).exit_code == 0


def test_compare(run, tmp_path):
    result = run(f"{COMPARE} --rare 007 --drop id --repeats 2 --seed 5 --jobs 1 --json r.json")
    assert result.exit_code == 0
    written = json.loads((tmp_path / "r.json").read_text())
    [record] = written["results"]
    assert (written["format"], written["datasets"][0]["columns"]) == (1, ["heat"])
    assert (record["dataset"], record["method"], record["failed_folds"]) == ("pumps", "logistic", 0)
    assert len(record["folds"]) == 6
    assert all(scores.keys() >= KEYS for scores in [record, *record["folds"]])
    assert "Rare class: 007 (12 rows, 25%)" in result.stdout
    assert f"{record['average_precision']:.3f}" in result.stdout
    assert "fits done" in result.stderr
    assert "fits done" not in result.stdout


@pytest.mark.parametrize(
    ("command", "table", "message"),
    [
        (COMPARE.replace("class", "clas"), TABLE, "Did you mean 'class'?"),
        (f"{COMPARE} --drop hat", TABLE, "Did you mean 'heat'?"),
        (f"{COMPARE} --drop class", TABLE, "cannot be dropped"),
        (f"{COMPARE} --drop id --drop heat", TABLE, "no column besides"),
        (f"{COMPARE} --methods klem", TABLE, "Did you mean 'kelm'?"),
        (f"{COMPARE} --folds 13", TABLE, "12 rows, fewer than the 13 folds"),
        (f"{COMPARE} --json pumps.csv", TABLE, "is an input file"),
        (f"{COMPARE} --json no/r.json", TABLE, "no folder"),
        (f"{COMPARE} --report pumps.csv", TABLE, "is an input file"),
        (f"{COMPARE} --report no/r.html", TABLE, "no folder"),
        (f"{COMPARE} --report r --json ./r", TABLE, "its own file"),
        (f"{COMPARE} ./pumps.csv", TABLE, "named twice"),
        (f"{COMPARE} --train-shares 20%", TABLE, "such as 0.2,0.4"),
        (f"{COMPARE} --protocol rbrn", TABLE, "Did you mean 'rbnr'?"),
        (f"{COMPARE} --checkpoint pumps.csv", TABLE, "pumps.csv: File exists"),
        (COMPARE.replace("pumps", "absent"), TABLE, "absent.csv: No such file"),
        (COMPARE, "", "is empty"),
        (COMPARE, TABLE.replace(",007", ",100"), "only one class"),
        (COMPARE, TABLE + "48,1.5,\n", "missing"),
        (COMPARE, TABLE + "48,inf,100\n", "Column 'heat' holds inf"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_input_ends_with_one_message(run, tmp_path, command, table, message):
    result = run(command, table)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert (tmp_path / "pumps.csv").read_text() == table


def test_exit_code_when_every_method_fails(run, monkeypatch):
    monkeypatch.setitem(CLASSIFIERS["logistic"].settings, "C", -1)
    result = run(COMPARE)
    assert result.exit_code == 1
    assert "logistic failed in 3 of 3 folds" in result.stdout


def test_many_files_with_a_report_and_the_command_that_repeats_them(run, tmp_path):
    def written(command):
        result = run(f"{command} --json r.json --report r.html")
        return json.loads((tmp_path / "r.json").read_text()), result.stdout

    (tmp_path / "my plant").mkdir()
    (tmp_path / "my plant/pumps.csv").write_text(TABLE.replace(".", ".1"))
    options = "--drop id --header --baseline c45 --scores f1,gmean --train-shares 0.5 --seed 3"
    first, screen = written(f"{COMPARE} 'my plant/pumps.csv' {options}")
    assert [data["name"] for data in first["datasets"]] == ["pumps.csv", "my plant/pumps.csv"]
    assert [ranking["score"] for ranking in first["rankings"]] == ["f1", "gmean"]
    assert "Mean rank over 2 data sets" in screen
    assert first["verdict"]["headline"] in screen
    assert first["verdict"]["headline"] in (tmp_path / "r.html").read_text(encoding="utf-8")
    second, _ = written(first["settings"]["rerun"].removeprefix("rareclass "))
    assert (second["settings"], second["tests"]) == (first["settings"], first["tests"])


def test_a_killed_run_resumes(run, tmp_path):
    command = f"{COMPARE} --repeats 30 --jobs 1"
    whole = run(f"{command} --json whole.json")
    kept = tmp_path / "cache/rareclass/unfinished"
    assert "Resuming" not in whole.stderr
    assert not list(kept.iterdir())
    with subprocess.Popen([sys.executable, "-m", "rareclass", *command.split()]) as process:
        while process.poll() is None and not any(f.stat().st_size for f in kept.iterdir()):
            time.sleep(0.005)
        process.kill()
    assert "Resuming" in run(f"{command} --json resumed.json").stderr
    scores = [
        [fold["roc_auc"] for fold in json.loads(file.read_text())["results"][0]["folds"]]
        for file in (tmp_path / "whole.json", tmp_path / "resumed.json")
    ]
    assert scores[0] == scores[1]


def test_demo(run, tmp_path):
    result = run("demo --json r.json --report r.html")
    assert result.exit_code == 0
    assert result.stderr.endswith("Saved the results as r.json.\nSaved the report as r.html.\n")
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert {result["method"] for result in results} == set(DEFAULT.methods)
    assert all(result["roc_auc"] > 0.75 for result in results)


def test_methods(run):
    assert set(CLASSIFIERS | SAMPLERS) <= set(run("methods").stdout.split())


@pytest.mark.parametrize("command", ["profile", "compare", "resample", "train", "predict"])
def test_help_shows_no_python_types(run, command):
    text = run(f"{command} --help").stdout
    assert "\n  FILE  " in text
    assert "<" not in text


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "rareclass", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "compare" in result.stdout
    assert not {"numpy", "polars", "sklearn", "numba", "duckdb"} & set(result.stderr.split())
