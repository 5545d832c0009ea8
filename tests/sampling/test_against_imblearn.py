"""imbalanced-learn as the oracle for names, defaults and the deterministic samplers' rows."""

import inspect

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

import rareclass

imblearn = pytest.importorskip("imblearn")

PEERS = {
    name: getattr(module, name)
    for module in (imblearn.over_sampling, imblearn.under_sampling, imblearn.combine)
    for name in module.__all__
}
MANHATTAN = NearestNeighbors(n_neighbors=4, metric="manhattan")


def table(weights, rows=500):
    settings = {"n_informative": 4, "n_redundant": 0, "flip_y": 0.03, "random_state": 0}
    return make_classification(rows, 6, n_classes=len(weights), weights=list(weights), **settings)


@pytest.mark.parametrize("name", PEERS)
def test_module_parameters_and_defaults_are_the_same(name):
    module = getattr(rareclass, PEERS[name].__module__.split(".")[1])
    ours = inspect.signature(getattr(module, name)).parameters
    for key, parameter in inspect.signature(PEERS[name]).parameters.items():
        assert parameter.default in (ours[key].default, parameter.empty)
        assert ours[key].kind == parameter.kind


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("weights", [(0.85, 0.15), (0.3, 0.1, 0.6)])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("TomekLinks", {}),
        ("TomekLinks", {"sampling_strategy": "all"}),
        ("TomekLinks", {"sampling_strategy": [1]}),
        ("EditedNearestNeighbours", {}),
        ("EditedNearestNeighbours", {"kind_sel": "mode", "n_neighbors": 4}),
        ("EditedNearestNeighbours", {"n_neighbors": NearestNeighbors(n_neighbors=6)}),
        ("EditedNearestNeighbours", {"n_neighbors": MANHATTAN, "sampling_strategy": "majority"}),
        ("RepeatedEditedNearestNeighbours", {}),
        ("RepeatedEditedNearestNeighbours", {"n_neighbors": 9}),
        ("RepeatedEditedNearestNeighbours", {"max_iter": 2, "sampling_strategy": "majority"}),
        ("AllKNN", {}),
        ("AllKNN", {"n_neighbors": 9, "allow_minority": True}),
        ("NearMiss", {}),
        ("NearMiss", {"n_neighbors": MANHATTAN}),
        ("NearMiss", {"version": 2}),
        ("NearMiss", {"version": 2, "n_neighbors": MANHATTAN}),
        ("NearMiss", {"version": 3, "n_neighbors_ver3": 8}),
        ("ClusterCentroids", {"estimator": KMeans(random_state=0), "voting": "soft"}),
    ],
)
def test_the_same_rows_come_back(name, settings, weights, container):
    X, y = table(weights)
    ours = getattr(rareclass, name)(scale=False, **settings)
    peer = PEERS[name](**settings)
    found, expected = (
        np.sort(sparse.csr_array(sampler.fit_resample(container(X), y)[0]).toarray(), axis=0)
        for sampler in (ours, peer)
    )
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert ours.sampling_strategy_ == peer.sampling_strategy_
    assert getattr(ours, "n_iter_", None) == getattr(peer, "n_iter_", None)


def test_the_same_rows_are_in_danger():
    X, y = table((0.3, 0.1, 0.6))
    ours, peer = rareclass.BorderlineSMOTE(scale=False), PEERS["BorderlineSMOTE"]()
    for sampler in (ours, peer):
        sampler.fit_resample(X, y)
    np.testing.assert_equal(ours.in_danger_indices, peer.in_danger_indices)


@pytest.mark.parametrize("name", ["SMOTE", "RandomUnderSampler"])
@pytest.mark.parametrize("strategy", ["auto", "all", "not majority", "not minority", 0.37])
def test_the_same_counts_are_asked_for(name, strategy):
    X, y = table((0.85, 0.15) if strategy == 0.37 else (0.3, 0.1, 0.6))
    ours, peer = (
        kind(sampling_strategy=strategy) for kind in (getattr(rareclass, name), PEERS[name])
    )
    assert ours.fit(X, y).sampling_strategy_ == peer.fit(X, y).sampling_strategy_


@pytest.mark.parametrize("name", PEERS)
def test_our_samplers_work_in_its_pipeline(name):
    X, y = table((0.8, 0.2), rows=120)
    sampler = getattr(rareclass, name)()
    if "random_state" in sampler.get_params():
        sampler.set_params(random_state=0)
    pipeline = imblearn.pipeline.make_pipeline(sampler, LogisticRegression()).fit(X, y)
    alone = LogisticRegression().fit(*sampler.fit_resample(X, y))
    np.testing.assert_allclose(pipeline.predict_proba(X), alone.predict_proba(X))
