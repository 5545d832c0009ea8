import html
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rareclass.evaluation.results import (
    RECALLS,
    SCORES,
    Comparison,
    FoldResult,
    LearningPoint,
    MethodResult,
    PairedTest,
    Ranking,
    Verdict,
    ranked,
)
from rareclass.evaluation.summary import DataSummary
from rareclass.report.axes import Axis
from rareclass.report.page import as_html, as_notebook_html

MARKUP = '"><i class=planted>&amp;</i>'
LABELS = ["正常", "划痕", f"rust{MARKUP}"]
METHODS = ["kelm", f"mine+{MARKUP}", "smote+" + "long" * 20, "broken"]
HEADLINE = f"{METHODS[1]} beat kelm."


def method_result(dataset, method, labels, level):
    folds = []
    for number, offset in enumerate([-0.1, 0, 0.1], 1):
        scores = dict.fromkeys(SCORES, level + offset)
        confusion = (1 + 400 * np.eye(len(labels), dtype=int)).tolist()
        curves = {label: [1 - recall / 2 for recall in RECALLS] for label in labels[1:]}
        classes = dict.fromkeys(labels, scores)
        folds.append(FoldResult(1, number, scores, classes, confusion, 0.25, curves=curves))
    if method == "broken":
        folds[:2] = [FoldResult(1, number, error=f"太少{MARKUP}") for number in (1, 2)]
    result = MethodResult.of_folds(dataset, method, folds)
    curve = [LearningPoint(0.2, None, None, [f"too few{MARKUP}"]), result.at_share(1)]
    return replace(result, learning_curve=curve)


def comparison(datasets=1, labels=LABELS, methods=METHODS):
    names = [f"钢板{number}{MARKUP}.csv" for number in range(datasets)]
    counts, columns = dict.fromkeys(labels, 100), ["厚度", f"width{MARKUP}"]
    levels = {method: 0.5 + place / 50 for place, method in enumerate(methods)}
    complete = [method for method in reversed(methods) if method != "broken"]
    ranks = {method: rank for rank, method in enumerate(complete, 1)}
    return Comparison(
        [
            DataSummary(n, 100 * len(labels), columns, columns, counts, labels[1:], [])
            for n in names
        ],
        [
            result
            for name in names
            for result in ranked(
                [method_result(name, m, labels, levels[m]) for m in methods], SCORES[0]
            )
        ],
        folds=3,
        repeats=1,
        seed=0,
        methods=methods,
        baseline=methods[0],
        train_shares=[0.2, 1],
        verdict=Verdict(HEADLINE, [f"On {names[0]}."]),
        tests=[
            PairedTest(name, method, SCORES[0], 0.02, 0.001, 0.0004, "better")
            for name in names
            for method in complete[:-1]
        ],
        rankings=[Ranking(SCORES[0], ranks, 6, 0.04, 1.5, [complete[:2], complete[1:]], {}, {})]
        * (datasets > 1),
        rerun=f"rareclass compare '{names[0]}'",
    )


def words(page):
    return " ".join(
        html.unescape(re.sub(r"<style>.*?</style>|<.*?>", " ", page, flags=re.S)).split()
    )


def test_scores_failures_and_settings_are_all_stated():
    text = words(as_html(comparison()))
    assert "kelm baseline 0.500 ±0.100" in text
    assert "▲ 0.540 ±0.100" in text
    assert "▲ better +0.020 0.001 < 0.001" in text
    assert f"broken failed in 2 of 3 folds: 太少{MARKUP}" in text
    assert "kelm failed on 20% of the training rows: too few" in text
    assert "划痕 3 1,203 3" in text
    assert "Seed 0" in text


def test_ranks_appear_for_several_data_sets_and_name_what_they_leave_out():
    assert "Mean ranks" not in as_html(comparison())
    text = words(as_html(comparison(datasets=3)))
    assert "CD 1.50" in text
    assert "Not ranked because folds failed: broken." in text


