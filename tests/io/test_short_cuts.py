"""The quick ways through long files give what the full parser and cleaning give."""

import gzip
import warnings

import pytest

from rareclass.io import read_table, reading, skimming
from rareclass.io.options import Reading

LONG = "size,count,site,class\n" + "".join(
    f"{n / 8},{100 + n % 7},{'ab'[n % 2]},{'ok' if n % 9 else 'bad'}\n" for n in range(2100)
)
SIZES = ["", " ", " 2.5 ", "NA", "nan", "inf", "1e3", "1.5x", "0x1", "5%", '"2.5"', '"1,234.5"']
COUNTS = ["", "007", "+1", "1.0", "nan", "9" * 20]
SITES = ["", '""', '"a"', ' "a"', '"a,b"', '"a""b"', '"a"b', '5"', '"a\r\nb"', "a\rb", "A ", "'=1"]
ROWS = [f"{size},1,a,ok" for size in SIZES] + [f"1.5,{count},a,ok" for count in COUNTS]
ROWS += [f"1.5,1,{site},ok" for site in [*SITES, "?", "none", "A", "true", "line 2", "May 2, 2024"]]
ROWS += ["", "  ", ",,,", " , , , ", "1.5,1,a", "1.5,1,a,", "1.5,1,a,ok,x", "1.5,1,a,OK."]
FILES = {repr(row): f"{LONG}{row}\n1.5,1,a,ok\n".encode() for row in ROWS}
REGULAR = {
    "clean": LONG.encode(),
    "Windows": LONG.replace("\n", "\r\n").encode("utf-8-sig"),
    "no last line end": LONG.strip().encode(),
    "decimal commas": LONG.replace(",", ";").replace(".", ",").encode(),
    "tabs": LONG.replace(",", "\t").encode(),
    "quoted": LONG.replace("ok", '"ok"').replace("size", '"size"').encode(),
    "gzip in parts": gzip.compress(LONG[:-500].encode()) + gzip.compress(LONG[-500:].encode()),
}
FILES |= REGULAR | {
    "short": "".join(LONG.splitlines(keepends=True)[:9]).encode(),
    "header alone": b"size,class\n\n",
    "old Mac": LONG.replace("\n", "\r").encode(),
    "title": f"Report,,,\n{LONG}".encode(),
    "no header": LONG.partition("\n")[2].encode(),
    "late cp1252": (LONG * 9 + "1.5,1,é,ok\n").encode("cp1252"),
    "cut gzip": gzip.compress(LONG.encode())[:-12],
}


def outcome(path, **options):
    with warnings.catch_warnings(record=True, action="always") as notes:
        try:
            table = read_table(path, **{"target": "class", **options})
        except ValueError as error:
            return str(error)
    return table.schema, table.rows(), [str(note.message) for note in notes]


def check(path, monkeypatch, **options):
    quick = outcome(path, **options)
    monkeypatch.setattr(reading, "read_regular", lambda *_: None)
    monkeypatch.setattr(reading, "plain_numbers", lambda _: None)
    monkeypatch.setattr(reading, "tidy_columns", lambda *_: [])
    monkeypatch.setattr(skimming, "_SAMPLE", 10**9)
    assert quick == outcome(path, **options)


@pytest.mark.parametrize("form", FILES)
def test_any_file(form, tmp_path, monkeypatch):
    (tmp_path / "t[1].csv").write_bytes(FILES[form])
    check(tmp_path / "t[1].csv", monkeypatch)


@pytest.mark.parametrize(
    "options",
    [{"target": "size"}, {"text": "size"}, {"text": True}, {"missing": "0.5"}, {"decimal": ","}],
)
def test_any_option(options, tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text(LONG)
    check(tmp_path / "t.csv", monkeypatch, **options)


@pytest.mark.parametrize("form", REGULAR)
def test_usual_files_take_the_short_cut(form, tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_bytes(REGULAR[form])
    monkeypatch.delattr(reading, "read_cells")
    assert reading.read_source(tmp_path / "t.csv", Reading()).cells.shape == (2100, 4)
