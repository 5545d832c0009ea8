import gzip
import os
import shlex
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from rareclass import KELMClassifier, load_model, read_table, save_model
from rareclass.cli import app
from rareclass.io import batches

pytestmark = pytest.mark.filterwarnings("ignore:.*(holds codes|row names)")

RNG = np.random.default_rng(0)
RARE = np.arange(160) % 5 == 0
TABLE = pl.DataFrame(
    {
        "id": [f"r{n}" for n in range(160)],
        "heat": (RNG.normal(size=160) + 2 * RARE).round(3),
        "state": np.where(RARE, "fault", "ok"),
        "code": np.where(RNG.random(160) < 0.2 + 0.5 * RARE, "007", "120"),
        "kind": RNG.choice(["pump", "fan"], 160),
        "open": RNG.random(160) < 0.5,
        "day": [date(2024, 1, 1) + timedelta(n) for n in range(160)],
        "amount": RNG.integers(1, 99, 160),
    }
)
NEW = TABLE.drop("state")
TRAIN = "train train.csv --target state --drop id --method logistic --folds 2 --output m.skops"
PREDICT = "predict m.skops new.csv --output out.csv"


def run(command, code=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batches, "BATCH_CELLS", 7 * 60)  # sixty rows
    TABLE.write_csv("train.csv")
    NEW.write_csv("new.csv")


@pytest.fixture
def expected():
    run(TRAIN)
    return load_model("m.skops").predict_proba(NEW.drop("id"))[:, 0]


def probabilities(path="out.csv"):
    days = None if path.endswith(".parquet") else "%d/%m/%Y"
    return read_table(path, date_format=days)["probability"].to_numpy()


def test_train_tells_scores_and_writes_a_page():
    TABLE.rename({"heat": "<b>[red]heat"}).write_csv("train.csv")
    result = run(f"{TRAIN} --report r.html")
    assert "of 32 rare rows" in result.stdout
    assert "set for the best F1" in result.stdout
    assert result.stdout.split("when shuffled")[1].split()[1] == "<b>[red]heat"
    page = Path("r.html").read_text()
    assert "Calibration" in page
    assert "&lt;b&gt;[red]heat" in page
    assert "<b>[red]" not in page


@pytest.mark.parametrize(
    ("option", "threshold"),
    [
        ("", "f1"),
        ("--threshold gmean", "gmean"),
        ("--threshold 0.2", 0.2),
        ("--recall 0.9", {"recall": 0.9}),
        ("--precision 0.6", {"precision": 0.6}),
        ("--false-alarm-rate 0.1", {"false_alarm_rate": 0.1}),
        ("--flagged-share 0.1", {"flagged_share": 0.1}),
        ("--miss-cost 9 --false-alarm-cost 1", {"miss_cost": 9, "false_alarm_cost": 1}),
        ("--miss-cost amount --false-alarm-cost 5", {"miss_cost": "amount", "false_alarm_cost": 5}),
    ],
)
def test_operating_points_reach_the_scored_rows(option, threshold):
    run(f"{TRAIN} {option}")
    run(PREDICT)
    model = load_model("m.skops")
    assert model.threshold == threshold
    assert pl.read_csv("out.csv")["prediction"].to_list() == list(model.predict(NEW.drop("id")))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--recall 0.9 --precision 0.5", "Choose one"),
        ("--recall 90", "--recall must be a number"),
        ("--miss-cost -1 --false-alarm-cost 1", "--miss-cost, if not a column"),
        ("--miss-cost 5", "--false-alarm-cost"),
        ("--miss-cost amont --false-alarm-cost 1", "Did you mean 'amount'"),
        ("--miss-cost kind --false-alarm-cost 1", "'kind'"),
        ("--miss-cost state --false-alarm-cost 1", "cannot be the target"),
        ("--miss-cost amount --false-alarm-cost 1 --drop amount", "a dropped column"),
        ("--jobs 0", "non-zero"),
        ("--threshold best", "--threshold"),
        ("--output train.csv", "is an input file"),
        ("--report m.skops", "its own file"),
        ("--method kelm,svm", "one method"),
        ("--time-budget 5", "--method auto"),
        ("--rare ok", "largest class"),
        ("--drop state", "cannot be dropped"),
    ],
)
def test_train_refuses(option, message):
    assert message in run(f"{TRAIN} {option}", code=2).stderr
    assert sorted(os.listdir()) == ["new.csv", "train.csv"]


