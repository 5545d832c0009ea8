"""Threads, forks, Ctrl-C and sizes that cannot fit."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rareclass as rc
from benchmarks.shapes import dense
from rareclass.classifiers.waiting import interruptible

X, Y = dense(150, 4, rare=0.2)


def chances(name):
    model = getattr(rc, name)(random_state=0, n_jobs=2, cv=2)
    if "n_estimators" in model.get_params():
        model.set_params(n_estimators=3)
    return model.fit(X, Y).predict_proba(X)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_a_forked_worker_get_the_same_models():
    names = ["KELMClassifierCV", "WUSVMClassifier", "CWBUSCClassifier", "BalancedBaggingClassifier"]
    expected = list(map(chances, names))
    with ThreadPoolExecutor(4) as threads:
        assert_array_equal(list(threads.map(chances, names * 2)), expected * 2)
    with multiprocessing.get_context("fork").Pool(1) as worker:
        assert_array_equal(worker.map_async(chances, names).get(60), expected)


def test_ctrl_c_does_not_wait_for_a_long_call():
    released, main = threading.Event(), threading.get_ident()
    timer = threading.Timer(0.05, signal.pthread_kill, (main, signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interruptible(lambda: (timer.start(), released.wait(60)))
    finally:
        signal.signal(signal.SIGINT, before)
        released.set()
    assert interruptible(lambda: 3) == 3
    with pytest.raises(ZeroDivisionError):
        interruptible(lambda: 1 / 0)


@pytest.mark.parametrize(
    ("model", "n_classes", "message"),
    [
        (rc.KELMClassifier(n_landmarks=2000), 2, "2,000 landmarks"),
        (rc.ELMClassifier(2000), 2, "2,000 hidden units"),
        (rc.KELMClassifierCV(), 100, "candidates' scores"),
        (rc.C45Classifier(), 1500, "3,000 rows for 1,500 classes"),
    ],
)
def test_what_cannot_fit_in_memory_is_refused(monkeypatch, model, n_classes, message):
    monkeypatch.setattr("rareclass.runtime.limits.memory_limit", lambda: 1e8)
    with pytest.raises(ValueError, match=f"{message} .*would need"):
        model.fit(dense(3000, 2)[0], np.arange(3000) % n_classes)
