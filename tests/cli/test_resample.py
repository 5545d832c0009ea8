import csv
import shlex
from collections import Counter
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from rareclass import RBNR, read_table
from rareclass.cli import app

pytestmark = pytest.mark.filterwarnings("ignore:.*(holds codes|several ways)")

HEAT = np.random.default_rng(0).normal(60, 5, size=48)
LINES = ["code;heat;class;starts;seen;on;site"] + [
    f"{n % 9:03};{f'{heat:.2f}'.replace('.', ',') if n % 7 else 'n/a'};"
    f"{('leak', 'LEAK')[n == 3] if n < 12 else 'ok'};+{n * 3};"
    f"{n % 28 + 1:02}/03/2024 08:{n:02};{'TRUE' if n % 2 else 'false'}; {'ab'[n % 2]}"
    for n, heat in enumerate(HEAT)
]
TABLE = "\n".join(LINES) + "\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(options="", table=TABLE, file="in.csv", output="out.csv"):
        Path("in.csv").write_text(table)
        command = f"resample {file} --target class --output {output} {options}"
        return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)

    return run


def test_real_rows_stay_as_written_and_new_ones_name_their_parents(run):
    result = run("--method rbnr --mark --parents")
    assert result.exit_code == 0
    assert "leak: 12 -> 24 (12 real, 12 new)" in result.stdout
    header, *lines = Path("out.csv").read_text().splitlines()
    assert header == LINES[0] + ";synthetic;parent1;parent2"
    for line in lines[:36]:
        cells, synthetic, first, second = line.rsplit(";", 3)
        assert (cells, synthetic, second) == (LINES[int(first)], "false", "")

    before, after = (read_table(name, target="class") for name in ("in.csv", "out.csv"))
    assert after.drop("synthetic", "parent1", "parent2").schema == before.schema
    assert after["synthetic"].to_list() == [False] * 36 + [True] * 12
    for row in after[36:].to_dicts():
        parents = before[[row["parent1"] - 1, row["parent2"] - 1]]
        for name, value in row.items():
            if name in before.columns and value not in parents[name].to_list():
                assert name in ("heat", "starts", "seen")
                assert parents[name].min() < value < parents[name].max()


def test_the_rows_are_those_of_the_library(run):
    run("--seed 3", output="out.parquet")
    table = read_table("in.csv", target="class")
    X, y = RBNR(random_state=3).fit_resample(table.drop("class"), table["class"])
    assert_frame_equal(pl.read_parquet("out.parquet"), X.with_columns(y)[table.columns])
    assert X["code"].str.len_chars().min() == 3
    for output in ("out.tsv", "out.csv.gz"):
        run("--seed 3", output=output)
        assert_frame_equal(read_table(output)[X.columns].drop("seen"), X.drop("seen"))


@pytest.mark.parametrize(
    "method", ["SMOTE", "smoten", "polynom-fit", "rus", "cluster-centroids", "tomek", "smote-enn"]
)
def test_each_kind_of_sampler(run, method):
    result = run(f"--method {method} --jobs 1")
    assert result.exit_code == 0, result.stderr
    after = read_table("out.csv", target="class")
    assert after.schema == read_table("in.csv", target="class").schema
    assert after["class"].n_unique() == 2


def test_copies_are_exact(run):
    run("--method ros --ratio 0.5")
    lines = Path("out.csv").read_text().splitlines()
    assert (lines[:49], len(lines)) == (LINES, 55)
    assert set(lines[49:]) <= set(LINES[1:13])