@pytest.mark.parametrize("option", ["--groups unit", "--time unit"])
def test_the_column_that_splits_is_not_needed_later(option):
    TABLE.with_columns(unit=np.arange(160) // 10).write_csv("train.csv")
    run(f"{TRAIN} {option}")
    run(PREDICT)
    assert len(probabilities()) == 160


def test_several_classes_get_a_probability_each_unless_pooled():
    states = np.where(np.arange(160) % 10 == 0, "leak", TABLE["state"])
    TABLE.with_columns(state=states).write_csv("train.csv")
    run(TRAIN)
    run(PREDICT)
    added = ["prediction", "probability_fault", "probability_leak", "probability_ok"]
    assert pl.read_csv("out.csv").columns == NEW.columns + added
    run(f"{TRAIN} --rare leak")
    run(PREDICT)
    assert set(pl.read_csv("out.csv")["prediction"]) == {"leak", "rest"}


def test_the_usual_folds_shrink_to_fit_a_small_class():
    TABLE.with_columns(state=np.where(np.arange(160) < 3, "leak", "ok")).write_csv("train.csv")
    assert "3 stratified folds" in run(TRAIN.replace("--folds 2", "")).stdout


def test_a_workbook(expected):
    pytest.importorskip("xlsxwriter")
    NEW.write_excel("new.xlsx")
    run("predict m.skops new.xlsx --output out.tsv.gz")
    assert probabilities("out.tsv.gz") == pytest.approx(expected)
    assert read_table("out.tsv.gz", text=True)["day"][0] == "2024-01-01"


def test_a_cell_that_a_spreadsheet_would_run_stays_text(expected):
    NEW.with_columns(id=pl.lit("=SUM(A1)")).write_csv("new.csv")
    assert "leading apostrophe" in run(PREDICT).stderr
    assert set(pl.read_csv("out.csv")["id"]) == {"'=SUM(A1)"}


@pytest.mark.parametrize("file", ["new.csv", "new.parquet"])
def test_truth_values_and_numbers_do_not_pass_for_each_other(file, expected):
    def predict(code, **columns):
        table = NEW.with_columns(**columns)
        (table.write_csv if file == "new.csv" else table.write_parquet)(file)
        return run(PREDICT.replace("new.csv", file), code).stderr

    assert "held numbers in training, but its row 1 has 'true'" in predict(2, heat=True)
    assert "held true and false in training, but its row 1 has '7'" in predict(2, open=7)
    predict(0, open=pl.col("open").cast(pl.Float64))
    assert probabilities() == pytest.approx(expected)


def test_a_model_from_python_tells_when_it_takes_truth_values_for_numbers():
    save_model(KELMClassifier().fit(NEW.select("heat", "open"), RARE), "m.skops")
    assert "'open': true is read as 1" in run(PREDICT).stderr


def test_each_row_is_scored_once(expected, monkeypatch):
    kind, scored = type(load_model("m.skops")), []
    score = kind._table_scores
    monkeypatch.setattr(kind, "_table_scores", lambda m, t: scored.append(len(t)) or score(m, t))
    run(PREDICT)
    assert sum(scored) == len(NEW)


@pytest.mark.parametrize("command", ["profile", "compare", "resample", "train"])
@pytest.mark.parametrize(("column", "cell"), [("state", None), ("heat", np.inf)])
def test_rows_count_from_one(command, column, cell):
    TABLE.with_columns(TABLE[column].clone().scatter(99, cell)).write_csv("train.csv")
    further = {"train": "--method logistic --output m.skops", "resample": "--output out.csv"}
    line = f"{command} train.csv --target state --drop id {further.get(command, '')}"
    message = run(line, code=2).stderr
    assert "row 100" in message
    assert "from 0" not in message


def test_an_option_must_apply_to_a_file(expected):
    assert "--sheet does not apply" in run(f"{PREDICT} --sheet May", code=2).stderr
    TABLE.write_parquet("a.parquet")
    command = "compare a.parquet --target state --drop id --methods logistic --folds 2 --jobs 1"
    assert "--encoding does not apply" in run(f"{command} --encoding gbk", code=2).stderr
    run(f"{command} --encoding gbk --no-resume train.csv")


def test_columns_are_matched_by_name(expected):
    TABLE.select(TABLE.columns[::-1]).write_csv("new.csv")
    assert "Wrote 160 rows" in run(PREDICT).stdout
    assert probabilities() == pytest.approx(expected)


def test_names_may_differ_in_letter_case(expected):
    NEW.rename(str.upper).write_csv("new.csv")
    assert "'HEAT' for 'heat'" in run(PREDICT).stderr
    assert probabilities() == pytest.approx(expected)


def test_own_cells_stay_as_written(expected):
    lines = [
        ",heat,code,kind,open,day,amount,note,empty",
        '0,1.50,120, PUMP ,TRUE,2024-01-05,"$1,200.5","a ""b""\nc",',
        "1,n/a,120,valve,,,007,NA,",
    ]
    Path("new.csv").write_text("Export of today\n" + "\n".join(lines) + "\n\n")
    assert "such as 'valve', in 1 of 2 rows" in run(PREDICT).stderr
    written = Path("out.csv").read_text()
    assert all(f"{line}," in written for line in lines)
    clean = {
        "heat": [1.5, None],
        "code": ["120", "120"],
        "kind": ["pump", "valve"],
        "open": [True, None],
        "day": [date(2024, 1, 5), None],
        "amount": [1200.5, 7],
    }
    wanted = load_model("m.skops").predict_proba(pl.DataFrame(clean))[:, 0]
    assert probabilities() == pytest.approx(wanted)


def test_marks_and_days_are_settled_on_the_whole_file(expected, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CELLS", 7 * 12)
    # Alone, the first batch could be days or months, and decimals or thousands.
    heat = pl.Series([1.234] * 12).append(NEW["heat"][12:])
    table = NEW.with_columns(heat=heat)
    style = {"separator": ";", "decimal_comma": True, "date_format": "%d/%m/%Y"}
    Path("new.csv").write_bytes(gzip.compress(table.write_csv(**style).encode("utf-16")))
    run(f"{PREDICT} --encoding utf-16")
    wanted = load_model("m.skops").predict_proba(table.drop("id"))[:, 0]
    assert probabilities() == pytest.approx(wanted)
    assert Path("out.csv").read_text().splitlines()[1].startswith("r0;1,234;")


def test_marks_of_gaps_are_remembered():
    run(f"{TRAIN} --missing -999")
    NEW.with_columns(heat=-999).write_csv("new.csv")
    run(PREDICT)
    gaps = NEW.drop("id").with_columns(heat=np.nan)
    assert probabilities() == pytest.approx(load_model("m.skops").predict_proba(gaps)[:, 0])


@pytest.mark.parametrize("trained", ["train.csv", "train.parquet"])
@pytest.mark.parametrize("new", ["new.csv", "new.parquet"])
def test_a_mark_of_gaps_holds_as_a_float_and_in_parquet(trained, new):
    gap = pl.when(pl.int_range(160) % 7 > 0).then("heat")
    TABLE.with_columns(heat=gap).write_csv("train.csv")
    run(TRAIN)
    wanted = load_model("m.skops").predict_proba(NEW.drop("id").with_columns(heat=gap))[:, 0]
    for table, name in [(TABLE, trained), (NEW, new)]:
        marked = table.with_columns(heat=gap.otherwise(-999.0))
        (marked.write_csv if name.endswith("csv") else marked.write_parquet)(name)
    run(f"{TRAIN} --missing -999".replace("train.csv", trained))
    run(PREDICT.replace("new.csv", new))
    assert probabilities() == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("trained", "option", "new"),
    [
        ("%d/%m/%Y", "", "%d/%m/%Y"),
        ("%m/%d/%Y", "", "%m/%d/%Y"),
        ("%d/%m/%Y", "", "%d/%m/%y"),
        ("%d/%m/%Y", "", "%Y-%m-%d"),
        ("%d/%m/%Y", "--date-format %d/%m/%Y", "%d/%m/%y"),
    ],
)
def test_the_training_file_settles_day_and_month(trained, option, new):
    TABLE.write_csv("train.csv", date_format=trained)
    run(f"{TRAIN} {option}")
    NEW[1:5].write_csv("new.csv", date_format=new)
    run(PREDICT)
    assert probabilities() == pytest.approx(
        load_model("m.skops").predict_proba(NEW[1:5].drop("id"))[:, 0]
    )


def test_a_training_file_that_reads_both_ways_settles_nothing():
    TABLE.with_columns(day=date(2024, 1, 1)).write_csv("train.csv", date_format="%m/%d/%Y")
    run(TRAIN)
    NEW[1:5].write_csv("new.csv", date_format="%m/%d/%Y")
    assert "--date-format" in run(PREDICT, code=2).stderr


def test_the_training_file_settles_a_decimal_comma():
    TABLE.write_csv("train.csv", separator=";", decimal_comma=True)
    run(TRAIN)
    row = NEW[:1].with_columns(heat=1.234)
    row.write_csv("new.csv", separator=";", decimal_comma=True)
    assert "Wrote 1 row " in run(PREDICT).stdout
    wanted = load_model("m.skops").predict_proba(row.drop("id"))[:, 0]
    assert read_table("out.csv", decimal=",")["probability"].to_list() == pytest.approx(wanted)


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64])
def test_codes_that_lost_their_zeros_are_the_same_codes(dtype, expected):
    NEW.with_columns(pl.col("code").cast(dtype)).write_csv("new.csv")
    assert "not seen" not in run(PREDICT).stderr
    assert probabilities() == pytest.approx(expected)
    assert "not seen" in run(f"{PREDICT} --text code").stderr


