import numpy as np
import pytest
import rasterio.features
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import label

from isoseg.errors import OptionError
from isoseg.postprocess import sieve, sieve_halo, sieve_tile
from isoseg.tiles import Window, tiles_over

CONNECTIVITIES = pytest.mark.parametrize("connectivity", [4, 8])
SIDES, CORNERS = [(-1, 0), (0, -1), (0, 1), (1, 0)], [(-1, -1), (-1, 1), (1, -1), (1, 1)]


@st.composite
def maps(draw, longest):
    """Blobs, specks and nodata in varying measure."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape, classes = random.integers(1, longest, 2), random.integers(2, 6)
    blobs = ndimage.gaussian_filter(
        random.random((classes, *shape)), random.choice([0, 0.7, 1.5]), axes=(1, 2)
    )
    return ((blobs.argmax(0) + 1) * (random.random(shape) >= random.choice([0, 0.05, 0.4]))).astype(np.uint8)


def slow_sieve(labels, min_area, connectivity):
    labels, bars = np.pad(labels, 1), [min_area]
    while bars[0] // 5 >= 4:
        bars.insert(0, bars[0] // 5)
    for bar in bars:
        for value in np.unique(labels[labels != 0]):
            patches = label(labels == value, connectivity=connectivity // 4)
            for number in np.flatnonzero(np.bincount(patches.ravel())[1:] < bar) + 1:
                y, x = np.nonzero(patches == number)
                for steps in [SIDES, CORNERS][: connectivity // 4]:
                    around = np.concatenate([labels[y + dy, x + dx] for dy, dx in steps])
                    if len(around := around[(around != 0) & (around != value)]):
                        labels[y, x] = np.bincount(around).argmax()
                        break
    return labels[1:-1, 1:-1]


def patch_areas(labels, connectivity):
    """The area of each pixel's patch."""
    patches = label(labels, connectivity=connectivity // 4)
    return np.bincount(patches.ravel())[patches]


def tile_by_tile(labels, side, halo, min_area, connectivity):
    """The sieved map, and the widest halo that a tile asked for."""
    whole, result, widest = Window.whole(labels.shape), np.empty_like(labels), 0
    for tile in tiles_over(labels.shape, (side, side)):
        for margin in (halo * 2**power for power in range(20)):
            seen = tile.grown(margin).clipped(whole)
            open_sides = tuple(edge != end for edge, end in zip(seen, whole, strict=True))
            core = tile.shifted(-seen.top, -seen.left)
            part = sieve_tile(labels[seen.slices], core, open_sides, min_area, connectivity, 0)
            if part is not None:
                break
        result[tile.slices], widest = part, max(widest, margin)
    return result, widest


@CONNECTIVITIES
@given(labels=maps(30), min_area=st.sampled_from([0, 1, 2, 3, 10, 20, 50, 120]))
def test_sieve_equals_the_obvious_version(labels, min_area, connectivity):
    result = sieve(labels, min_area, connectivity=connectivity, nodata=0)
    np.testing.assert_array_equal(result, slow_sieve(labels, min_area, connectivity))


@CONNECTIVITIES
@given(labels=maps(40), min_area=st.integers(2, 300))
def test_large_patches_stay_and_only_islands_are_left_small(labels, min_area, connectivity):
    result = sieve(labels, min_area, connectivity=connectivity, nodata=0)
    kept = (patch_areas(labels, connectivity) >= min_area) | (labels == 0)
    np.testing.assert_array_equal(result[kept], labels[kept])
    small = (patch_areas(result, connectivity) < min_area) & (labels != 0)
    islands = patch_areas(labels != 0, connectivity)
    np.testing.assert_array_equal(patch_areas(result, connectivity)[small], islands[small])


@CONNECTIVITIES
@given(labels=maps(70), side=st.integers(5, 30), min_area=st.sampled_from([2, 4, 10, 25, 110]))
def test_tiles_equal_the_whole(labels, side, min_area, connectivity):
    tiled, _ = tile_by_tile(labels, side, 1, min_area, connectivity)
    np.testing.assert_array_equal(tiled, sieve(labels, min_area, connectivity=connectivity, nodata=0))


@CONNECTIVITIES
@pytest.mark.parametrize("min_area", [10, 50])
def test_a_real_map(real_map, min_area, connectivity):
    ours = sieve(real_map, min_area, connectivity=connectivity)
    assert patch_areas(ours, connectivity).min() >= min_area
    gdal = rasterio.features.sieve(real_map, min_area, connectivity=connectivity)
    assert (ours != real_map).sum() <= (gdal != real_map).sum()
    tiled, widest = tile_by_tile(real_map, 100, sieve_halo(min_area), min_area, connectivity)
    np.testing.assert_array_equal(tiled, ours)
    assert widest == sieve_halo(min_area)


def test_a_bar_above_every_patch_still_gives_a_map_that_resembles_the_original(real_map):
    land = real_map[:, :250]
    assert patch_areas(land, 8).max() < 10_000
    result = sieve(land, 10_000)
    assert patch_areas(result, 8).min() >= 10_000
    assert (result == land).mean() > np.bincount(land.ravel()).max() / land.size


@pytest.mark.parametrize("min_area", [10, 40_000])
def test_a_checkerboard_ends_and_needs_no_wide_halo(min_area):
    board = (np.indices((600, 600)).sum(0) % 2 + 1).astype(np.uint8)
    result, widest = tile_by_tile(board, 300, 4, min_area, 4)
    assert (result == 2).all()
    assert widest == 4


def test_a_patch_joins_its_longest_border_not_its_largest_neighbour():
    labels = np.array([[1, 1, 1, 1, 2, 2], [1, 1, 1, 1, 3, 2], [1, 1, 1, 1, 2, 2]])
    assert sieve(labels, 2)[1, 4] == 2


@pytest.mark.parametrize(
    "keywords", [{"min_area": -1}, {"min_area": "1ha"}, {"min_area": 5, "connectivity": 6}]
)
def test_impossible_options_are_refused(keywords):
    with pytest.raises(OptionError, match=f"`{list(keywords)[-1]}`"):
        sieve(np.ones((3, 3), int), **keywords)


def test_a_large_array_equals_one_pass_over_the_whole(real_map):
    large = np.pad(real_map, ((0, 800), (0, 900)), "symmetric")
    whole = sieve_tile(large, Window.whole(large.shape), (False,) * 4, 50)
    np.testing.assert_array_equal(sieve(large, 50), whole)
