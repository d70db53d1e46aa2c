import sys
import threading
from collections import Counter

import pytest
from making import grown, write
from numpy.testing import assert_array_equal

from isoseg.errors import FileError
from isoseg.io.opening import open_scene
from isoseg.io.read.layered import LayeredScene
from isoseg.options.classify import SceneOptions
from isoseg.options.running import RunOptions
from isoseg.pipeline import read_ahead
from isoseg.pipeline.budget import Demand
from isoseg.pipeline.run import start_run


@pytest.fixture(scope="module")
def path(olinda, tmp_path_factory):
    return write(tmp_path_factory.mktemp("ahead") / "scene.tif", grown(olinda, (1100, 1100)), tiled=True)


def ahead(scene, monkeypatch, **options):
    """Stays in the block until a read has begun, if one is to."""
    begun, plain_read = threading.Event(), LayeredScene.read
    with monkeypatch.context() as patch:
        patch.setattr(LayeredScene, "read", lambda *args: begun.set() or plain_read(*args))
        patch.delitem(sys.modules, "numba", raising=False)
        with read_ahead.reading_ahead(scene, RunOptions(**options)) as decoded:
            begun.wait(0.5)
    return decoded


def test_chunks_read_ahead_are_not_decoded_again(path, monkeypatch):
    scene = open_scene([path], SceneOptions())
    decoded = ahead(scene, monkeypatch, threads=2)
    windows = {chunk.window for chunk in decoded}
    with start_run(RunOptions(), Demand(), [scene]) as run:
        source, reads, plain_read = run.scenes[0], Counter(), scene.read
        source.take_over(decoded)
        scene.read = lambda window: reads.update([window]) or plain_read(window)
        values, valid = source.region(source.bounds).cut(source.bounds)
        assert windows and set(reads) == set(run.chunks(source)) - windows
    assert_array_equal(values[:, valid], plain_read(source.bounds).values[:, valid])


@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 2, "memory": "277M"}])
def test_nothing_is_read_ahead_without_a_spare_thread_and_memory(path, options, monkeypatch):
    assert ahead(open_scene([path], SceneOptions()), monkeypatch, **options) == []


def test_a_failed_read_is_not_lost(path, monkeypatch):
    def fail(*args):
        raise FileError("damaged")

    scene = open_scene([path], SceneOptions())
    monkeypatch.setattr(LayeredScene, "read", fail)
    with pytest.raises(FileError, match="damaged"):
        ahead(scene, monkeypatch, threads=2)


@pytest.mark.parametrize(("threads", "expected"), [(1, False), (2, True)])
def test_chunks_decoded_during_the_fit_are_not_decoded_again(path, threads, expected):
    scene = open_scene([path], SceneOptions())
    begun, reads, plain_read = threading.Event(), Counter(), scene.read
    scene.read = lambda window: reads.update([window]) or begun.set() or plain_read(window)
    with start_run(RunOptions(threads=threads), Demand(), [scene]) as run:
        source = run.scenes[0]
        with read_ahead.reading_on(run):
            assert begun.wait(5 if expected else 0.2) == expected
        source.region(source.bounds)
        assert reads == Counter(run.chunks(source))
