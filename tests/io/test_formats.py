import gzip
import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter

from rareclass.io import read_table

EXPECTED = {"size": [1.5, None, -3.25], "count": [1, 20, 0], "class": ["ok", "bad", "ok"]}
ROWS = [list(EXPECTED), *map(list, zip(*EXPECTED.values(), strict=True))]
HEADER = """% pumps
@RELATION 'two pumps'

@attribute size numeric
@attribute\t'count'\tINTEGER
@attribute 'class' { 'ok', 'bad'}
@data
"""
ARFF = HEADER + "1.5,1,ok\n?,20,'bad'\n% late\n-3.25,0,ok\n"
KEEL = """@relation pumps
@attribute size real [-3.25, 1.5]
@attribute count integer[0,20]
@attribute class{ok, bad}
@inputs size, count
@outputs class
@data
1.5, 1, ok
<null>, 20, bad
-3.25, 0, ok
"""
ALIGNED = "size   count class\n  1.5    1  ok\n\n    ?   20  bad \n-3.25    0  ok\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.dat"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options).to_dict(as_series=False)

    return read


@pytest.fixture
def read_book(tmp_path):
    def read_book(sheets, hidden=(), **options):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
                sheet.hide() if name in hidden else sheet.activate()
        return read_table(path, **options).to_dict(as_series=False)

    return read_book


SAME_TABLE = {
    "arff": ARFF,
    "sparse arff": HEADER + "{0 1.5, 1 1}\n{0 ?,1 20,2 bad}\n{0 -3.25}\n",
    "gzipped arff": gzip.compress(ARFF.encode()),
    "arff from windows": "\ufeff" + ARFF.replace("\n", "\r\n"),
    "keel": KEEL,
    "aligned": ALIGNED,
    "aligned with some tabs": ALIGNED.replace("    1", "\t\t1"),
    "aligned with a byte-order mark": "\ufeff" + ALIGNED,
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_text_formats(read, form):
    assert read(SAME_TABLE[form], target="class") == EXPECTED


def test_declared_types(read):
    header = ["grade {1,0,NA}", "'zip \\'5\\'' string", "n integer", "day date 'yyyy-MM-dd'"]
    content = "@relation r\n" + "".join(f"@attribute {line}\n" for line in header)
    content += "@data\n0,12,1.7,2024-03-24\nNA,'温, 度',2,?\n{1 x,3 ?}\n"
    assert read(content) == {
        "grade": ["0", "NA", "1"],
        "zip '5'": ["12", "温, 度", "x"],
        "n": [1.7, 2, 0],
        "day": [date(2024, 3, 24), None, None],
    }
    assert read(content, missing=["NA"])["grade"] == ["0", None, "1"]


def test_libsvm(read):
    assert read("# pumps\n-1\n+1 1:0.5 3:2 # first\n-1 1:1e-12\n", target="class") == {
        "feature1": [0, 0.5, 1e-12],
        "feature2": [0, 0, 0],
        "feature3": [0, 2, 0],
        "class": ["-1", "1", "-1"],
    }
    assert list(read("1 0:1 1:2\n0 1:3\n")) == ["feature0", "feature1", "class"]


def test_aligned_cells(read):
    assert read('"New York"  1 a\nRome 2 b\n', header=False)["column1"] == ["New York", "Rome"]
    assert read("The pumps of May, 2024\n" + ALIGNED, skip=1) == EXPECTED
    assert read("a b\tc\nd e\t1\nf g\t2\n") == {"a b": ["d e", "f g"], "c": [1, 2]}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (ARFF.replace("'bad'\n", "Bad\n"), {}, "line 9 has 'Bad', which its attribute does not"),
        (ARFF.replace("'bad'\n", "5%\n"), {}, "line 9 has '5%'"),
        (ARFF.replace("?,20", "20"), {}, "line 9 does not fit the 3 attributes"),
        (ARFF.replace("?,20", "a b,20"), {}, "line 9 cannot be read"),
        (ARFF.replace("?,20", "'\\q',20"), {}, "escape"),
        (ARFF.replace("?,20", "x,20"), {}, "holds numbers, but its row 2 has 'x'"),
        (ARFF.replace("numeric", "relational"), {}, "line 4 must give a name"),
        (ARFF.replace("'count'", "size"), {}, "two columns named 'size'"),
        (ARFF.replace("@data", ""), {}, "no line @data"),
        (ARFF.replace("'ok'", "a," * 99 + "b c"), {}, "line 6 lists a value with a space"),
        (HEADER, {}, "no rows"),
        ("1 1:2\n0 1:x\n", {}, "not a valid LIBSVM file"),
        ("1 1:2\n0 2000000000:1\n", {}, "limits"),
        (ALIGNED + "1 ok\n", {}, "--separator"),
        (ALIGNED + "1 ok\n", {"separator": " "}, "line 6 has fewer cells"),
    ],
)
def test_bad_text_files(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.filterwarnings("ignore:.*left out")
def test_workbook_layout(read_book):
    assert read_book({"a": ROWS}, target="class") == EXPECTED
    titled = [[], [None, "Report"], [], *([None, *row] for row in ROWS), [], [None, " "]]
    assert read_book({"a": titled}) == EXPECTED
    assert read_book({"a": [[], ["a", "b", "c"], *ROWS]}, skip=2) == EXPECTED
    assert list(read_book({"a": ROWS[1:] * 2}).values()) == [v * 2 for v in EXPECTED.values()]


@pytest.mark.filterwarnings("ignore:.*codes")
def test_workbook_cells(read_book):
    columns = {
        "fine": [1.234567890123e-12, 1 / 4096, 123456.7890123456],
        "code": ["007", "123", "050"],
        "day": [date(2024, 2, 1), None, date(2024, 3, 4)],
        "time": [datetime(2024, 2, 1, 8, 30), datetime(2024, 2, 1), None],
        "flag": [True, False, True],
        "big": [4000123412341234, 1, 2],
    }
    assert read_book({"a": [list(columns), *zip(*columns.values(), strict=True)]}) == columns


def test_numbers_stored_as_text_leave_the_others_alone(read_book):
    rows = [["a", "b"], ["1,5", 1.234], [2.125, "5.678"], ["3,5", 9.125]]
    assert read_book({"a": rows}) == {"a": [1.5, 2.125, 3.5], "b": [1.234, 5678, 9.125]}


def test_a_date_of_a_workbook_has_a_time_only_if_its_column_has(read_book):
    day, typed = datetime(2024, 3, 1), "2024-03-01 00:00:00"
    rows = [["day", "at", "typed"], [day, day, typed], [day, day.replace(hour=8), typed]]
    table = read_book({"May": rows}, text=True, header=True)
    assert [cells[0] for cells in table.values()] == ["2024-03-01", typed, typed]


def test_sheets(read_book):
    sheets = {"old": ROWS[:3], "cover": [["Pumps"]], "May": ROWS, "June": ROWS[:2]}
    with pytest.warns(UserWarning, match="read the sheet 'May' and left out old, cover, June"):
        assert read_book(sheets, hidden=["old"]) == EXPECTED
    assert read_book(sheets, sheet="June")["count"] == [1]
    with pytest.raises(ValueError, match="Did you mean 'June'"):
        read_book(sheets, sheet="june")
    for options in ({}, {"sheet": "blank"}):
        with pytest.raises(ValueError, match="is empty"):
            read_book({"blank": []}, **options)


def test_a_zip_archive_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "a,b\n1,2\n")
    with pytest.raises(ValueError, match="unpack it"):
        read_table(tmp_path / "a.zip")
