from types import SimpleNamespace

import numpy as np
import pytest
import rasterio

from isoseg.bands import Band, BandSet
from isoseg.features import Patch, fit_recipe, halo_for
from isoseg.options.features import FeatureOptions
from isoseg.options.presets import resolve

LANDSAT = ("blue", "green", "red", "nir", "swir16", "swir22")


def band_set(count, **units):
    names = LANDSAT if count == 6 else (None,) * count
    return BandSet(tuple(Band(i + 1, common_name=name, **units) for i, name in enumerate(names)), count)


def padded(values, valid, halo):
    grown = np.pad(values, ((0, 0), (halo, halo), (halo, halo)), "symmetric")
    return Patch(grown, np.pad(valid, halo, "symmetric"), np.zeros((1, 1)), np.zeros((1, 1)))


@pytest.fixture(scope="session")
def fit():
    """Fit options to a whole array. Gives the recipe, the patch, the bands and the features."""

    def fit(values, valid=None, units=None, **keywords):
        valid = np.ones(values.shape[1:], bool) if valid is None else valid
        options, bands = resolve(FeatureOptions(**keywords)), band_set(len(values), **units or {})
        patch = padded(values, valid, halo_for(options))
        recipe = fit_recipe(options, bands, [(patch, valid)])
        assert recipe.halo == halo_for(options)
        features = recipe.compute(patch, bands)
        assert features.shape == (len(recipe.names), *valid.shape)
        assert features.dtype == np.float32 and features.flags.c_contiguous and np.isfinite(features).all()
        table = features[:, valid].T.astype(np.float64)
        return SimpleNamespace(
            options=options, recipe=recipe, patch=patch, bands=bands, features=features, table=table
        )

    return fit


@pytest.fixture(scope="session")
def coast(olinda):
    """Town, beach and sea: (6, 70, 90) float64."""
    with rasterio.open(olinda) as source:
        return source.read(window=((150, 220), (250, 340)), out_dtype="float64")