@pytest.mark.parametrize(
    "form", ["%d.%m.%Y", "%m/%d/%y", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S+02:00"]
)
def test_new_dates_read_back_with_the_old(run, form):
    days = pl.datetime_range(pl.datetime(2024, 1, 1), pl.datetime(2024, 3, 1), "31h", eager=True)
    rows = [f"{day:{form}},{'ab'[n % 5 == 0]}\n" for n, day in enumerate(days)]
    run("--method smote", "day,class\n" + "".join(rows))
    before, after = read_table("in.csv")["day"], read_table("out.csv")["day"]
    assert after[: len(before)].equals(before)
    assert after.is_between(before.min(), before.max()).all()
    assert after.n_unique() > len(before) + 3


def test_parquet_keeps_its_types(run):
    table = pl.DataFrame(
        {
            "x": pl.Series(range(20), dtype=pl.Int16),
            "class": pl.Series(["a"] * 5 + ["b"] * 15, dtype=pl.Categorical),
            "price": [Decimal("1.10")] * 20,
            "tags": [["a"]] * 20,
        }
    )
    table.write_parquet("in.parquet")
    run("--method smote", file="in.parquet", output="out.parquet")
    assert_frame_equal(pl.read_parquet("out.parquet")[:20], table)
    assert "'tags' cannot be written as text" in run(file="in.parquet").stderr
    assert {path.name for path in Path().iterdir()} == {"in.csv", "in.parquet", "out.parquet"}


def test_real_rows_of_parquet_keep_their_marks_of_gaps(run):
    table = pl.DataFrame({"x": [-999.0, *range(19)], "class": ["a"] * 8 + ["b"] * 12})
    table.write_parquet("in.parquet")
    run("--method smote --missing -999", file="in.parquet", output="out.parquet")
    written = pl.read_parquet("out.parquet")
    assert_frame_equal(written[:20], table)
    assert written["x"][20:].min() >= 0


def test_pooled_classes_keep_their_labels(run):
    labels = "a" * 4 + "b" * 6 + "c" * 10
    table = "x,class\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels))
    run("--method smote --rare a", table)
    assert Counter(pl.read_csv("out.csv")["class"]) == {"a": 16, "b": 6, "c": 10}


NUMBERS = ["-5", "+1", "-1e+5", "-1,5", "-$5", "-5%", "-inf", "-", "=", "a=b"]
WORDS = ["+ve", "@home", "-A1"]
FORMULAS = ["=1+1", "=cmd|' /c x'!A0", " =A1", "-2+3", "@SUM(A1)", "+\nSUM(A1)"]


@pytest.mark.parametrize("file", ["in.tsv", "in.parquet", "in.xlsx"])
def test_text_stays_text_in_a_spreadsheet_and_reads_back_the_same(run, file):
    assert "formula" not in run().stderr
    cells = NUMBERS + WORDS + FORMULAS
    table = pl.DataFrame({"=note": cells, "class": ["=a"] * 4 + ["-1"] * 15})
    table.write_csv("in.tsv", separator="\t")
    table.write_parquet("in.parquet")
    table.write_excel("in.xlsx")
    assert "leading apostrophe" in run("--method ros --text =note", file=file).stderr
    with open("out.csv", newline="") as output:
        header, *rows = list(csv.reader(output))[:20]
    marked = FORMULAS if file == "in.tsv" else FORMULAS + WORDS
    assert header == ["'=note", "class"]
    assert [note for note, _ in rows] == [f"'{c}" if c in marked else c for c in cells]
    assert {label for _, label in rows} == {"'=a", "-1"}
    before, after = (read_table(name, target="class") for name in ("in.tsv", "out.csv"))
    assert_frame_equal(after[:19], before)


def test_text_columns_of_parquet_are_categories_and_keep_their_type(run):
    table = pl.DataFrame({"x": np.arange(20.0), "code": [1, 50] * 10, "class": [0] * 5 + [1] * 15})
    table.write_parquet("in.parquet")
    run("--method smote --text code", file="in.parquet", output="out.parquet")
    written = pl.read_parquet("out.parquet")
    assert (written.schema, set(written["code"])) == (table.schema, {1, 50})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"output": "./in.csv"}, "is an input file"),
        ({"output": "out.xlsx"}, "must end in"),
        ({"output": "nowhere/out.csv"}, "no folder"),
        ({"options": "--method smoot"}, "Did you mean 'smote'"),
        ({"options": "--ratio 0.1"}, "--ratio asks for a ratio"),
        ({"options": "--method tomek --ratio 1"}, "Leave out --ratio"),
        ({"options": "--drop class"}, "cannot be dropped"),
        ({"options": "--mark", "table": TABLE.replace("site", "synthetic")}, "already has"),
        ({"table": "x,class\n" + "".join(f"1,c{n}\n" for n in range(99))}, "right column"),
    ],
)
def test_refusals_leave_files_alone(run, arguments, message):
    Path("out.csv").write_text("earlier")
    result = run(**arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
    files = {path.name: path.read_text() for path in Path().iterdir()}
    assert files == {"in.csv": arguments.get("table", TABLE), "out.csv": "earlier"}
