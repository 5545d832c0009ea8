import gzip
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
import pytest
import xlsxwriter

from rareclass.io import delimited, limits, load_model, read_table
from rareclass.io.batches import open_batches
from rareclass.io.options import Reading
from rareclass.io.reading import read_sparse


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1," + "x" * 4_000_001, "a line of over 4,000,000 bytes"),
        (("1," * 10**6 + "1\n") * 2, "1,000,001 columns"),
        (("1 " * 30_000 + "1\n") * 2, "30,001 columns"),
        ("1 1000000000000:1\n", "an index past the limit"),
        ("1 2000000000:1\n", "2,000,000,000 columns"),
    ],
    ids=["line", "columns", "aligned columns", "index", "LIBSVM columns"],
)
def test_text_past_a_limit(text, message, tmp_path):
    (tmp_path / "t").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "t")


def test_files_that_unpack_hugely(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ANY_UNPACKED", 10**6)
    rows = b"0,0\n" * 10**6
    (tmp_path / "t.gz").write_bytes(gzip.compress(rows))
    with ZipFile(tmp_path / "t.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("rareclass.json", rows)
    for read, name in [(read_table, "t.gz"), (read_table, "t.zip"), (load_model, "t.zip")]:
        with pytest.raises(ValueError, match="unpacks to over"):
            read(tmp_path / name)


def test_tables_too_large_for_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("rareclass.runtime.limits._container_limit", lambda: 10_000)
    table = pl.DataFrame({"a": range(1000), "b": 1})
    (tmp_path / "folder").mkdir()
    table.write_csv(tmp_path / "t.csv")
    table.write_parquet(tmp_path / "folder/t.parquet")
    for name in ["t.csv", "folder", "folder/t.parquet"]:
        with pytest.raises(ValueError, match=r"2,00\d cells or more, would need"):
            read_table(tmp_path / name)


@pytest.mark.parametrize("stray", ["x", None])
def test_a_far_cell_of_a_workbook_counts_only_with_a_value(stray, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["a", "b"])
        sheet.write_row("A2", [1, 2])
        sheet.write("XFD1048576", stray, book.add_format({"bold": True}))
    if stray:
        with pytest.raises(ValueError, match="Delete stray cells"):
            read_table(tmp_path / "t.xlsx")
    else:
        assert read_table(tmp_path / "t.xlsx").rows() == [(1, 2)]


def test_a_libsvm_file_too_large_to_fill_in_stays_sparse(tmp_path):
    (tmp_path / "t").write_text("+1 3:0.5 2000000000:2\n-1 7:1\n")
    X, y = read_sparse(tmp_path / "t", Reading())
    assert X.toarray().tolist() == [[0.5, 0, 2], [0, 1, 0]]
    assert y.to_list() == ["1", "-1"]


@pytest.mark.filterwarnings("ignore:.*row names")
@pytest.mark.parametrize(
    "content",
    [
        b",a,b,c\nr1,1.5,2,x\nr2,2.5,3,y\n",
        b'"","a","b","c"\r\n"1",1.5,2,"x"\r\n"2",2.5,,"y"\r\n\r\n',
        b"1.5\t2\t7\t0\n2.5\t3\t8\t1\n",
        gzip.compress(b"a;b;c;d\n1,5;2;3;x\n2,5;3;4;y\n"),
    ],
    ids=["pandas' row names", "R's row names", "no header", "gzip"],
)
def test_text_too_wide_for_the_full_parser_reads_alike(content, tmp_path, monkeypatch):
    def read():
        with open_batches(tmp_path / "t", Reading()) as batches:
            cells = pl.concat(batches.of(batches.columns)).rows()
            return read_table(tmp_path / "t").to_dicts(), cells, batches.header

    (tmp_path / "t").write_bytes(content)
    usual = read()
    monkeypatch.setattr(delimited, "MOST_COLUMNS", 3)
    assert read() == usual
