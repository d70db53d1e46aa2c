"""What the jobs on imagery need, worked out before any pixel is read."""

import math
from dataclasses import replace

from isoseg.errors import OptionError
from isoseg.features import Recipe, energy, halo_for
from isoseg.io.scene import Scene
from isoseg.options.classify import MAX_REGION_PIXELS, FinishOptions, SampleOptions
from isoseg.options.features import FeatureOptions
from isoseg.pipeline.budget import Demand, tile_demand
from isoseg.pipeline.clean import in_pixels, sieve_demand, smoothing_halo
from isoseg.pipeline.sample import sample_demand

_REGION_BYTES_PER_PIXEL = 40

Features = FeatureOptions | Recipe
"""Resolved options before a fit, or its recipe after."""


def sampling_demand(scenes: list[Scene], features: Features, sampling: SampleOptions | None = None) -> Demand:
    """For a job that only draws a sample, and perhaps fits on it."""
    halo, count = _extent(features, scenes[0])
    sampling = sampling or SampleOptions()
    remedy = (
        "fit on fewer pixels with `sample`" if sampling.sample or sampling.downsample else "use fewer `bands`"
    )
    fitting = sample_demand(scenes, sampling, halo, count)
    return Demand(remedy=remedy, reads_once=True, fitting=fitting, fitting_per_thread=tile_demand(scenes))


def mapping_demand(
    scenes: list[Scene], features: Features, finish: FinishOptions, sampling: SampleOptions | None = None
) -> Demand:
    """For a job that samples and then visits every pixel."""
    halo, count = _extent(features, scenes[0])
    sampled = sampling_demand(scenes, features, sampling)
    labelling = tile_demand(scenes, halo + smoothing_halo(finish), count)
    sieving = max(sieve_demand(in_pixels(finish, scene.grid), scene.grid.shape) for scene in scenes)
    demand = replace(sampled, per_thread=max(labelling, sieving), reads_once=False)
    if not finish.regions:
        return demand if labelling > sieving else replace(demand, remedy="lower `min_area`")
    largest = max(math.prod(scene.grid.shape) for scene in scenes)
    if largest > MAX_REGION_PIXELS:
        raise OptionError(
            f"`regions` works on the whole image at once, up to {MAX_REGION_PIXELS:,} pixels, and this "
            f"one has {largest:,}; shrink or crop it, or use `min_area`"
        )
    image = largest * (_REGION_BYTES_PER_PIXEL + 4 * count)
    return replace(demand, shared=image, remedy="leave out `regions`", whole_image=True)


def _extent(features: Features, scene: Scene) -> tuple[int, int]:
    """The features' halo, and at most how many there are."""
    if isinstance(features, Recipe):
        return features.halo, len(features.names)
    bands = len(scene.bands)
    textures = len(features.texture or ()) * (bands if features.texture_per_band else 1)
    more = len(features.index) + len(energy.NAMES) * bool(features.energy) + 2 * bool(features.position)
    return halo_for(features), bands + textures + more
