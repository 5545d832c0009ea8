import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import f1_score
from typer.testing import CliRunner

from rareclass import profile
from rareclass.cli import app
from rareclass.evaluation.methods import make_methods


def blobs(shift, sizes=(270, 30), seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), 3)) + shift * y[:, None], y


@pytest.mark.parametrize("seed", range(3))
def test_kinds_and_overlap_by_brute_force(seed):
    X, y = blobs(1, (200, 60, 40), seed)
    distances = cdist(X, X, "seuclidean") + np.diag(np.full(len(X), np.inf))
    around = y[distances.argsort(axis=1)[:, :5]]
    found = profile(X * [1, 1000, 0.01], y)
    assert found.data.class_counts == {"0": 200, "1": 60, "2": 40}
    for code, described in enumerate(found.classes, 1):
        same = (around[y == code] == code).sum(axis=1)
        shares = [np.isin(same, counts).mean() for counts in ([4, 5], [2, 3], [1], [0])]
        assert list(described.kinds.values()) == pytest.approx(shares)
        assert described.overlap == pytest.approx(1 - same.mean() / 5)
        assert described.confused_with == str(code - 1)


@pytest.mark.parametrize("seed", range(3))
def test_rules_by_brute_force(seed):
    X, y = blobs((-1) ** seed, (40, 12), seed)
    X = X.round(1)
    X[::9] = np.nan
    rules = profile(X, y).classes[0].rules
    assert len(rules) == 3
    for rule in rules:
        x = X[:, int(rule.column)]
        tests = {"=": np.equal, ">=": np.greater_equal, "<=": np.less_equal}
        flags = [test(x, cut) for cut in x for test in tests.values()]
        assert rule.f1 == pytest.approx(max(2 * y[f].sum() / (f.sum() + 12) for f in flags))
        sign, cut = rule.test.split()
        assert rule.f1 == pytest.approx(f1_score(y, tests[sign](x, float(cut))))


@pytest.mark.parametrize(("shift", "words"), [(3, "apart"), (1.2, "border"), (0, "scattered")])
def test_the_advice_follows_the_rows(shift, words):
    found = profile(*blobs(shift))
    assert words in found.headline
    assert list(make_methods(found.methods)) == found.methods


def test_suspect_columns():
    X, y = blobs(0)
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "noise": X[:, 0],
            "income": rng.integers(10_000, 900_000, 300),
            "town": rng.integers(0, 100, 300).astype(str),
            "day": pd.date_range("2024", periods=300)[rng.permutation(300)],
            "row": np.arange(300),
            "ticket": [f"t{n}" for n in rng.permutation(300)],
            "PumpID": rng.integers(0, 40, 300),
            "refund": y * rng.random(300),
            "repair": np.where(y, "done", "none"),
            "uptime": np.where(y, np.nan, X[:, 1]),
            "plant": "north",
        }
    )
    found = profile(table, y)
    assert {suspect.column: suspect.kind for suspect in found.suspects} == {
        **dict.fromkeys(["refund", "repair", "uptime"], "giveaway"),
        **dict.fromkeys(["row", "ticket", "PumpID"], "id"),
        "plant": "constant",
    }
    assert {"is missing", "is 'done'"} < {rule.test for rule in found.classes[0].rules}
    assert profile(table[["noise", "row"]], y).classes == profile(table[["noise"]], y).classes


def test_conflicts_behind_an_id():
    x = [0, 0, 0, 1, 1, np.nan, np.nan, *range(7, 30)]
    y = ["ok", "ok", "bad", "ok", "ok", "bad", "ok"] + ["ok"] * 23
    found = profile(pd.DataFrame({"id": range(30), "x": np.divide(x, 2)}), y)
    assert found.duplicates == 4
    conflicts = {"sets": 2, "rows": 5, "rare_rows": 2, "examples": [[1, 3], [6, 7]]}
    assert found.to_dict()["conflicts"] == conflicts


def test_ties_do_not_favour_the_class_that_comes_first():
    [described] = profile(np.zeros((300, 1)), [1] * 15 + [0] * 285).classes
    assert described.kinds["safe"] == 0


def test_sparse_rows_and_named_classes():
    X, y = blobs(4, (200, 60, 40))
    found = profile(sparse.csr_array(X), y, rare=2, n_jobs=1)
    assert found.data.class_counts == {"rest": 260, "2": 40}
    assert found.classes[0].kinds["safe"] > 0.9


def test_refusals():
    with pytest.raises(ValueError, match="more than 5 rows"):
        profile([[1], [2], [3]], [0, 0, 1])
    with pytest.raises(ValueError, match="right column"):
        profile(np.ones((99, 1)), np.arange(99))


def test_users_text_stays_text():
    markup = "<i>[bold]\x1b[2J"
    X, y = blobs(1, (200, 60, 40))
    labels = np.char.add(markup, y.astype(str))
    table = pd.DataFrame({markup: labels, f"{markup} id": range(300), "x": X[:, 0]})
    found = profile(table, labels, name=markup)
    assert "<i>" not in found._repr_html_()
    assert "&lt;i&gt;[bold]" in found._repr_html_()
    assert "\x1b" not in repr(found)
    assert "<i>[bold]\\x1b[2J1" in repr(found)


def test_the_command(tmp_path, monkeypatch):
    def run(command):
        return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    X, y = blobs(1, (60, 20))
    table = pd.DataFrame({"row no": range(80), "x": X[:, 0], "class": y})
    table.to_csv("a.csv", index=False)
    result = run("profile a.csv --target class --rare 1 --json p.json --report p.html")
    record = json.loads(Path("p.json").read_text())
    assert record["classes"] == profile(table[["x"]], y).to_dict()["classes"]
    assert record["headline"] in result.stdout
    assert Path("p.html").read_text(encoding="utf-8").startswith("<!DOCTYPE html>")
    command = "rareclass compare a.csv --target class --rare 1 --drop 'row no' --methods "
    assert record["next_step"] == command + ",".join(record["methods"])
    assert "is an input file" in run("profile a.csv --target class --json a.csv").stderr
