import io

from rich.console import Console

from rareclass.evaluation.results import SCORES, Comparison, FoldResult, MethodResult
from rareclass.evaluation.summary import DataSummary
from rareclass.report.terminal import show

COUNTS = {"正常": 80, "[bold]rust[/]": 12, "dent\x1b[2J": 8}


def comparison():
    scores = dict.fromkeys(SCORES, 0.625)
    fold = FoldResult(1, 1, scores, dict.fromkeys(COUNTS, scores), fit_seconds=1.5)
    data = DataSummary("plates", 100, ["a"], [], COUNTS, list(COUNTS)[1:], [])
    return Comparison([data], [MethodResult.of_folds("plates", "kelm", [fold] * 2)], 2, 1, 0)


def test_labels_stay_text():
    text = str(comparison())
    assert r"averaged: [bold]rust[/], dent\x1b[2J" in text
    assert "Not rare: 正常 (80 rows, 80%)" in text


def test_a_narrow_terminal_cuts_no_number():
    screen = io.StringIO()
    show(comparison(), Console(file=screen, width=30))
    assert screen.getvalue().count("0.625") == len(SCORES) * (1 + len(COUNTS))
    assert "1.500" in screen.getvalue()