def test_a_run_in_which_everything_failed_still_has_a_report():
    text = words(as_html(comparison(methods=["broken"])))
    assert "2 of 3 folds failed" in text
    assert "Confusion" not in text


@pytest.mark.parametrize("view", [as_html, as_notebook_html])
def test_nothing_is_fetched_run_or_given_an_id(view):
    page = view(comparison(datasets=2)).replace('href="data:,"', "")
    assert not re.search(r"<script|\b(src|href|id)=|url\(|@import", page)


def test_the_terminal_view_loads_no_other_view():
    code = "import sys, rareclass.report.terminal; print({'jinja2', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1))
def test_an_axis_holds_its_values_in_a_few_steps(values):
    ticks = Axis.around(values).ticks
    assert 2 <= len(ticks) <= 5
    assert 0 <= ticks[0] <= min(values) + 1e-9
    assert max(values) - 1e-9 <= ticks[-1] <= 1


def test_an_axis_places_values_in_percent():
    axis = Axis.around([0.52, 0.78])
    assert axis.ticks == (0.5, 0.6, 0.7, 0.8)
    assert (axis.at(0.575), axis.down(0.575), axis.at(0.9)) == (25, 75, 100)
    assert Axis.from_one(15).ticks == (1, 5, 10, 15)
    assert Axis.from_one(2.4).ticks == (1, 2, 3)


PROBE = """<body><script>
onload = () => document.body.textContent = JSON.stringify(Array.from(frames, ({document: page}) => {
  const all = selector => [...page.querySelectorAll(selector)];
  all("details").forEach(details => details.open = true);
  const top = element => element.getBoundingClientRect().top;
  const style = element => [...element.computedStyleMap()].join();
  const outside = () => all("body, body > .outside *").map(style).join();
  const seen = {
    first: all("h2").sort((a, b) => top(a) - top(b))[0].parentElement.innerText,
    text: page.body.innerText,
    planted: all(".planted").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    chartText: Math.min(...all("svg text").map(text => text.getBoundingClientRect().height)),
  };
  const before = outside();
  all("style").forEach(sheet => sheet.remove());
  return {...seen, leaks: before != outside()};
}));
</script>"""


def rendered(pages, folder):
    """What Chromium makes of each (page, width)."""
    frames = ""
    for number, (page, width) in enumerate(pages):
        (folder / f"{number}.html").write_text(page, encoding="utf-8")
        frames += f'<iframe src="{number}.html" width="{width}" height="700"></iframe>'
    (folder / "probe.html").write_text(PROBE + frames)
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update --allow-file-access-from-files"""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"
    profile, address = f"--user-data-dir={folder / 'profile'}", (folder / "probe.html").as_uri()
    command = ["chromium", *flags.split(), profile, address]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_what_chromium_shows(tmp_path):
    wide = comparison(2, [*LABELS, *"ABCDEFGHIJKLMNOPQRSTUVW"], [*METHODS, "other"])
    notebook = (
        '<!DOCTYPE html><meta charset="utf-8"><div class="outside">'
        '<article><h1>a</h1><p class="note">b</p><table><tr><td>c</table></article></div>'
    )
    pages = [(as_html(comparison()), 1280), (as_html(comparison()), 320), (as_html(wide), 320)]
    pages.append((notebook + 2 * as_notebook_html(comparison()), 700))
    *_, in_notebook = views = rendered(pages, tmp_path)
    for view in views:
        assert view["first"].split("\n\n")[:2] == ["VERDICT", HEADLINE]
        assert view["planted"] == 0
        for text in [*LABELS, f"钢板0{MARKUP}.csv", f"厚度, width{MARKUP}", f"太少{MARKUP}"]:
            assert text in view["text"]
        assert view["overflow"] == 0
        assert view["chartText"] >= 12
    assert not in_notebook["leaks"]
