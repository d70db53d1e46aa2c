"""Labelling a Dask-backed cube lazily, with the same tile functions at their global offsets."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import dask
import dask.array
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize

from isoseg.errors import OptionError
from isoseg.io.opening import open_scene
from isoseg.io.scene import Scene
from isoseg.io.xarrays import Cube, holding, window_of
from isoseg.model import Model
from isoseg.options.classify import SceneOptions
from isoseg.pipeline.budget import Demand
from isoseg.pipeline.clean import in_pixels
from isoseg.pipeline.label import Labelling
from isoseg.pipeline.ranges import check_scenes
from isoseg.pipeline.region import Region
from isoseg.pipeline.run import start_run
from isoseg.postprocess.tiled import sieve_margin, sieved_tile
from isoseg.tiles import Window

_GLANCE = 100  # Pixels; each may cost a chunk.


def lazy_labels(
    cube: Cube, model: Model, options: SceneOptions, *, compare_ranges: bool
) -> tuple[Any, Window]:
    """A Dask array of labels, and the window of the cube that it covers. Nothing is computed."""
    if model.finish.regions:
        raise OptionError(
            "`regions` needs the whole image at once, not Dask's chunks; call .compute() on it first"
        )
    # Without guesses, opening reads no pixel.
    outline = open_scene(cube.scene(model.bands), replace(options, guess=False), like=model.bands)
    window = window_of(outline)
    model = replace(model, finish=in_pixels(model.finish, outline.grid))
    job = dask.delayed(_start)(dask.delayed(_Order(cube, model, options, compare_ranges), traverse=False))

    values = cube.values[:, *window.slices].rechunk({0: -1})
    labels = _over_chunks(_Job.label, job, values, Labelling(model).halo)
    if margin := sieve_margin(model.finish):
        labels = _over_chunks(_Job.sieve, job, labels[None], margin)
    classes = np.array((0, *model.class_of_cluster), np.uint8)
    return labels.map_blocks(classes.take, meta=labels._meta), window


@dataclass(frozen=True, eq=False)
class _Order:
    cube: Cube
    model: Model
    options: SceneOptions
    compare_ranges: bool


def _start(order: _Order) -> _Job:
    """What is decided once for the whole scene; the first task of the graph."""
    model = order.model
    raw = order.cube.scene(model.bands, in_task=True)
    scene = open_scene(raw, order.options, like=model.bands, keep_gaps=model.fill_gaps)
    if order.compare_ranges:
        with start_run(order.options, Demand(), [scene]) as run:
            check_scenes(run, model, compare_ranges=True, pixels=_GLANCE)
    return _Job(scene, model)


@dataclass(frozen=True, eq=False)
class _Job:
    scene: Scene
    model: Model

    @property
    def bounds(self) -> Window:
        return Window.whole(self.scene.grid.shape)

    def label(self, values: np.ndarray, outer: Window, tile: Window) -> np.ndarray:
        with holding(outer.shifted(*window_of(self.scene)[:2]), values):
            return self.read(tile)

    def read(self, window: Window) -> np.ndarray:
        """Labels before the sieve."""
        labelling = Labelling(self.model)
        outer = window.grown(labelling.halo).clipped(self.bounds)
        return labelling.label(
            Region(self.bounds, [(outer, self.scene.read(outer))]), window, self.scene.bands
        ).labels

    def sieve(self, labels: np.ndarray, outer: Window, tile: Window) -> np.ndarray:
        """In the rare case that the overlap is too narrow, this labels a wider window by itself."""
        return sieved_tile(self, self.model.finish, 0, (labels[0], outer, tile))


def _over_chunks(function: Any, job: Any, planes: Any, halo: int) -> Any:
    """Call `function(job, block, its window, its core)` on each chunk of `planes`, with a halo."""
    shape = planes.shape[1:]
    sizes = [
        ensure_minimum_chunksize(halo, chunks) if length > 2 * halo else (length,)
        for chunks, length in zip(planes.chunks[1:], shape, strict=True)
    ]
    depth = [halo if len(chunks) > 1 else 0 for chunks in sizes]
    rows, cols = ([0, *accumulate(chunks)] for chunks in sizes)

    def one_chunk(block: np.ndarray, job: _Job, block_id: tuple[int, ...]) -> np.ndarray:
        _, row, col = block_id
        tile = Window(rows[row], cols[col], rows[row + 1], cols[col + 1])
        return function(job, block, tile.grown(halo).clipped(Window.whole(shape)), tile)[None]

    return dask.array.map_overlap(
        one_chunk,
        planes.rechunk((-1, *sizes)),
        job=job,
        depth=(0, *depth),
        boundary="none",
        trim=False,
        chunks=((1,), *sizes),
        meta=np.empty((0, 0, 0), np.uint8),
    )[0]
