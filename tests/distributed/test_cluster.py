"""On two worker processes, of which one is ended in the middle of a run."""

import os
from pathlib import Path

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import rareclass
from rareclass import distributed


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        **settings,
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def run_all(X, y):
    rbnr = distributed.RBNR(random_state=0, sample_size=300)
    samplers = {
        "rbnr": rbnr,
        "boundary": distributed.WeightedBoundaryUnderSampler(random_state=0, sample_size=300),
        "tomek": distributed.TomekLinks(),
        "enn": distributed.EditedNearestNeighbours(),
    }
    results = {name: each.fit_resample(X, y)[0].compute() for name, each in samplers.items()}
    scores = distributed.KELMClassifier(n_landmarks=60).fit(X, y).predict_proba(X).compute()
    return results | {"levels": rbnr.safe_levels_.to_frame(), "kelm": scores}


def test_a_cluster_agrees_with_one_machine_and_survives_a_lost_worker(
    client, make_table, partitioned, tmp_path
):
    table = make_table().sort_values("label", ignore_index=True)
    X, y = partitioned(table)
    with dask.config.set(scheduler=client):
        calm = run_all(X, y)
    plain = table.drop(columns="label"), table["label"]
    levels = rareclass.RBNR().fit(*plain).safe_levels_
    assert calm["levels"][0].tolist() == levels[levels >= 0].tolist()
    for name, peer in [("tomek", rareclass.TomekLinks), ("enn", rareclass.EditedNearestNeighbours)]:
        assert calm[name].index.tolist() == peer().fit(*plain).sample_indices_.tolist()
    expected = rareclass.KELMClassifier(n_landmarks=60).fit(*plain).predict_proba(plain[0])
    np.testing.assert_allclose(calm["kelm"], expected, atol=1e-6)

    def read_or_die(part, log=str(tmp_path / "reads")):
        """Dies in the last pass of RBNR, when the workers hold its masks."""
        with open(log, "a") as file:
            file.write(".")
        if len(part) == 600 and os.path.getsize(log) > 35 and not os.path.exists(log + ".died"):
            Path(log + ".died").touch()
            os._exit(1)
        return part

    with dask.config.set(scheduler=client):
        troubled = run_all(X.map_partitions(read_or_die, meta=plain[0][:0]), y)
    assert (tmp_path / "reads.died").exists()
    for name, result in calm.items():
        assert_frame_equal(troubled[name], result, check_exact=True)
