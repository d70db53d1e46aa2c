"""Pixels to feature vectors, on arrays only."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that reading a recipe does not import Numba.
_HOMES = {
    "Patch": "patch",
    "Recipe": "recipe",
    "check_request": "request",
    "fit_recipe": "fitting",
    "halo_for": "request",
    "local_std": "deviation",
}
__all__ = [*_HOMES]

if TYPE_CHECKING:
    from isoseg.features.deviation import local_std as local_std
    from isoseg.features.fitting import fit_recipe as fit_recipe
    from isoseg.features.patch import Patch as Patch
    from isoseg.features.recipe import Recipe as Recipe
    from isoseg.features.request import check_request as check_request
    from isoseg.features.request import halo_for as halo_for


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
