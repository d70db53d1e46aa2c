"""On a real Dask cluster: a scheduler and two worker processes, on loopback."""

import socket

import psutil
import pytest
from distributed import Client, LocalCluster
from making import grown, read, tiled, write
from numpy.testing import assert_array_equal
from rasterio.env import get_gdal_config

import isoseg
from isoseg import progress
from isoseg.errors import FileError, OptionError

OPTIONS = {"classes": 6, "texture": 3, "smooth": 3}


def local_cluster(workers):
    return LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def expected(scene, tmp_path_factory):
    return read(isoseg.classify(scene, tmp_path_factory.mktemp("threads") / "map.tif", **OPTIONS).path)


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_labels_equal_the_threaded_runs(client, scene, expected, tmp_path):
    before = tasks_done(client)
    result = isoseg.classify(scene, tmp_path / "map.tif", scheduler=client.scheduler.address, **OPTIONS)
    assert_array_equal(read(result.path), expected)
    assert all(count > before[worker] for worker, count in tasks_done(client).items())


def test_workers_keep_neither_blocks_nor_chunks_after_a_job(client, olinda, tmp_path):
    def mebibytes():
        return sum(client.run(lambda: psutil.Process().memory_info().rss).values()) / 2**20

    options = {"classes": 4, "preset": "spectral", "scheduler": client}
    isoseg.classify(write(tmp_path / "small.tif", grown(olinda, (600, 600))), tmp_path / "a.tif", **options)
    large = write(tmp_path / "large.tif", grown(olinda, (4000, 4000)), nodata=0, **tiled(512))
    before, settings = mebibytes(), client.run(get_gdal_config, "GDAL_CACHEMAX")
    isoseg.classify(large, tmp_path / "b.tif", **options)
    assert mebibytes() - before < large.stat().st_size / 2**20 / 2
    assert client.run(get_gdal_config, "GDAL_CACHEMAX") == settings


def test_clean_and_each_run_there_too(client, scene, olinda, tmp_path):
    def maps(folder, **running):
        first, second = isoseg.classify([olinda, olinda], folder, each=True, classes=4, **running).maps
        return read(second.path), read(isoseg.clean(first.path, folder / "clean.tif", **running).path)

    assert_array_equal(maps(tmp_path / "cluster", scheduler=client), maps(tmp_path / "threads"))


def test_a_lazy_xarray_prediction_runs_there(client, scene, tmp_path):
    import rioxarray

    result = isoseg.classify(scene, tmp_path / "map.tif", classes=5)
    lazy = isoseg.predict(rioxarray.open_rasterio(scene, chunks=512), model=result.model)
    assert_array_equal(client.compute(lazy.data).result(), read(result.path))


def test_a_worker_that_cannot_see_the_input_says_so(client, scene, tmp_path):
    copy = tmp_path / "gone.tif"
    copy.write_bytes(scene.read_bytes())
    token = progress.listener.set(lambda *_: copy.unlink(missing_ok=True))
    with pytest.raises(FileError, match=r"Dask worker.*gone\.tif"):
        isoseg.classify(copy, tmp_path / "map.tif", scheduler=client)
    progress.listener.reset(token)
    assert not any(tmp_path.iterdir())


def test_regions_are_refused(client, photo, tmp_path):
    with pytest.raises(OptionError, match="not on a cluster"):
        isoseg.classify(photo, tmp_path / "map.tif", regions=5, scheduler=client)


def test_labels_survive_a_worker_killed_half_way(client, scene, expected, tmp_path):
    import os

    victim = psutil.Process(min(client.run(os.getpid).values()))

    def kill(stage, done, total):
        if stage == "Labelling" and done == 1:
            victim.kill()

    token = progress.listener.set(kill)
    result = isoseg.classify(scene, tmp_path / "map.tif", scheduler=client, **OPTIONS)
    progress.listener.reset(token)
    victim.wait(10)
    assert_array_equal(read(result.path), expected)


def test_an_absent_scheduler_or_workers_are_named(olinda, tmp_path, monkeypatch):
    monkeypatch.setattr("isoseg.cluster._PATIENCE", 1)
    with socket.socket() as unused, pytest.raises(FileError, match="no Dask scheduler answers"):
        unused.bind(("127.0.0.1", 0))
        isoseg.classify(olinda, tmp_path / "map.tif", scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    with local_cluster(0) as idle, pytest.raises(FileError, match="no workers"):
        isoseg.classify(olinda, tmp_path / "map.tif", scheduler=idle.scheduler_address)
    assert not any(tmp_path.iterdir())
