"""Reading the pixels that stand for a scene."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isoseg.bands import BandSet
from isoseg.errors import DataError
from isoseg.executor import Executor
from isoseg.features.patch import Patch, make_patch
from isoseg.features.recipe import Recipe
from isoseg.io.scene import Pixels, Scene
from isoseg.options.classify import SampleOptions
from isoseg.pipeline.budget import pixel_bytes
from isoseg.pipeline.chunks import ChunkedScene
from isoseg.pipeline.lattice import Lattice
from isoseg.pipeline.region import Region
from isoseg.pipeline.run import Run
from isoseg.pipeline.units import check_units, in_units_of
from isoseg.progress import track
from isoseg.tiles import Window, tiles_touching

log = logging.getLogger(__name__)

_USUAL_COUNT = 2**18
_USUAL_VALUES = 2**22  # Scenes with many bands give fewer pixels.
_LEAST_COUNT = 2**15
_PATCH_SHAPE = (256, 512)
_MOST_GROWTH = 16  # Of a lattice, from one try to the next, on a scene that is mostly empty.


@dataclass(frozen=True)
class Sample:
    """Valid pixels of one or more scenes, with the neighbours that their features need."""

    bands: BandSet
    patches: list[tuple[Patch, np.ndarray]]
    """Each with a mask of the sampled pixels within its halo."""
    halo: int
    exclusions: np.ndarray
    """(scenes, 256): how many of the pixels looked at have each exclusion code."""

    def __len__(self) -> int:
        return sum(int(np.count_nonzero(chosen)) for _, chosen in self.patches)

    @cached_property
    def stored_values(self) -> np.ndarray:
        """(bands, n), before scale and offset."""
        inner = slice(self.halo, -self.halo or None)
        return _picked((patch.values[:, inner, inner], chosen) for patch, chosen in self.patches)

    def features(self, recipe: Recipe, executor: Executor) -> np.ndarray:
        """(features, n). The recipe's halo is the sample's."""
        return _picked(
            executor.map(lambda part: (recipe.compute(part[0], self.bands), part[1]), self.patches)
        )


def _picked(parts: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    picks = [planes.reshape(len(planes), -1).compress(chosen.ravel(), axis=1) for planes, chosen in parts]
    return np.concatenate(picks, axis=1)


def _first_lattices(scenes: list[Scene], options: SampleOptions, halo: int, usual: int) -> list[Lattice]:
    """Where to look first; several scenes share the sample by area."""
    if options.sample == "all" or options.downsample:
        return [Lattice.every(options.downsample or 1, scene.grid.shape, halo) for scene in scenes]
    share = _wanted(scenes, options, usual) / sum(math.prod(scene.grid.shape) for scene in scenes)
    return [Lattice.spread(share * math.prod(scene.grid.shape), scene.grid.shape, halo) for scene in scenes]


def sample_demand(scenes: list[Scene], options: SampleOptions, halo: int, features: int) -> int:
    """The bytes that the sample and a fit on it take."""
    lattices = _first_lattices(scenes, options, halo, _USUAL_COUNT)
    read, sampled = sum(math.prod(each.shape) for each in lattices), sum(each.count for each in lattices)
    return 2 * read * pixel_bytes(scenes[0]) + sampled * (16 * features + 48)


def _wanted(scenes: list[Scene], options: SampleOptions, usual: int) -> int:
    if isinstance(options.sample, int):
        return options.sample
    return min(usual, max(_USUAL_VALUES // len(scenes[0].bands), _LEAST_COUNT))


def draw_sample(run: Run, options: SampleOptions, halo: int, usual: int = _USUAL_COUNT) -> Sample:
    """Sample the run's scenes, looking closer where few pixels are valid, and note what is masked."""
    scenes = [source.scene for source in run.scenes]
    lattices = _first_lattices(scenes, options, halo, usual)
    sample = _read(run, lattices, halo)
    if options.sample != "all" and not options.downsample:
        wanted = _wanted(scenes, options, usual)
        enough = wanted if options.sample else wanted // 4
        areas = [math.prod(scene.grid.shape) for scene in scenes]
        share = wanted / sum(areas)
        while len(sample) < enough and share < 1 and not (options.sample is None and _too_scattered(sample)):
            share *= min(1.5 * enough / max(len(sample), 1), _MOST_GROWTH)
            lattices = [
                Lattice.spread(share * area, scene.grid.shape, halo, densified=True)
                for area, scene in zip(areas, scenes, strict=True)
            ]
            sample = _read(run, lattices, halo)
        _thin(sample, wanted)
    if not len(sample):
        raise _no_valid_pixel(scenes, sample.exclusions, options)
    for scene, counts in zip(scenes, sample.exclusions, strict=True):
        _note_exclusions(scene, counts)
    return sample


