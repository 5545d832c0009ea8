import datetime as dt

import dask.dataframe as dd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from rareclass import read_table
from rareclass.io.batches import open_batches
from rareclass.io.folders import list_parts
from rareclass.io.options import Reading
from rareclass.io.writing import check_output, check_output_folder, part_file, replacing_folder

TABLE = pl.DataFrame(
    {"x": range(24), "site": ["a/b", "c d", None] * 8, "class": [0, 0, 0, 1] * 6},
)


def write(folder, files):
    for name, columns in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame(columns).write_parquet(folder / name)
    return folder


def test_dask_files_come_in_natural_order_without_their_index(tmp_path):
    frame = dd.from_pandas(TABLE.to_pandas(), npartitions=12)
    frame.to_parquet(tmp_path, write_metadata_file=True)
    assert "__null_dask_index__" in pl.read_parquet_schema(tmp_path / "part.10.parquet")
    assert_frame_equal(read_table(tmp_path), TABLE)
    assert read_table(tmp_path / "part.10.parquet").columns == TABLE.columns


@pytest.mark.parametrize("writer", ["polars", "pandas"])
def test_hive_folders_give_their_columns(tmp_path, writer):
    if writer == "polars":
        TABLE.write_parquet(tmp_path, partition_by=["class", "site"])
    else:
        TABLE.to_pandas().to_parquet(tmp_path, partition_cols=["class", "site"])
    assert_frame_equal(read_table(tmp_path).sort("x"), TABLE, check_column_order=False)
    with open_batches(tmp_path, Reading()) as batches:
        assert_frame_equal(pl.concat(batches), read_table(tmp_path))
        assert pl.concat(batches.of(["class"]))["class"].to_list() == [0] * 18 + [1] * 6


def test_keys_are_typed_only_where_nothing_is_lost(tmp_path):
    files = {
        "zip=007/day=2026-01-02/on=True/0": {"x": [1]},
        "zip=12/day=2026-01-03/on=False/0": {"x": [2]},
    }
    first = read_table(write(tmp_path, files)).row(0)
    assert first == (1, "007", dt.date(2026, 1, 2), True)


def test_a_writers_records_and_empty_files_are_passed_over(tmp_path):
    files = {
        "part-0.snappy.parquet": {"x": [1], "s": [None]},
        "part-1.snappy.parquet": {"other": []},
        "part-2.snappy.parquet": {"s": ["a"], "x": [1.5]},
        "_temporary/0/part-3.parquet": {"x": [9]},
    }
    write(tmp_path, files)
    for name, content in [("_SUCCESS", ""), (".part-0.crc", "crc"), ("notes.txt", "hello")]:
        (tmp_path / name).write_text(content)
    with pytest.warns(UserWarning, match="notes.txt is not a Parquet file"):
        assert read_table(tmp_path).rows() == [(1.0, None), (1.5, "a")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b.parquet": {"y": [1]}}, r"b\.parquet lacks the column 'x'"),
        ({"b.parquet": {"x": [1], "y": [1]}}, r"b\.parquet has a further column 'y'"),
        ({"b.parquet": {"x": ["1"]}}, r"holds String in .*b\.parquet, but Int64"),
        ({"_delta_log/0.parquet": {"x": [1]}}, "Delta or Iceberg"),
    ],
)
def test_files_that_make_no_table_are_named(tmp_path, files, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(tmp_path, {"a.parquet": {"x": [1]}} | files))


def test_no_files_and_damaged_files(tmp_path):
    with pytest.raises(ValueError, match="no Parquet files"):
        read_table(tmp_path)
    (tmp_path / "cut.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(ValueError, match=r"cut\.parquet is not a readable"):
        read_table(tmp_path)


def test_a_file_is_cut_into_all_of_its_rows(tmp_path):
    [part] = list_parts(write(tmp_path, {"a.parquet": TABLE}) / "a.parquet")
    assert_frame_equal(pl.concat(piece.read() for piece in part.cut(16)), TABLE)


def test_outputs_keep_out_of_the_input(tmp_path):
    with pytest.raises(ValueError, match="inside the input folder"):
        check_output(tmp_path / "out.csv", [tmp_path])
    with pytest.raises(ValueError, match="holds the input"):
        check_output_folder(tmp_path, [write(tmp_path / "in", {"a.parquet": TABLE})])


def test_a_folder_is_replaced_whole_and_only_if_it_is_an_earlier_output(tmp_path):
    out = tmp_path / "out"
    for number in range(2):
        with replacing_folder(out) as folder:
            TABLE.write_parquet(part_file(folder, number))
    with pytest.raises(KeyboardInterrupt), replacing_folder(out):
        raise KeyboardInterrupt
    assert [entry.name for entry in tmp_path.iterdir()] == ["out"]
    assert_frame_equal(pl.read_parquet(out), TABLE)
    (out / "mine.txt").write_text("keep")
    theirs = write(tmp_path / "theirs", {"part-000000.parquet": TABLE})
    for folder in (out, theirs):
        with pytest.raises(ValueError, match="did not write"):
            check_output_folder(folder)
