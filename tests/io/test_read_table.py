import gzip
import warnings
from datetime import date, datetime

import polars as pl
import pytest

from rareclass.io import read_table

CLEAN = "size,count,class\n1.5,1,ok\n2.25,20,ok\n-3.5,3,bad\n4.0,4,ok\n5.5,5,bad\n6.5,6,ok\n"
EXPECTED = {
    "size": [1.5, 2.25, -3.5, 4.0, 5.5, 6.5],
    "count": [1, 20, 3, 4, 5, 6],
    "class": ["ok", "ok", "bad", "ok", "bad", "ok"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="table[1].csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options).to_dict(as_series=False)

    return read


@pytest.fixture
def read_cells(read):
    def read_cells(cells, **options):
        return read("x\tn\n" + "".join(f"{cell}\t1\n" for cell in cells), **options)["x"]

    return read_cells


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark": "\ufeff" + CLEAN,
    "mixed line ends": CLEAN.replace("ok\n", "ok\r\n"),
    "title": "Report of May\n\n" + CLEAN,
    "padded title": "Report,,\n,,\n" + CLEAN,
    "comment": "# exported, by hand\n" + CLEAN,
    "empty rows": CLEAN.replace("bad\n", "bad\n\n  \n,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row names": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("form", SAME_TABLE)
def test_files_as_people_save_them(read, form):
    assert read(SAME_TABLE[form], target="class") == EXPECTED


def test_no_header(read):
    body = CLEAN.partition("\n")[2]
    assert list(read(body).values()) == list(EXPECTED.values())
    assert read("?,1\n2,1\n3,0\n") == {"column1": [None, 2, 3], "column2": [1, 1, 0]}
    assert read("a,x\nb,y\na,y\nb,x\na,x\n")["column1"] == list("ababa")


def test_numbers_as_column_names(read):
    assert list(read(CLEAN.replace("size,count", "400,410"))) == ["400", "410", "class"]
    assert list(read("0,1,2,3\n5,6,7,1\n8,9,7,0\n")) == list("0123")
    assert read("7,8\n1,2\n", header=True) == {"7": [1], "8": [2]}


def test_encoding(read):
    content = "温度,类别\n1,故障\n2,正常\n".encode("gbk")
    assert read(content, encoding="gbk") == {"温度": [1, 2], "类别": ["故障", "正常"]}
    with pytest.raises(ValueError, match="--encoding"):
        read(content)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", "?", "#DIV/0!", "", "-", "2"], [1, None, None, None, None, None, 2]),
        (["1.5", "NaN"], [1.5, None]),
        (["1,234.5", "2"], [1234.5, 2]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1 234,5", "\u22122"], [1234.5, -2]),
        (["$1,200.50", "($3.00)", "4-"], [1200.5, -3, -4]),
        (["50%", "0.25"], [0.5, 0.25]),
        (["1", "007", "23"], [1, 7, 23]),
        (["TRUE", "false"], [True, False]),
        (["none", "leak", "NA"], ["none", "leak", None]),
        (["2", "3", "4", "5more"] * 3, ["2", "3", "4", "5more"] * 3),
        (["2024-01-02", "2024-03-04"], [date(2024, 1, 2), date(2024, 3, 4)]),
        (["01/02/2024", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
        (["1/2/24", "2/13/24"], [date(2024, 1, 2), date(2024, 2, 13)]),
        (["2024-01-02T03:00:00+01:00"], [datetime(2024, 1, 2, 2)]),
        (["10.10.10.1", "10.10.10.2"], ["10.10.10.1", "10.10.10.2"]),
    ],
)
def test_cells(read_cells, cells, values):
    assert read_cells(cells) == values


def test_a_late_fraction_is_not_rounded(read_cells):
    assert read_cells(["1"] * 30_000 + ["1.5"])[-1] == 1.5


def test_a_late_quoted_cell(read):
    assert read("a,b\n" + "1,x\n" * 30_000 + '2,"y, ""z"""\n')["b"][-1] == 'y, "z"'


def test_codes_stay_as_written(read_cells):
    with pytest.warns(UserWarning, match="codes"):
        assert read_cells(["007", "123"]) == ["007", "123"]
    assert read_cells(["1.50", " 007", "NA"], text=True) == ["1.50", " 007", "NA"]


@pytest.mark.parametrize(
    ("cells", "message", "option", "values"),
    [
        (["1", "2", "x", "3"], "row 3 has 'x'", {"missing": ["x"]}, [1, 2, None, 3]),
        (["1", "x", "3"], "--text 'x'", {"text": ["x"]}, ["1", "x", "3"]),
        (["1,234", "5"], "--decimal", {"decimal": ","}, [1.234, 5]),
        (["01/02/2024"], "--date-format", {"date_format": "%m/%d/%Y"}, [date(2024, 1, 2)]),
    ],
)
def test_doubtful_cells_are_refused_with_a_way_out(read_cells, cells, message, option, values):
    with pytest.raises(ValueError, match=message):
        read_cells(cells)
    assert read_cells(cells, **option) == values


def test_spellings_of_a_label_are_one_class(read_cells):
    with pytest.warns(UserWarning, match="'FAULT' is read as 'Fault'"):
        labels = read_cells(["Fault", "Fault ", "FAULT", "+1", "+1", "1.0"], target="x")
    assert labels == ["Fault"] * 3 + ["+1"] * 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,class\n", "no rows"),
        (CLEAN.replace("class", "klass"), "Did you mean 'klass'"),
        (CLEAN.replace("count", "size"), "2 columns named 'size'"),
        (CLEAN.replace("3,bad", "bad"), "line 4 has fewer cells"),
        (CLEAN.replace("3,bad", "3,3,bad"), "line 4 has more cells"),
        (CLEAN + "7.5,7,ok,late\n", "line 8 has"),
        (CLEAN.replace("3,bad", '3,"bad'), "quote"),
        (CLEAN.replace(",", "~"), "--separator"),
        ("1,5;2,5;x\n3,5;4,5;y\n", "--separator ';'"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged gzip"),
        (b"PAR1 and nothing else", "Parquet"),
        (b"PK\x03\x04", "not a readable workbook"),
    ],
)
def test_bad_files(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, target="class")


def test_a_dropped_column_is_not_read(read):
    with warnings.catch_warnings(action="error"):
        assert list(read(CLEAN.replace("20", "twenty"), drop=["count"])) == ["size", "class"]


def test_parquet(tmp_path):
    path = tmp_path / "table[1].parquet"
    pl.DataFrame(EXPECTED).with_row_index("__index_level_0__").write_parquet(path)
    assert read_table(path, target="class").to_dict(as_series=False) == EXPECTED
    assert read_table(path, text="size")["size"].to_list()[2:4] == ["-3.5", "4"]


@pytest.mark.parametrize(
    ("content", "option", "flag"),
    [
        (CLEAN, {"sheet": "May"}, "--sheet"),
        (b"PAR1", {"skip": 0}, "--skip"),
        (b"PAR1", {"date_format": "%d/%m/%Y"}, "--date-format"),
        (b"PK\x03\x04", {"separator": ";"}, "--separator"),
        ("@relation r\n", {"header": False}, "--no-header"),
        ("1 1:0.5\n", {"decimal": ","}, "--decimal"),
    ],
)
def test_an_option_that_the_format_cannot_use_is_refused(read, content, option, flag):
    with pytest.raises(ValueError, match=f"{flag} does not apply"):
        read(content, **option)
