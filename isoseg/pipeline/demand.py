"""What the jobs on imagery need, worked out before any pixel is read."""

import math

from isoseg.errors import OptionError
from isoseg.io.scene import Scene
from isoseg.options.classify import MAX_REGION_PIXELS, FinishOptions, SampleOptions
from isoseg.pipeline.budget import Demand, tile_demand
from isoseg.pipeline.clean import in_pixels, sieve_demand, smoothing_halo
from isoseg.pipeline.sample import sample_demand

_REGION_BYTES_PER_PIXEL = 40


def demand_of(
    scenes: list[Scene], sampling: SampleOptions, halo: int, finish: FinishOptions | None = None
) -> Demand:
    """`halo` is that of the features. Without `finish`, the job only samples."""
    shared = sample_demand(scenes, sampling, halo)
    remedy = (
        "fit on fewer pixels with `sample`" if sampling.sample or sampling.downsample else "use fewer `bands`"
    )
    if finish is None:
        return Demand(shared, tile_demand(scenes, 0), remedy)
    if finish.regions:
        largest = max(math.prod(scene.grid.shape) for scene in scenes)
        if largest > MAX_REGION_PIXELS:
            raise OptionError(
                f"`regions` works on the whole image at once, up to {MAX_REGION_PIXELS:,} pixels, and this "
                f"one has {largest:,}; shrink or crop it, or use `min_area`"
            )
        shared += largest * (_REGION_BYTES_PER_PIXEL + 4 * len(scenes[0].bands))
        remedy = "leave out `regions`"
    sieving = max(sieve_demand(in_pixels(finish, scene.grid), scene.grid.shape) for scene in scenes)
    labelling = tile_demand(scenes, halo + smoothing_halo(finish))
    return Demand(
        shared,
        max(labelling, sieving),
        remedy if labelling > sieving else "lower `min_area`",
        bool(finish.regions),
    )
