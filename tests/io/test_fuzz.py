"""Damaged input gives a ValueError or a table, and made-up cells read as what they stand for."""

import json
import os
import random
import warnings
from contextlib import suppress
from datetime import datetime, timedelta
from urllib.parse import quote
from zipfile import ZipFile

import polars as pl
import pytest

from rareclass import C45Classifier
from rareclass.evaluation.checkpoint import Checkpoint
from rareclass.evaluation.methods import make_methods
from rareclass.evaluation.results import FoldResult
from rareclass.io import read_table, reading, save_model
from rareclass.io.dates import parse_dates
from rareclass.io.formulas import formulas_in, mark_as_text, unmarked
from rareclass.io.models import read_model
from rareclass.io.numbers import parse_numbers

ROUNDS = int(os.environ.get("RARECLASS_FUZZ_ROUNDS", 12))
PIECES = [
    *"\"'\\{}[](),;|\t\n\r %@?=+-.:/^$*#0é€年٣²\0\ufeff",
    "",
    "1e999",
    "9" * 30,
    "nan",
    "@data",
]
FILES = {
    "arff": "@relation r\n@attribute 'a b' real\n@attribute d date\n@attribute class {x,'y z'}\n"
    "@data\n1.5,2024-03-24,x\n?,2024-03-25,'y z'\n{0 2, 2 x}\n",
    "keel": "@relation r\n@attribute a integer [0, 9]\n@attribute class {p, n}\n@inputs a\n"
    "@outputs class\n@data\n1, p\n<null>, n\n",
    "aligned": 'a   b    class\n1.5 "x y" p\n22  z    n\n3   z    n\n',
    "libsvm": "+1 1:0.5 3:2\n-1 qid:1 2:1 # note\n",
    "commas": "a,b,when,class\n1.5,007,24/03/2024,p\n-2,012,01/04/2024,n\n3,013,02/04/2024,n\n",
    "semicolons": "a;b;when;class\n1.234,5;5 €;24.03.24 10:00;p\n(2,5);7%;01.04.24;n\n",
}


def mutated(text, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 4]) :]
    return text


def outcome(path):
    with warnings.catch_warnings(action="ignore"):
        try:
            table = read_table(path)
        except ValueError as error:
            assert type(error) is ValueError  # noqa: PT017
            assert path.name in str(error) or "olumn" in str(error)  # noqa: PT017
            return None
    assert table.height
    return table.schema, repr(table.rows())


@pytest.mark.parametrize("form", FILES)
def test_damaged_files(form, tmp_path, monkeypatch):
    rng, path = random.Random(0), tmp_path / "table.dat"
    for _ in range(ROUNDS):
        path.write_bytes((text := mutated(FILES[form], rng)).encode())
        print(repr(text))
        found = outcome(path)
        if form == "commas":
            with monkeypatch.context() as patch:
                patch.setattr(reading, "read_regular", lambda *_: None)
                assert outcome(path) in (found, None)


@pytest.mark.parametrize(("decimal", "group"), [".,", ",.", ", ", ".'"])
def test_numbers(decimal, group):
    rng = random.Random(0)
    values = [round(rng.uniform(0, 10 ** rng.randint(0, 9)), 2) for _ in range(10 * ROUNDS)]
    forms = {"{}": 1, "-{}": -1, "({})": -1, "{}-": -1, "${}": 1, "-${}": -1, "{} %": 0.01}
    for form, factor in forms.items():
        marks = str.maketrans(".,", decimal + group)
        cells = pl.Series([form.format(f"{value:,.2f}".translate(marks)) for value in values])
        assert parse_numbers(cells, decimal).to_list() == pytest.approx(
            [v * factor for v in values]
        )
    for cell in cells[:ROUNDS]:
        assert len(parse_numbers(pl.Series([mutated(cell, rng)]), decimal)) == 1


@pytest.mark.parametrize(
    "form", ["%Y-%m-%dT%H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%B %d, %Y %H:%M:%S"]
)
def test_dates(form):
    rng, start = random.Random(0), datetime(1990, 1, 1)
    moments = [start + timedelta(minutes=rng.randrange(30 * 525_600)) for _ in range(40)]
    cells = [moment.strftime(form) for moment in moments]
    assert parse_dates(pl.Series(cells), None).to_list() == moments
    for turn in range(ROUNDS // 2):
        odd = pl.Series([*cells, mutated(cells[0], rng)])
        assert parse_dates(odd, None).to_list()[:-1] == moments
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            parse_dates(odd, mutated(form, rng) if turn % 2 else form)


def test_formulas_are_marked_and_read_back():
    rng = random.Random(0)
    cells = pl.Series("a", [mutated(rng.choice(["=A1", "-2+3", "x"]), rng) for _ in range(400)])
    cells = cells.filter(~cells.str.contains(r"^['\s]"))
    marked = mark_as_text(cells, formulas_in(cells.to_frame(), were_bare=False)["a"])
    assert not marked.str.contains("^=.").any()
    assert unmarked(marked).equals(cells)


def test_folder_names(tmp_path):
    rng = random.Random(0)
    for turn in range(ROUNDS):
        name, key = (mutated(word, rng) for word in ("k", rng.choice(["7", "2024-03-24", "x"])))
        folder = tmp_path / str(turn) / f"k{quote(name, safe='')}={quote(key, safe='')}"
        folder.mkdir(parents=True)
        with (folder / "0.parquet").open("wb") as file:
            pl.DataFrame({"a": [1]}).write_parquet(file)
        read = read_table(folder.parent)[f"k{name}"].cast(pl.String).item()
        assert read.lower() == key.lower()


def test_method_names():
    rng = random.Random(0)
    for _ in range(4 * ROUNDS):
        try:
            names = list(make_methods(mutated("smote+logistic", rng)))
        except ValueError as error:
            assert "method" in str(error) or "classifier" in str(error)  # noqa: PT017
        else:
            assert names in (["smote+logistic"], ["logistic"])


def test_checkpoints(tmp_path):
    rng, kept = random.Random(0), Checkpoint(tmp_path)
    folds = {(1, n): FoldResult(1, n, {"f1": n / 7}) for n in range(1, 6)}
    for fold in folds.values():
        kept.save("key", fold)
    [file] = tmp_path.iterdir()
    text = file.read_text()
    for _ in range(10 * ROUNDS):
        file.write_bytes(mutated(text, rng).encode())
        assert all(folds[place] == fold for place, fold in kept.load("key").items())


def test_model_files(tmp_path):
    rng, path, X = random.Random(0), tmp_path / "model.skops", [[0.0], [1.0]] * 10
    save_model(C45Classifier(calibrate=False).fit(X, [0, 1] * 10), path)
    whole = path.read_bytes()
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for turn in range(2 * ROUNDS):
        if turn % 2:
            at = rng.randrange(len(whole))
            path.write_bytes(whole[:at] + rng.randbytes(1) + whole[at + 1 :])
        else:
            header = json.loads(members["rareclass.json"])
            part = rng.choice([header, header["origin"], header["origin"]])
            part[rng.choice(list(part))] = rng.choice([None, 7, "x", [1], {"a": 1}])
            with ZipFile(path, "w") as archive:
                for name, content in (members | {"rareclass.json": json.dumps(header)}).items():
                    archive.writestr(name, content)
        try:
            model, origin = read_model(path)
        except ValueError as error:
            assert path.name in str(error)  # noqa: PT017
        else:
            assert model.predict(X).tolist() == [0, 1] * 10
            assert all(isinstance(word, str) for word in [*origin.text, *origin.missing])
