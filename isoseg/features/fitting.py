"""Fit a recipe to a sample of a scene."""

import numpy as np

from isoseg.bands import BandSet
from isoseg.features.patch import Patch
from isoseg.features.recipe import Recipe
from isoseg.options.features import FeatureOptions


def halo_for(options: FeatureOptions) -> int:
    """The pixels of context that these resolved options need on each side."""
    return 0


def fit_recipe(options: FeatureOptions, bands: BandSet, sample: list[tuple[Patch, np.ndarray]]) -> Recipe:
    values = np.concatenate([patch.values[:, chosen] for patch, chosen in sample], axis=1)
    physical = [row * np.float64(band.scale) + band.offset for row, band in zip(values, bands.used, strict=True)]
    return Recipe(
        tuple(band.label for band in bands.used),
        tuple(float(row.mean()) for row in physical),
        tuple(float(row.std()) or 1.0 for row in physical),
    )
