"""From scenes and a model to finished labels."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice

import numpy as np

from isoseg import postprocess
from isoseg.allocator import give_back
from isoseg.executor import Executor
from isoseg.io.maps.writer import Tiles
from isoseg.io.scene import Scene
from isoseg.legend import Legend, MapClass
from isoseg.model import Model
from isoseg.palette import class_colors
from isoseg.pipeline.clean import in_pixels
from isoseg.pipeline.label import Labelled, Labelling
from isoseg.pipeline.run import Run
from isoseg.pipeline.store import TileStore
from isoseg.postprocess.tiled import sieve_margin, sieved_tiles
from isoseg.progress import track
from isoseg.tiles import Window

NO_CONFIDENCE = 255
_WORTH_GIVING_BACK = 2**26  # Bytes of spent chunks.


@dataclass(frozen=True)
class Prediction:
    """One scene's map. Use it up before asking for the next scene's."""

    scene: Scene
    legend: Legend
    tiles: Tiles
    confidence: Tiles
    """Percent, or NO_CONFIDENCE; ready once `tiles` has been read. Empty unless asked for."""


def predict_scenes(
    run: Run, model: Model, *, with_confidence: bool = False, keep_chunks: bool = False
) -> Iterator[Prediction]:
    """Label each of the run's scenes. Tiles of the next are under way while one is being written.

    Unless `keep_chunks` asks for them for a later pass, decoded pixels give their memory to the labels.
    """
    if run.budget.cache > run.budget.fitting_cache:
        give_back()  # The cache counts on the sample's memory, which other threads could not reuse.
    labelling = Labelling(model, with_confidence)
    tiles = [run.tiles(source) for source in run.scenes]
    tasks = [(source, tile) for source, own in zip(run.scenes, tiles, strict=True) for tile in own]
    labelled = track(run.map_tiles(labelling, tasks), len(tasks), "Labelling")
    for source, own in zip(run.scenes, tiles, strict=True):
        with ExitStack() as stack:
            shape = source.scene.grid.shape
            labels = stack.enter_context(run.store(shape, np.uint8))
            confidence = stack.enter_context(run.store(shape, np.uint16)) if with_confidence else None
            features = (
                np.empty((len(model.recipe.names), *shape), np.float32) if model.finish.regions else None
            )
            spent = {} if keep_chunks else source.last_uses(own, labelling.halo)
            for tile, result in zip(own, islice(labelled, len(own)), strict=True):
                _keep(tile, result, labels, confidence, features)
                for chunk in spent.get(tile, ()):
                    source.cache.forget(source, chunk)
            source.scene.close()
            if source is run.scenes[-1] and source.chunk_bytes * len(spent) > _WORTH_GIVING_BACK:
                run.executor.meanwhile(give_back)  # Or a script would keep it, and a command end later.
            yield _finish(run, model, source.scene, labels, confidence, features)


def predict_array(run: Run, model: Model) -> tuple[np.ndarray, Legend]:
    """The whole map of the run's one scene."""
    (result,) = ((_assembled(each.tiles, each.scene), each.legend) for each in predict_scenes(run, model))
    return result


def _keep(
    tile: Window,
    result: Labelled,
    labels: TileStore,
    confidence: TileStore | None,
    features: np.ndarray | None,
) -> None:
    labels.put(tile, result.labels)
    if confidence is not None and result.confidence is not None:
        confidence.put(tile, result.confidence)
    if features is not None:
        features[:, *tile.slices] = result.features


def _finish(
    run: Run,
    model: Model,
    scene: Scene,
    labels: TileStore,
    confidence: TileStore | None,
    features: np.ndarray | None,
) -> Prediction:
    cleanup = in_pixels(model.finish, scene.grid)
    windows = run.map_windows(scene.grid.shape, sieve_margin(cleanup))
    tiles: Tiles = sieved_tiles(labels, windows, cleanup, 0, run.executor)
    if len(run.scenes) == 1:
        tiles = track(tiles, len(windows), "Writing")
    classes = np.array((0, *model.class_of_cluster), np.uint8)
    if confidence is not None:
        tiles = _settling_confidence(tiles, confidence, classes)
    legend = model.legend
    if features is not None:
        legend, tiles = _as_regions(_assembled(tiles, scene), features, model, windows, run.executor)
    elif not np.array_equal(classes, np.arange(len(classes))):
        tiles = ((window, classes[clusters]) for window, clusters in tiles)
    percents = (
        () if confidence is None else ((tile, confidence.read(tile).astype(np.uint8)) for tile in windows)
    )
    return Prediction(scene, legend, tiles, percents)


def _assembled(tiles: Tiles, scene: Scene) -> np.ndarray:
    whole = np.empty(scene.grid.shape, np.uint8)
    for window, labels in tiles:
        whole[window.slices] = labels
    return whole


def _settling_confidence(tiles: Tiles, confidence: TileStore, classes: np.ndarray) -> Tiles:
    """A pixel that clean-up moved to another class does not clearly belong there: it gets 0."""
    for window, clusters in tiles:
        first, percent = np.divmod(confidence.read(window), 256)
        confidence.put(
            window, np.where(clusters, percent * (classes[first] == classes[clusters]), NO_CONFIDENCE)
        )
        yield window, clusters


def _as_regions(
    clusters: np.ndarray, features: np.ndarray, model: Model, windows: list[Window], executor: Executor
) -> tuple[Legend, Tiles]:
    """Merge patches into regions, numbered from dark to bright and coloured after what they hold."""
    assert model.finish.regions
    regions = postprocess.merge_regions(
        clusters, features, model.finish.regions, model.finish.connectivity, executor
    )
    overlap = np.zeros(256 * 256)
    for window in windows:
        pairs = regions[window.slices] * np.uint16(256) + clusters[window.slices]
        overlap += np.bincount(pairs.ravel(), minlength=overlap.size)
    overlap = overlap.reshape(256, 256)[1 : int(regions.max()) + 1, 1 : len(model.means) + 1]
    sizes = overlap.sum(axis=1)
    means = overlap @ model.means / sizes[:, None]
    order = np.argsort(means.mean(axis=1), kind="stable")
    numbers = np.array([0, *np.argsort(order) + 1], np.uint8)
    colors = class_colors(means[order], sizes[order], model.ranges, model.bands)
    legend = tuple(MapClass.unnamed(value, color) for value, color in enumerate(colors, 1))
    return legend, ((window, numbers[regions[window.slices]]) for window in windows)
