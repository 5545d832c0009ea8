import multiprocessing
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rareclass as rc
from rareclass.geometry import nearest_neighbors
from rareclass.runtime import limits
from rareclass.runtime.threads import thread_map

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals or rlimits")
X = np.random.default_rng(0).normal(size=(6000, 4))
y = np.arange(6000) % 10 == 0


@posix_only
@pytest.mark.parametrize("kind", [rc.SMOTE, rc.RandomOverSampler, rc.SMOTEENN, rc.RBNR])
@pytest.mark.parametrize("count", [10**12, 10**30])
def test_more_rows_than_memory_holds_are_refused(kind, count):
    with pytest.raises(ValueError, match=r"new rows that sampling_strategy asks for would need"):
        kind(sampling_strategy={True: count}).fit_resample(X, y)


def test_more_neighbours_than_memory_holds_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 10**8)
    with pytest.raises(ValueError, match=r"6,000 rows would need 0.2 GB .* limit here is 0.1 GB"):
        nearest_neighbors(X, 1000)


@pytest.mark.parametrize(
    "kind", [rc.EditedNearestNeighbours, rc.AllKNN, rc.ADASYN, rc.CondensedNearestNeighbour]
)
def test_millions_of_neighbours_are_refused(kind):
    with pytest.raises(ValueError, match="at most 5,000 neighbours"):
        kind(n_neighbors=10**7).fit(X, y)


def test_layers_and_rings_beyond_the_rows_cost_nothing():
    few = X[:40], y[:40]
    assert len(rc.DistanceUnderSampler(n_bins=10**12).fit(*few).plan_) == 8
    assert len(rc.ProWSyn(n_layers=10**12).fit(*few).plan_) == 72


def resampled(_=None):
    return rc.RBNR(random_state=0, n_jobs=2).fit_resample(X, y)[0]


def test_calls_from_several_threads_agree():
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(resampled, range(3)):
            np.testing.assert_array_equal(result, resampled())


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_agrees():
    expected = resampled()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(resampled).get(60), expected)


@posix_only
def test_no_task_starts_after_ctrl_c():
    started = []

    def task(number):
        started.append(number)
        if number == 3:
            signal.raise_signal(signal.SIGINT)
        time.sleep(0.005)

    with pytest.raises(KeyboardInterrupt):
        thread_map(task, range(1000), 2)
    assert len(started) < 1000