def _too_scattered(sample: Sample) -> bool:
    """Whether valid pixels are so strewn about that looking closer would hold most of the scene."""
    return len(sample) > 1000 and sum(patch.valid.size for patch, _ in sample.patches) > 8 * _USUAL_COUNT


def _thin(sample: Sample, wanted: int) -> None:
    found = len(sample)
    if found > wanted:
        keep = np.zeros(found, bool)
        keep[np.arange(wanted) * found // wanted] = True
        for _, chosen in sample.patches:
            mine, keep = np.split(keep, [np.count_nonzero(chosen)])
            chosen[chosen.copy()] = mine


def _read(run: Run, lattices: list[Lattice], halo: int) -> Sample:
    sources = run.scenes
    places = [
        (index, thinned, chunk)
        for index, (source, lattice) in enumerate(zip(sources, lattices, strict=True))
        for chunk in run.chunks(source)
        if (thinned := lattice.thinned(chunk)).area
    ]
    tasks = ((sources[index], chunk, *lattices[index].lines(thinned)) for index, thinned, chunk in places)
    results = track(run.map_tiles(_pick_lines, tasks), len(places), "Sampling")
    pieces: list[list[tuple[Window, Pixels]]] = [[] for _ in sources]
    exclusions = np.zeros((len(sources), 256), np.int64)
    last_places = {index: place for place, (index, _, _) in enumerate(places)}
    for place, ((index, thinned, _), pixels) in enumerate(zip(places, results, strict=True)):
        exclusions[index] += np.bincount(pixels.excluded[lattices[index].sampled(thinned)], minlength=256)
        if not pixels.excluded.min():
            pieces[index].append((thinned, pixels))
        if len(sources) > 1 and place == last_places[index]:
            sources[index].scene.close()  # Hundreds of scenes would use up the open files.
    check_units([source.scene for source in sources], pieces)
    bands = sources[0].scene.bands

    def patches_of(index: int) -> list[tuple[Patch, np.ndarray]]:
        scene, found = sources[index].scene, pieces[index]
        pieces[index] = []  # The next scene's patches can reuse the memory.
        return [
            (in_units_of(patch, scene.bands, bands), chosen)
            for patch, chosen in _patches(scene, lattices[index], found, halo)
        ]

    patches = [patch for own in run.executor.map(patches_of, range(len(sources))) for patch in own]
    return Sample(bands, patches, halo, exclusions)


def _pick_lines(task: tuple[ChunkedScene, Window, np.ndarray, np.ndarray]) -> Pixels:
    source, chunk, rows, cols = task
    return source.lines(chunk, rows, cols)


def _patches(
    scene: Scene, lattice: Lattice, pieces: list[tuple[Window, Pixels]], halo: int
) -> Iterator[tuple[Patch, np.ndarray]]:
    """Cut the thinned scene along a fixed grid, so that the sample's order owes nothing to the chunks."""
    bounds = Window.whole(lattice.shape)
    nearby: dict[Window, list[tuple[Window, Pixels]]] = defaultdict(list)
    for window, pixels in pieces:
        for core in tiles_touching(window.grown(halo).clipped(bounds), _PATCH_SHAPE, bounds):
            nearby[core].append((window, pixels))
    for core in sorted(nearby):
        outer = core.grown(halo)
        values, valid = Region(bounds, nearby[core]).cut(outer)
        chosen = valid[core.within(outer)] & lattice.sampled(core)
        if chosen.any():
            yield make_patch(values, valid, *lattice.lines(outer), scene.grid.shape), chosen


def _note_exclusions(scene: Scene, counts: np.ndarray) -> None:
    """Shares are of the imaged pixels, so fill and the like do not count."""
    noted = {code: item for code, item in scene.exclusions.items() if item.note_above is not None}
    imaged = counts[0] + sum(counts[code] for code in noted)
    for code, (reason, threshold) in noted.items():
        if counts[code] > (threshold or 0) * imaged:
            share = counts[code] / imaged
            log.warning(
                "%s: %.1f%% of the pixels are %s, and stay unlabelled", scene.name, 100 * share, reason
            )


def _no_valid_pixel(scenes: list[Scene], exclusions: np.ndarray, options: SampleOptions) -> DataError:
    if options.downsample:
        return DataError(f"`downsample` {options.downsample} meets no valid pixel; use a smaller step")
    reasons = " or ".join(item.reason for code, item in scenes[0].exclusions.items() if exclusions[0, code])
    return DataError(
        f"{scenes[0].name} has no valid pixel: all are {reasons}; check its nodata, masks and `bands`"
    )
