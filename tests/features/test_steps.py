"""Each step against an independent answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import RobustScaler, StandardScaler

from isoseg.errors import DataError, OptionError
from isoseg.features import local_std


def rows(values):
    return values.reshape(len(values), -1).T


def signed_log(u):
    return np.sign(u) * np.log1p(abs(u))


@pytest.mark.parametrize(
    ("scaling", "scaler"),
    [
        ("z-score", StandardScaler()),
        ("robust", RobustScaler(unit_variance=True)),
        ("none", StandardScaler(with_mean=False, with_std=False)),
    ],
)
def test_scaling(fit, coast, scaling, scaler):
    table = fit(coast, preset="spectral", scaling=scaling).table
    assert_allclose(table, scaler.fit_transform(rows(coast)), rtol=1e-4, atol=1e-6)


def test_clipping(fit, coast):
    clipped = rows(coast).clip(*np.percentile(rows(coast), [5, 95], axis=0))
    assert_allclose(fit(coast, preset="spectral", clip=5).table, stats.zscore(clipped), atol=1e-5)


def test_log(fit, coast):
    dark, bright = np.percentile(rows(coast), [0.1, 99], axis=0)
    expected = signed_log((rows(coast) - dark) / (1.4 * (bright - dark)))
    assert_allclose(fit(coast, preset="spectral", transform="log", scaling="none").table, expected, rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_power_transforms(fit, seed):
    rng = np.random.default_rng(seed)
    values = np.array([rng.lognormal(3, 0.6, 2000), rng.gamma(4, 9, 2000), 9 - rng.gamma(9, 0.2, 2000)])
    box_cox = fit(values[:, None], preset="spectral", transform="box-cox")
    yeo_johnson = fit(values[:, None], preset="spectral", transform="yeo-johnson")
    for band, row in enumerate(values):
        power = np.clip(stats.boxcox(row)[1], -3, 3)
        assert_allclose(box_cox.table[:, band], stats.zscore(stats.boxcox(row, power)), atol=0.01)
        assert_allclose(
            yeo_johnson.table[:, band], stats.zscore(stats.yeojohnson(stats.zscore(row))[0]), atol=0.01
        )


def test_box_cox_needs_positive_values(fit, coast):
    with pytest.raises(DataError, match=r"blue.*yeo-johnson"):
        fit(coast - 100, transform="box-cox")


@pytest.mark.parametrize(("pca", "whiten"), [(3, 0), (0.99, 0), (2, 1)])
def test_principal_components(fit, coast, pca, whiten):
    expected = PCA(pca, whiten=bool(whiten), svd_solver="full").fit_transform(stats.zscore(rows(coast)))
    table = fit(coast, preset="spectral", pca=pca, whiten=whiten).table
    assert_allclose(table * np.sign((table * expected).sum(axis=0)), expected, rtol=1e-3, atol=1e-4)
    assert np.corrcoef(table[:, 0], coast.sum(axis=0).ravel())[0, 1] > 0


def test_only_cubes_are_reduced_automatically(fit, coast):
    rng = np.random.default_rng(0)
    cube = np.tensordot(rng.random((80, 6)), coast, 1) + rng.normal(size=(80, *coast.shape[1:]))
    assert [len(fit(cube[:bands]).features) for bands in (13, 80)] == [13, 8]


def test_taper(fit, coast):
    scores = stats.zscore(rows(coast))
    knee = 0.5 * np.sqrt(6)
    offsets = scores - np.median(scores, axis=0)
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
    shortened = offsets / lengths * knee * np.log1p(lengths / knee)
    expected = 2 / 3 * knee * signed_log(shortened / (2 / 3 * knee))
    assert_allclose(fit(coast, preset="spectral", taper=0.5).table, expected, atol=1e-5)


def test_indices_use_physical_values(fit, coast):
    _, green, red, nir, swir, last = coast * 0.01 + 0.5
    units = {"scale": 0.01, "offset": 0.5}
    fitted = fit(coast, units=units, preset="spectral", scaling="none", index="NDVI,ndwi,ndbi,6:red")
    expected = [(a - b) / (a + b) for a, b in [(nir, red), (green, nir), (swir, nir), (last, red)]]
    assert fitted.recipe.names[6:] == ("ndvi", "ndwi", "ndbi", "6:red")
    assert_allclose(fitted.features[6:], expected, atol=1e-6)


def test_an_index_is_bounded_where_the_bands_cancel(fit):
    values = np.array([[[0, 5, 5, 3.0]], [[0, -5, -4.999, 1]]])
    assert fit(values, preset="spectral", scaling="none", index="1:2").table[:, 2].tolist() == [0, 0, 1, 0.5]


def test_texture_is_the_deviation_of_brightness_or_of_each_band(fit, coast):
    valid = coast[3] > 20
    fitted = fit(coast, valid, preset="spectral", texture=(3, 9))
    brightness = (coast / coast[:, valid].std(axis=1)[:, None, None]).mean(axis=0)
    assert fitted.recipe.names[6:] == ("texture 3", "texture 9")
    for column, size in zip(fitted.table.T[6:], (3, 9), strict=True):
        assert_allclose(column, stats.zscore(local_std(brightness, size, valid)[valid]), atol=1e-4)
    each = fit(coast, preset="spectral", scaling="none", texture=5, texture_per_band=True)
    assert each.recipe.names[9] == "nir texture 5"
    assert_allclose(each.features[6:], [local_std(band, 5) for band in coast], rtol=1e-6)


def test_weights(fit, coast):
    options = {"preset": "spectral", "index": "ndvi", "texture": 3}
    weighted = fit(coast, weights={"bands": 0.5, "nir": 4, "1": 0, "NDVI": 3, "texture": 0.1}, **options)
    assert_allclose(
        weighted.table, fit(coast, **options).table * [0, 0.5, 0.5, 2, 0.5, 0.5, 3, 0.1], atol=1e-5
    )


@given(
    shape=st.tuples(st.integers(1, 4), st.integers(1, 12), st.integers(2, 40)),
    size=st.sampled_from([3, 5, 9, 15, 31]),
    missing=st.sampled_from([0, 0.4]),
)
def test_denoising_agrees_with_the_obvious_version(fit, shape, size, missing):
    rng = np.random.default_rng(size)
    values, valid = rng.normal(size=shape), rng.random(shape[1:]) >= missing
    valid[0, :2] = True
    fitted = fit(values, valid, preset="spectral", scaling="none", denoise=size)
    expected, usable, step = fitted.patch.values, fitted.patch.valid, fitted.recipe.denoise
    for stride in step.strides:
        shifts = [(dy, dx) for dy in (-stride, 0, stride) for dx in (-stride, 0, stride)]
        others = np.array([np.roll(expected, shift, (1, 2)) for shift in shifts])
        weights = (1 - ((others - expected) ** 2).sum(axis=1) / step.radius**2).clip(0) ** 2
        weights *= [np.roll(usable, shift, (0, 1)) for shift in shifts]
        expected = (others * weights[:, None]).sum(axis=0) / weights.sum(axis=0).clip(1)
    core = expected[:, size // 2 : -(size // 2), size // 2 : -(size // 2)]
    assert_allclose(fitted.table, core[:, valid].T, atol=1e-3)


def test_gaps_are_interpolated_along_the_bands(fit, coast):
    series = np.where(np.random.default_rng(0).random(coast.shape) < 0.4, np.nan, coast)
    valid = ~np.isnan(series).all(axis=0)
    dates = np.arange(6)
    expected = [np.interp(dates, dates[~np.isnan(row)], row[~np.isnan(row)]) for row in series[:, valid].T]
    fitted = fit(
        series, valid, {"scale": 2.0, "offset": 3.0}, preset="spectral", scaling="none", fill_gaps=True
    )
    assert_allclose(fitted.table, np.array(expected) * 2 + 3, rtol=1e-6)
    assert_array_equal(fitted.patch.values, series)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"index": "ndvi"}, "needs the band nir.*band 1, band 2, band 3"),
        ({"index": "1:7"}, "needs the band 7"),
        ({"index": "2:2"}, "twice"),
        ({"index": "evi"}, "must be ndvi"),
        ({"weights": "nir=2"}, "no band, index or group"),
        ({"weights": "texture=2"}, "no band, index or group"),
        ({"weights": "bands=0"}, "nothing to classify"),
        ({"weights": "1=-1"}, "must be names with weights"),
        ({"weights": 2}, "must be names with weights"),
        ({"pca": 4}, "4 components of 3 bands"),
        ({"pca": 1.5}, "must be a count"),
        ({"texture": 4}, "odd"),
    ],
)
def test_impossible_options(fit, coast, options, message):
    with pytest.raises(OptionError, match=message):
        fit(coast[:3], **options)
