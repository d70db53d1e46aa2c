"""Labels, and optionally features, to cleaner labels. Arrays only."""

from isoseg.postprocess.guided import guided, guided_halo
from isoseg.postprocess.patches import sieve_halo, sieve_tile
from isoseg.postprocess.regions import merge_regions
from isoseg.postprocess.smoothing import majority, median
from isoseg.postprocess.tiled import sieve

__all__ = [
    "guided",
    "guided_halo",
    "majority",
    "median",
    "merge_regions",
    "sieve",
    "sieve_halo",
    "sieve_tile",
]
