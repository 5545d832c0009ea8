import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from rareclass import combine, over_sampling, under_sampling
from rareclass.combine import RBNR
from rareclass.over_sampling import SMOTE
from rareclass.report.resampling import CHINESE_FONTS, MOST_DRAWN, plot_resampling
from rareclass.under_sampling import RandomUnderSampler, WeightedBoundaryUnderSampler

SAMPLERS = [getattr(p, n) for p in (over_sampling, under_sampling, combine) for n in p.__all__]


def blobs(*sizes, columns=2):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(0).normal(size=(len(y), columns)) + y[:, None], y


def drawn(sampler, X, y):
    ax = plot_resampling(sampler, X, y, ax=Figure().subplots())
    return ax, {marks.get_gid(): marks for marks in ax.collections}


def in_order(rows):
    return np.asarray(rows)[np.lexsort(np.asarray(rows).T)]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


# SMOTEN reads numbers as categories, which are drawn on principal axes.
@pytest.mark.parametrize("kind", [kind for kind in SAMPLERS if kind is not over_sampling.SMOTEN])
def test_kept_and_made_rows_are_the_samplers_output(kind):
    X, y = blobs(80, 20, 12)
    sampler = kind(random_state=0) if "random_state" in kind().get_params() else kind()
    _, marks = drawn(sampler, X, y)
    shown = np.vstack([marks[fate].get_offsets() for fate in ("kept", "made") if fate in marks])
    assert_allclose(in_order(shown), in_order(sampler.fit_resample(X, y)[0]))
    dropped = np.delete(X, sampler.plan_.kept, axis=0)
    assert ("dropped" in marks) == bool(len(dropped))
    if len(dropped):
        assert_allclose(in_order(marks["dropped"].get_offsets()), in_order(dropped))


def test_the_gallery_shows_every_sampler():
    page = (Path(__file__).parents[2] / "docs/gallery.md").read_text(encoding="utf-8")
    assert [kind for kind in SAMPLERS if f"(gallery/{kind.__name__}.png)" not in page] == []


@pytest.mark.parametrize(
    ("kind", "name", "unscored"),
    [(RBNR, "safe level", -1), (WeightedBoundaryUnderSampler, "boundary weight", 0)],
)
def test_rings_grow_with_the_score(kind, name, unscored):
    X, y = blobs(100, 20)
    rings = drawn(kind(random_state=0), X, y)[1][name]
    scores = getattr(kind(random_state=0).fit(X, y), name.replace(" ", "_") + "s_")
    rows = [np.flatnonzero((place == X).all(axis=1))[0] for place in rings.get_offsets()]
    assert sorted(rows) == np.flatnonzero(scores > unscored).tolist()
    assert np.corrcoef(rings.get_sizes(), scores[rows])[0, 1] == pytest.approx(1)


def test_wide_tables_are_drawn_on_principal_axes():
    X, y = blobs(60, 60, columns=6)
    X *= 10.0 ** np.arange(6)
    for table, seen in ((X, scale(X)), (sparse.csr_array(X), X)):
        places = drawn(SMOTE(), table, y)[1]["kept"].get_offsets()
        assert_allclose(pdist(places), pdist(PCA(2).fit_transform(seen)), rtol=1e-5)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("columns", [["size"], ["kind"], ["flat"], ["size", "kind", "flat"]])
def test_any_table_is_drawn(frame, columns):
    y = ["ok"] * 24 + ["bad"] * 6
    table = {"size": [None, *range(29)], "kind": ["a", "b", None] * 10, "flat": [1.0] * 30}
    _, marks = drawn(RBNR(random_state=0), frame({name: table[name] for name in columns}), y)
    assert [len(marks[fate].get_offsets()) for fate in ("kept", "dropped", "made")] == [21, 9, 9]
    assert all(np.isfinite(m.get_offsets().filled(np.nan)).all() for m in marks.values())


def test_large_inputs_are_thinned_but_counted_in_full():
    X, y = blobs(20_000, 30)
    ax, marks = drawn(SMOTE(), X, y)
    assert len(marks["made"].get_offsets()) == len(marks["kept"].get_offsets()) == MOST_DRAWN
    assert_array_equal(marks["kept"].get_offsets()[-30:], X[y == 1])
    assert {"1: 30 → 20,000", "19,970 made (3,000 drawn)"} <= set(legend(ax))


def test_every_class_has_its_own_colour():
    _, marks = drawn(RandomUnderSampler(), *blobs(*range(5, 31)))
    assert len(np.unique(marks["kept"].get_facecolors(), axis=0)) == 26


def test_the_sampler_and_data_are_left_alone():
    X, y = blobs(50, 10)
    sampler = RBNR(random_state=np.random.RandomState(0))
    before = pickle.dumps((sampler, X, y))
    pyplot.close(plot_resampling(sampler, X, y).figure)
    assert pickle.dumps((sampler, X, y)) == before


@pytest.mark.filterwarnings("error")  # a missing glyph warns
@pytest.mark.parametrize("words", [(r"$\bad{$", "_hidden"), ("故障", "正常")])
def test_users_words_stay_text(words):
    if not words[0].isascii() and not set(CHINESE_FONTS) & set(font_manager.get_font_names()):
        pytest.skip("No Chinese font is installed.")
    X, y = blobs(30, 10)
    ax, _ = drawn(SMOTE(), pd.DataFrame(X, columns=words), np.array(words)[y])
    ax.figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")
    assert (ax.get_xlabel(), ax.get_ylabel()) == words
    assert legend(ax)[:2] == [f"{words[0]}: 30 → 30", f"{words[1]}: 10 → 30"]


def test_other_objects_are_refused():
    with pytest.raises(TypeError, match="needs a sampler from rareclass"):
        plot_resampling(PCA(), *blobs(30, 10))


def test_matplotlib_loads_only_to_draw():
    code = "import sys, rareclass.report.resampling; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