def test_a_zipped_output_unpacks_under_its_own_name(expected):
    run(f"{PREDICT}.gz")
    assert Path("out.csv.gz").read_bytes()[10:18] == b"out.csv\0"


@pytest.mark.parametrize("command", ["profile", "compare", "resample", "train", "predict"])
def test_every_command_takes_the_reading_options(command):
    reading = "encoding separator decimal header skip date-format missing text sheet drop"
    shown = run(f"{command} --help").stdout.split()
    assert [name for name in reading.split() if f"--{name}" not in shown] == []


def test_compare_reads_the_sheet_it_is_given():
    with pytest.importorskip("xlsxwriter").Workbook("book.xlsx") as book:
        NEW.write_excel(book, "new")
        TABLE.write_excel(book, "old")
    command = "compare book.xlsx --target state --drop id --methods logistic --folds 2 --jobs 1"
    assert "160 rows" in run(f"{command} --no-resume --sheet old").stdout


def test_parquet_in_and_out(expected):
    NEW.write_parquet("new.parquet")
    run("predict m.skops new.parquet --output out.parquet")
    assert pl.read_parquet("out.parquet").drop("prediction", "probability").equals(NEW)
    assert probabilities("out.parquet") == pytest.approx(expected)


@pytest.mark.parametrize("table", [TABLE, NEW], ids=["labels", "no labels"])
def test_files_without_a_header(table, expected):
    TABLE.write_csv("train.csv", include_header=False)
    run(TRAIN.replace("state", "column3").replace(" id", " column1"))
    table.write_csv("new.csv", include_header=False)
    run(PREDICT)
    assert probabilities() == pytest.approx(expected)


