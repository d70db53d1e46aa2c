"""Pixels to feature vectors, on arrays only."""

from isoseg.features.deviation import local_std
from isoseg.features.fitting import fit_recipe
from isoseg.features.patch import Patch
from isoseg.features.recipe import Recipe
from isoseg.features.request import check_request, halo_for

__all__ = ["Patch", "Recipe", "check_request", "fit_recipe", "halo_for", "local_std"]
