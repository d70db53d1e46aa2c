import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import grown, read, tiled, write

import isoseg
from isoseg.errors import DataError, OptionError
from isoseg.io.read.layered import LayeredScene
from isoseg.pipeline.lattice import Lattice


@given(
    st.integers(600, 200_000),
    st.floats(0.3, 3),
    st.sampled_from([0, 2, 7, 30]),
    st.sampled_from([2**15, 2**18]),
)
def test_no_square_of_a_quarter_percent_fits_between_sampled_lines(height, aspect, halo, count):
    shape = height, int(height * aspect)
    lattice = Lattice.spread(count, shape, halo)
    for axis, length in zip((lattice.rows, lattice.cols), shape, strict=True):
        gaps = np.diff([-1, *axis.lines[axis.sampled], length])
        assert gaps.max() <= np.sqrt(0.0025 * shape[0] * shape[1])
    assert 0.8 * min(count, shape[0] * shape[1]) <= lattice.count <= 1.05 * count


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"sample": 5000}, lambda valid: 5000),
        ({"sample": "all"}, lambda valid: valid.sum()),
        ({"sample": 10**7}, lambda valid: valid.sum()),
        ({"downsample": 4}, lambda valid: valid[::4, ::4].sum()),
    ],
)
def test_the_sample_has_the_size_asked_for(scene, options, expected):
    model = isoseg.fit(scene, classes=3, algorithm="classic", max_iter=1, **options)
    assert model.clustering.sizes.sum() == expected(read(scene) > 0)


def test_sampled_pixels_have_their_full_resolution_texture(scene):
    options = {"classes": 1, "algorithm": "classic", "texture": 5}
    model = isoseg.fit(scene, downsample=11, **options)
    table, _, valid = isoseg.load_features(scene, preset="spectral", scaling="none", texture=5)
    planes = np.full((*valid.shape, table.shape[1]), np.nan)
    planes[valid] = table
    np.testing.assert_allclose(model.centres[0], np.nanmean(planes[::11, ::11], axis=(0, 1)), rtol=1e-4)


@pytest.mark.parametrize("corner", [(0, 1394), (700, 700), (1394, 1394), (459, 971)])
def test_a_rare_distinct_cover_gets_its_own_class(olinda, corner, tmp_path):
    values = grown(olinda, (1500, 1500))
    patch = np.s_[corner[0] : corner[0] + 106, corner[1] : corner[1] + 106]
    noise = np.random.default_rng(0).integers(0, 200, (6, 106, 106))
    values[:, *patch] = np.array([15000, 11000, 15000, 9000, 15000, 9000])[:, None, None] + noise
    labels = read(
        isoseg.classify(write(tmp_path / "s.tif", values, nodata=0), tmp_path / "m.tif", classes=8).path
    )
    own = labels == np.bincount(labels[patch].ravel()).argmax()
    assert own[patch].mean() > 0.98
    assert own[patch].sum() > 0.9 * own.sum()


def test_a_speck_of_data_in_an_empty_mosaic_is_found(olinda, tmp_path):
    values = np.zeros((1, 4000, 4000), np.uint8)
    values[:, 1234:1239, 3001:3006] = read(olinda)[:5, :5]
    path = write(tmp_path / "mosaic.tif", values, nodata=0, sparse_ok=True, **tiled(256))
    result = isoseg.classify(path, tmp_path / "map.tif", classes=3, preset="spectral")
    assert result.model.clustering.sizes.sum() == sum(item.pixels for item in result.classes) == 25


def test_a_sample_beyond_the_budget_is_refused_with_the_least_that_works(scene):
    with pytest.raises(OptionError, match=r"needs \d+M") as refusal:
        isoseg.fit(scene, sample="all", memory="350M", classes=2)
    least = str(refusal.value).split()[3]
    assert isoseg.fit(scene, sample="all", memory=least, classes=2).n_classes == 2


def test_a_step_that_meets_no_pixel_says_so(scene):
    with pytest.raises(DataError, match="smaller step"):
        isoseg.fit(scene, downsample=5000)


def test_a_few_strips_read_alone_give_the_model_that_whole_tiles_do(olinda, tmp_path, monkeypatch):
    values, options = grown(olinda, (400, 9000)), {"classes": 5, "preset": "spectral", "sample": 3000}
    expected = isoseg.fit(write(tmp_path / "tiles.tif", values, nodata=0, **tiled(256)), **options)
    windows, read_window = [], LayeredScene.read
    monkeypatch.setattr(LayeredScene, "read", lambda scene, at: windows.append(at) or read_window(scene, at))
    model = isoseg.fit(write(tmp_path / "strips.tif", values, nodata=0, compress="deflate"), **options)
    assert model.to_dict() == expected.to_dict()
    assert {window.shape[0] for window in windows} == {1}