def test_a_model_from_python():
    model = KELMClassifier().fit(NEW.select("heat", "code").to_pandas(), RARE)
    save_model(model, "m.skops")
    run(PREDICT)
    assert probabilities() == pytest.approx(model.predict_proba(NEW.select("heat", "code"))[:, 1])
    save_model(KELMClassifier().fit(NEW.select("heat").to_numpy(), RARE), "m.skops")
    assert "does not know its columns" in run(PREDICT, code=2).stderr


@pytest.mark.parametrize(
    ("text", "option", "message"),
    [
        (NEW.rename({"heat": "heats"}).write_csv(), "", "'heat'. Did you mean 'heats'?"),
        (NEW.rename({"heat": "Heat"}).with_columns(HEAT=1).write_csv(), "", "lacks columns"),
        (NEW.write_csv() + "x,hot,007,fan,true,2024-01-01,1\n", "", "row 161 has 'hot'"),
        (NEW.write_csv() + "x,inf,007,fan,true,2024-01-01,1\n", "", "row 161 has 'inf'"),
        (NEW.write_csv() + "x,1,007,fan,true,soon,1\n", "", "row 161 has 'soon'"),
        (NEW.write_csv() + "x,1\n", "", "line 162 has fewer cells"),
        (NEW[1:5].write_csv(date_format="%d/%m/%Y"), "", "--date-format"),
        (NEW.with_columns(prediction=1).write_csv(), "", "already has a column 'prediction'"),
        (NEW.clear().write_csv(), "", "has no rows"),
        (NEW.write_csv(include_header=False), "", "has no header that names"),
        (NEW.write_csv(separator=":"), "", "check --separator"),
        ("", "", "is empty"),
        (NEW.write_csv(), "--output new.csv", "is an input file"),
        (NEW.write_csv(), "--output m.skops", "is an input file"),
        (NEW.write_csv(), "--output out.xlsx", "must end in"),
    ],
    ids=lambda value: value[-24:],
)
def test_predict_refuses_and_leaves_the_files_alone(text, option, message, expected):
    Path("new.csv").write_text(text)
    Path("out.csv").write_text("yesterday")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(f"{PREDICT} {option}", code=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("kind", "rare"), [(pl.Date, "1970-01-02"), (pl.Decimal(3, 1), "1.0")], ids=["date", "decimal"]
)
def test_labels_that_a_model_file_cannot_hold_become_text(kind, rare):
    table = TABLE.select("heat", state=pl.Series(RARE.astype(np.int32)).cast(kind))
    table.write_parquet("train.parquet")
    run("train train.parquet --target state --method ros+logistic --folds 2 --output m.skops")
    run(PREDICT)
    called = pl.read_csv("out.csv", infer_schema=False)["prediction"] == rare
    assert (called.to_numpy() == RARE).mean() > 0.75
