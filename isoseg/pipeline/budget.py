"""Sharing out the memory budget: how to cut scenes, how many threads to run, how much to keep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from isoseg.errors import OptionError
from isoseg.executor import usable_cores
from isoseg.io.maps.writer import BLOCK_SIDE
from isoseg.io.scene import Scene
from isoseg.options.running import DEFAULT_MEMORY, MIB, MOST_UNASKED_MEMORY, RunOptions
from isoseg.tiles import Shape

GDAL_CACHE = 16 * MIB  # Decoded chunks are kept by us, for all threads; GDAL's are per handle.
STEP_PIXELS = 2**17  # Features are computed this many pixels at a time, so that they stay in the CPU's cache.

_PROGRAM = 260 * MIB  # Python, GDAL and Numba, when it has had to compile.
_CHUNK_BYTES = 4 * MIB
_CHUNK_SIDE = 512
_MAP_TILE_SIDE = 1024


@dataclass(frozen=True)
class Demand:
    """The bytes that a job cannot do without."""

    shared: int = 0
    per_thread: int = 0
    remedy: str = "ask for less"
    whole_image: bool = False
    reads_once: bool = False
    """Then there is no use in keeping decoded chunks."""
    fitting: int = 0
    """For the sample and the fit, which have gone before `shared` is needed."""
    fitting_per_thread: int = 0


@dataclass(frozen=True)
class Budget:
    threads: int
    cache: int
    """Bytes for decoded chunks."""
    fitting_cache: int
    """The part of `cache` that may be filled before the fit is over."""
    store: int
    """Bytes for labels between stages; more go to a temporary file."""


def share_out(options: RunOptions, demand: Demand) -> Budget:
    if demand.whole_image and options.scheduler is not None:
        raise OptionError(
            "`regions` works on the whole image at once, not on a cluster; leave out `scheduler`"
        )
    fixed = _PROGRAM + GDAL_CACHE
    stages = (fixed + demand.fitting, demand.fitting_per_thread), (fixed + demand.shared, demand.per_thread)
    least = max(shared + each for shared, each in stages)
    allowed = int(options.memory or MOST_UNASKED_MEMORY)
    if least > allowed:
        raise OptionError(
            f"this job needs {math.ceil(least / MIB)}M of memory and may use {allowed // MIB}M; "
            f"allow it with `memory` {math.ceil(least / MIB)}M, or {demand.remedy}"
        )
    threads = min(
        options.threads or usable_cores(), *((allowed - shared) // max(each, 1) for shared, each in stages)
    )
    needs = [shared + threads * each for shared, each in stages]
    fitting_spare, spare = (int(options.memory or max(DEFAULT_MEMORY, *needs)) - need for need in needs)
    store = min(spare // 8, 64 * MIB)
    # Half of a thread's demand is the chunks under its tile, which the cache holds.
    cache = 0 if demand.reads_once else spare - store + threads * demand.per_thread // 2
    return Budget(threads, cache, min(fitting_spare, cache), store)


def chunks_ahead(options: RunOptions, scene: Scene) -> int:
    """How many chunks may be read before a job's demand is known. One being decoded takes thrice its size."""
    return (int(options.memory or DEFAULT_MEMORY) - _PROGRAM - GDAL_CACHE) // (3 * chunk_bytes(scene))


def pixel_bytes(scene: Scene) -> int:
    return len(scene.bands) * scene.dtype.itemsize + 1


def chunk_shape(scene: Scene) -> Shape:
    """Whole blocks of the file, a few megabytes of them."""
    (height, width), (block_height, block_width) = scene.grid.shape, scene.block_shape
    pixels = min(_CHUNK_BYTES // pixel_bytes(scene), 2 * _CHUNK_SIDE**2)
    cols = min(width, block_width * max(1, min(_CHUNK_SIDE, math.isqrt(pixels)) // block_width))
    rows = block_height * max(1, min(_CHUNK_SIDE, pixels // cols) // block_height)
    return min(height, rows), cols


def chunk_bytes(scene: Scene) -> int:
    return math.prod(chunk_shape(scene)) * pixel_bytes(scene)


def tile_demand(scenes: Sequence[Scene], halo: int = 0, features: int = 0) -> int:
    """The bytes that one thread needs to label a tile: its chunks, a block being decoded, and features."""

    def demand(scene: Scene) -> int:
        sides = zip(scene.grid.shape, chunk_shape(scene), strict=True)
        chunks = math.prod(
            min(1 + 2 * math.ceil(halo / side), math.ceil(whole / side)) for whole, side in sides
        )
        step = math.prod(side + 2 * halo for side in step_shape(chunk_shape(scene), halo, len(scene.bands)))
        work = step * (pixel_bytes(scene) + 12 * (features + 4))
        held = chunks * chunk_bytes(scene)
        return 2 * max(held, work + 2 * chunk_bytes(scene))

    return max(map(demand, scenes))


def step_shape(tile: Shape, halo: int, bands: int) -> Shape:
    """Equal parts of a tile, small enough for the CPU's cache, but large beside their halo."""
    pixels = STEP_PIXELS * 8 // max(bands, 8)
    rows = max(pixels // min(tile[1], 1024), 8 * halo, 8)
    cols = max(pixels // min(rows, tile[0]), 8 * halo)
    return (math.ceil(tile[0] / math.ceil(tile[0] / rows)), math.ceil(tile[1] / math.ceil(tile[1] / cols)))


def map_tile_side(margin: int, tile_size: int | None) -> int:
    """For passes over labels: whole blocks of a map, and many beside the `margin` that each tile needs."""
    side = min(tile_size or _MAP_TILE_SIDE, _MAP_TILE_SIDE)
    return BLOCK_SIDE * math.ceil(max(side, 4 * margin) / BLOCK_SIDE)
