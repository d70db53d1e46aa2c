import math
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

from isoseg.executor import Executor, usable_cores
from isoseg.io.scene import Pixels
from isoseg.palette import distinct_colors
from isoseg.pipeline.chunks import Chunk
from isoseg.pipeline.region import Region
from isoseg.pipeline.store import TileStore
from isoseg.tiles import Window, tiles_over

shapes = st.tuples(st.integers(1, 40), st.integers(1, 40))


@given(shapes, shapes, st.integers(0, 50))
def test_a_region_is_mirrored_as_numpy_pads(shape, chunk, halo):
    values = np.random.default_rng(0).integers(0, 9, (2, *shape))
    pieces = [
        (tile, Pixels(values[:, *tile.slices], values[0][tile.slices] % 2))
        for tile in tiles_over(shape, chunk)
    ]
    cut, valid = Region(Window.whole(shape), pieces).cut(Window.whole(shape).grown(halo))
    assert_array_equal(cut, np.pad(values, ((0, 0), (halo, halo), (halo, halo)), "symmetric"))
    assert_array_equal(valid, cut[0] % 2 == 0)


@given(shapes, st.floats(0, 1), st.integers(0, 99))
def test_a_cropped_chunk_loses_no_valid_pixel_and_no_reason(shape, share, seed):
    rng, window = np.random.default_rng(seed), Window.whole(shape).shifted(7, 3)
    values = rng.integers(0, 999, (2, *shape))
    excluded = rng.integers(1, 2 + seed % 2, shape, np.uint8) * (rng.random(shape) >= share**8)
    chunk = Chunk.cropped(window, Pixels(values, excluded))
    cut, valid = Region(window, [chunk.piece]).cut(window)
    assert_array_equal(valid, excluded == 0)
    assert_array_equal(cut[:, valid], values[:, valid])
    lines = chunk.lines(np.arange(7, window.bottom, 2), np.arange(3, window.right, 3))
    assert_array_equal(lines.excluded, excluded[::2, ::3])
    assert_array_equal(lines.values[:, lines.valid], values[:, ::2, ::3][:, lines.valid])


@pytest.mark.parametrize("memory", [1, 500_000, 2**30], ids=["on disk", "in both", "in memory"])
def test_a_store_gives_back_any_window(memory, tmp_path):
    values = np.random.default_rng(0).integers(0, 9999, (700, 1100), np.int16)
    with TileStore(values.shape, values.dtype, memory, tmp_path) as store:
        for tile in tiles_over(values.shape, (90, 600)):
            store.put(tile, values[tile.slices])
        for window in tiles_over(values.shape, (333, 257)):
            assert_array_equal(store.read(window), values[window.slices])
    assert not any(tmp_path.iterdir())


def test_the_map_is_ordered_and_takes_items_only_as_needed():
    taken = []
    with Executor(3) as executor:
        items = (taken.append(number) or number for number in range(100))
        for number, (square, thread) in enumerate(
            executor.map(lambda n: (n * n, threading.get_ident()), items)
        ):
            assert square == number**2
            assert thread != threading.get_ident()
            assert len(taken) <= number + 1 + 4 * 3


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "50000 100000"}, True),
        ({"cpu.max": "max 100000"}, False),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, True),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, False),
    ],
)
def test_a_containers_quota_limits_the_cores(files, limited, tmp_path):
    (tmp_path / "cpu").mkdir()
    unlimited = usable_cores(tmp_path / "empty")
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == (1 if limited else unlimited)


@pytest.mark.parametrize(("count", "least_distance"), [(8, 10), (30, 5), (255, 1)])
def test_classes_that_want_one_colour_are_told_apart(count, least_distance):
    from scipy.spatial.distance import pdist
    from skimage.color import rgb2lab

    colors = distinct_colors(np.tile([40, 120, 60], (count, 1)), np.arange(count))
    rgb = np.array([list(bytes.fromhex(color[1:])) for color in colors], np.uint8)
    assert pdist(rgb2lab(rgb)).min() > least_distance


@given(shapes, shapes, st.floats(0, 1), st.integers(0, 99))
def test_a_valid_box_is_the_extent_of_the_valid_pixels(shape, chunk, share, seed):
    excluded = (np.random.default_rng(seed).random(shape) >= share**8).astype(np.uint8)
    pieces = [
        (at, Pixels(excluded[None, *at.slices], excluded[at.slices])) for at in tiles_over(shape, chunk)
    ]
    box = Region(Window.whole(shape), pieces).valid_box(Window.whole(shape))
    assert ([box.slices] if box else []) == ndimage.find_objects(1 - excluded)


@pytest.mark.parametrize("threads", [1, 3])
def test_shared_work_keeps_its_order_and_its_errors(threads):
    with Executor(threads) as executor:
        assert executor.share(math.isqrt, [n * n for n in range(500)]) == list(range(500))
        with pytest.raises(ValueError):
            executor.share(math.isqrt, [1] * 250 + [-1] + [1] * 250)
