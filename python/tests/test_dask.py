"""A real scheduler and two worker processes, on the loopback address."""

import os
import pickle
import signal
import threading
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import log_loss

import gumption

pytestmark = pytest.mark.filterwarnings("ignore::gumption.DataWarning")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": "2GB"}
    # The scheduler serves health checks over HTTP even with the dashboard off.
    local = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=local, **options) as own:
        yield own


@pytest.fixture
def client(cluster):
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    x["town"] = rng.choice(["Gent", "Mons", "Spa"], rows)
    score = x["a"] * x["b"] + 2 * (x["town"] == "Spa") - 0.7 + 0.5 * rng.normal(size=rows)
    return x, pd.Series(np.where(score > 0, "yes", "no"), name="y")


def saved(model, folder):
    model.save(folder / "m.gum")
    return (folder / "m.gum").read_bytes()


def kill_when_busy(client, everyone=False):
    """Kills workers, which the cluster restarts, once a trial is running. Returns their ids."""
    ids, killed = client.run(os.getpid), []

    def watch():
        for _ in range(3000):
            if busy := [worker for worker, tasks in client.processing().items() if tasks]:
                killed.extend(ids.values() if everyone else [ids[busy[0]]])
                for process in killed:
                    os.kill(process, signal.SIGKILL)
                return
            time.sleep(0.01)

    threading.Timer(0.7, watch).start()
    return killed


def test_the_clusters_model_is_the_local_one(client, tmp_path):
    x, y = table(600)
    counts = sparse.random_array((600, 30), density=0.2, rng=0)
    more = {"sample_weight": np.linspace(0.5, 2, 600), "groups": np.arange(600) // 3}
    for data, params, arguments in [(x, {}, more), (counts, {}, {}), (x, {"order_by": "d"}, {})]:
        local = gumption.AutoClassifier(trials=6, random_state=3, **params)
        remote = clone(clone(local).set_params(client=client))
        assert remote.client is client
        ours = saved(remote.fit(data, y, **arguments), tmp_path)
        assert ours == saved(local.fit(data, y, **arguments), tmp_path)
    assert (pickle.loads(pickle.dumps(remote)).predict(x) == local.predict(x)).all()


def test_prediction_maps_over_partitions(client):
    x, y = table(500)
    model, frame = gumption.RandomForestClassifier(5).fit(x, y), dd.from_pandas(x, npartitions=3)
    lazy = [model.predict(frame), model.predict_proba(frame)]
    expected = model.predict(x).tolist(), model.predict_proba(x)
    model.fit(x, y[::-1])
    labels, probabilities = client.gather(client.compute(lazy))
    assert labels.tolist() == expected[0]
    assert probabilities.columns.tolist() == ["no", "yes"]
    assert (probabilities.to_numpy() == expected[1]).all()


def test_a_small_dask_frame_is_gathered(client, tmp_path):
    x, y = table(400)
    lazy = [dd.from_pandas(own, npartitions=3) for own in (x, y)]
    ours = saved(gumption.AutoClassifier(trials=2, client=client).fit(*lazy), tmp_path)
    assert ours == saved(gumption.AutoClassifier(trials=2).fit(x, y), tmp_path)


def test_bagging_comes_near_the_whole_table(client, tmp_path, monkeypatch):
    (x, y), (test_x, test_y) = table(4000), table(2000, seed=1)
    # The first partition never sees one level or one column, and the last has a class of its own.
    x.loc[:999, "town"], x["note"] = x["town"].replace("Gent", "Mons"), None
    x.loc[1000:, "note"], test_x["note"] = np.tile(["p", "q"], 1500), "q"
    y[-3:] = "rare"
    monkeypatch.setattr("gumption._partitions.MEMORY_FACTOR", 1e6)
    lazy = [dd.from_pandas(own, npartitions=4) for own in (x, y)]
    bag = gumption.AutoClassifier(trials=3, client=client).fit(*lazy)
    whole = gumption.AutoClassifier(trials=3).fit(x, y)
    assert {entry["partition"] for entry in bag.leaderboard_} == {0, 1, 2, 3}
    assert "note" in bag.report_["columns"]
    bag.save(tmp_path / "m.gum")
    ours, best = (
        log_loss(test_y, model.predict_proba(test_x), labels=["no", "rare", "yes"])
        for model in (gumption.load(tmp_path / "m.gum"), whole)
    )
    assert ours < 1.2 * best


def test_partitions_sorted_by_the_target_are_refused(client):
    x, _ = table(2000)
    frame = dd.from_pandas(x.sort_values("a", ignore_index=True), npartitions=4)
    model = gumption.AutoRegressor(trials=1, client=client, bagging=True)
    with pytest.raises(ValueError, match="differs too much"):
        model.fit(frame.drop(columns="a"), frame["a"])
    frame = frame.shuffle(on_index=True, shuffle_method="tasks")
    assert model.fit(frame.drop(columns="a"), frame["a"]).report_["rows"] == 2000


def test_a_killed_worker_does_not_break_the_budget(client):
    x, y = table(5000)
    killed, start = kill_when_busy(client), time.monotonic()
    model = gumption.AutoClassifier(8, client=client).fit(x, y)
    assert time.monotonic() - start < 8.8
    assert killed
    assert not any("lost" in skip["reason"] for skip in model.report_["skipped"])
    assert model.score(*table(1000, seed=1)) > 0.8


def test_losing_every_worker_changes_nothing(client, tmp_path):
    x, y = table(3000)
    killed = kill_when_busy(client, everyone=True)
    ours = saved(gumption.AutoClassifier(trials=8, client=client).fit(x, y), tmp_path)
    assert len(killed) == 2
    assert ours == saved(gumption.AutoClassifier(trials=8).fit(x, y), tmp_path)
