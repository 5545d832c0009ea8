import threading

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from rareclass.evaluation import compare
from rareclass.evaluation.catalogue import CLASSIFIERS, SAMPLERS
from rareclass.evaluation.fingerprints import fingerprint
from rareclass.evaluation.methods import make_methods
from rareclass.evaluation.problem import Problem

X = np.random.default_rng(0).normal(size=(60, 3))
Y = np.arange(60) % 4 == 0
USUAL = {"X": X, "y": Y, "methods": {"mine": LogisticRegression()}, "folds": 4}
NOTEBOOK = """
from sklearn.linear_model import LogisticRegression
FACTOR = 2
def widen(X):
    return X * FACTOR
class Mine(LogisticRegression):
    def fit(self, X, y):
        return super().fit(widen(X), y)
"""


def interrupt(after=3, **changes):
    def progress(done, total, step):
        if done == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(**USUAL | changes, progress=progress)


def rerun(**changes):
    """The number of fits that were kept, and each fold's scores."""
    steps = []
    comparison = compare(**USUAL | changes, progress=lambda done, *_: steps.append(done))
    return steps[0], [(fold.scores, fold.curves) for fold in comparison.results[0].folds]


def defined(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return {"mine": namespace["Mine"]()}


def test_an_interrupted_run_resumes_and_a_finished_one_leaves_nothing(cache):
    _, whole = rerun()
    interrupt()
    [file] = cache.iterdir()
    file.write_text(file.read_text() + '\n{"repeat": 1, "fo')
    assert rerun() == (3, whole)
    assert not list(cache.iterdir())


@pytest.mark.parametrize(
    "change",
    [
        {"X": np.where(X.max() == X, 0, X)},
        {"X": sparse.csr_array(X)},
        {"y": np.roll(Y, 1)},
        {"folds": 5},
        {"random_state": 1},
        {"methods": {"mine": LogisticRegression(C=2)}},
        {"methods": {"mine": "logistic"}},
        {"checkpoint": False},
    ],
    ids=lambda change: next(iter(change)),
)
def test_nothing_is_reused_after_a_change(change):
    interrupt()
    assert rerun(**change)[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [("", "", 3), ("= 2", "= 3", 0), ("X *", "X /", 0), ("widen(X), ", "X, ", 0)],
)
def test_the_code_of_a_users_class_counts(old, new, kept):
    interrupt(methods=defined(NOTEBOOK))
    assert rerun(methods=defined(NOTEBOOK.replace(old, new)))[0] == kept


def test_the_code_of_a_lambda_counts():
    def scaled(factor):
        return [make_pipeline(FunctionTransformer(lambda X: X * factor), LogisticRegression())]

    interrupt(methods=scaled(2))
    assert [rerun(methods=scaled(factor))[0] for factor in (3, 2)] == [0, 3]


def test_what_cannot_be_described_is_not_kept():
    assert fingerprint(threading.Lock()) is None


def test_every_named_method_and_every_container_can_resume():
    methods = make_methods([*CLASSIFIERS, *(f"{name}+c45" for name in SAMPLERS)])
    assert len({fingerprint(m.estimator) for m in methods.values()} - {None}) == len(methods)
    wide = np.tile(X, 500)
    frame = pl.DataFrame(wide[:, :200])
    text = frame.with_columns(kind=pl.lit("a"))
    tables = [wide, wide[:, ::2], sparse.csr_array(wide), frame, text, text.to_pandas()]
    assert len({Problem.of(t, Y, [], "data").fingerprint for t in tables} - {None}) == len(tables)


def test_a_named_folder_serves_longer_and_shorter_runs(tmp_path):
    folder = tmp_path / "kept"
    _, once = rerun(checkpoint=folder)
    kept, twice = rerun(checkpoint=folder, repeats=2, train_shares=[0.5])
    assert (kept, twice) == (4, rerun(repeats=2)[1])
    assert rerun(checkpoint=folder) == (4, once)


def test_a_cache_that_cannot_be_written_costs_only_a_warning(cache):
    cache.parent.touch()
    with pytest.warns(UserWarning, match="could not resume"):
        assert len(rerun()[1]) == 4
