"""All that is shown of a map and its scene, gathered in memory that does not grow with them."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isoseg.analysis.class_sample import ClassSample, standardised
from isoseg.errors import DataError
from isoseg.io.maps.reader import LabelMap
from isoseg.io.scene import Scene
from isoseg.legend import Legend, MapClass
from isoseg.model import Model
from isoseg.pipeline.run import Run
from isoseg.pipeline.units import physical
from isoseg.reporting.images import Contrast
from isoseg.reporting.map_survey import MapSurvey, Picks
from isoseg.reporting.scene_survey import Glimpse, View, survey_scene
from isoseg.results import MapResult
from isoseg.tiles import Window

CHIP_SIDE = 40
_SAMPLE_VALUES = 2**20
_LEAST_QUOTA, _MOST_QUOTA = 40, 20_000


class Chip(NamedTuple):
    picture: np.ndarray
    """(rows, cols, 3) uint8"""
    inside: np.ndarray
    """(rows, cols): the pixels of the chip's class."""
    window: Window


@dataclass(frozen=True, eq=False)
class Survey:
    scene: Scene
    areas: MapResult
    present: Legend
    """The classes that have pixels."""
    step: int
    picture: np.ndarray
    """(rows, cols, 3) uint8: every `step`-th row and column of the scene."""
    codes: np.ndarray
    """(rows, cols) uint8: the same of the map, as places in `present` counted from 1; 0 for no class."""
    sample: ClassSample
    chips: dict[int, list[Chip]]
    """By class value."""
    model: Model | None

    def within(self, side: int) -> Survey:
        """With the picture and the codes thinned further, to at most `side` pixels a side."""
        step = math.ceil(max(self.codes.shape) / side)
        picture, codes = self.picture[::step, ::step], self.codes[::step, ::step]
        return replace(self, step=self.step * step, picture=picture, codes=codes)


def survey(run: Run, labels: LabelMap, path: Path, side: int) -> Survey:
    """Survey the run's scene and its map, on one grid. Neither is kept at over `side` pixels a side."""
    scene, classes = run.scenes[0].scene, MapSurvey(run, labels, path)
    present = tuple(MapClass(item.value, item.name, item.color) for item in classes.present)
    step = math.ceil(max(labels.grid.shape) / side)
    quota = _SAMPLE_VALUES // (len(present) * max(len(scene.bands), 10))
    codes, picks = classes.thin_and_pick(
        View(labels.bounds, step), min(max(quota, _LEAST_QUOTA), _MOST_QUOTA)
    )
    sites = _chip_sites(picks, len(present), labels.bounds)
    views = [View(labels.bounds, step), *(View(window) for _, window in sites)]
    points, (overview, *glimpses) = survey_scene(run, picks.rows, picks.cols, views)
    if not points.valid.any():
        raise DataError(f"{scene.name} has no valid pixel under {labels.name}; give the scene that it shows")

    contrast = Contrast.suiting(scene, overview)
    chips: dict[int, list[Chip]] = {item.value: [] for item in present}
    for (code, window), glimpse in zip(sites, glimpses, strict=True):
        if glimpse.valid.any():
            chip = Chip(contrast.apply(glimpse), classes.codes.read(window) == code, window)
            chips[present[code - 1].value].append(chip)
    model = Model.from_dict(labels.record.model, labels.name) if labels.record.model else None
    sizes = np.array([item.pixels for item in classes.present])
    sample = _class_sample(scene, model, points, picks.codes - 1, present, sizes)
    return Survey(scene, classes.areas, present, step, contrast.apply(overview), codes, sample, chips, model)


def _chip_sites(picks: Picks, classes: int, bounds: Window) -> list[tuple[int, Window]]:
    """For each class's code, a few windows that lie deep within it and far from each other."""
    shape = np.minimum(bounds.shape, CHIP_SIDE)
    corners = (np.column_stack([picks.rows, picks.cols]) - shape // 2).clip(0, bounds.shape - shape)
    sites: list[tuple[int, Window]] = []
    for code in range(1, classes + 1):
        own = np.flatnonzero(picks.codes == code)
        purity = picks.purity[own] + 1.0
        gaps = np.full(len(own), max(bounds.shape) / 3)
        for _ in range(4 if classes <= 64 else 2):
            merits = purity**4 * gaps * (gaps >= CHIP_SIDE / 2)
            if sites and sites[-1][0] == code and not merits.any():
                break
            corner = corners[own[merits.argmax()]]
            sites.append((code, Window(*corner.tolist(), *(corner + shape).tolist())))
            gaps = np.minimum(gaps, np.abs(corners[own] - corner).max(axis=1))
    return sites


def _class_sample(
    scene: Scene, model: Model | None, points: Glimpse, codes: np.ndarray, present: Legend, sizes: np.ndarray
) -> ClassSample:
    """Distances are measured as the map's model would for a lone pixel, or else between z-scores."""
    stored = points.values.compress(points.valid, axis=1)
    seen, codes = np.unique(codes[points.valid], return_inverse=True)
    values = physical(stored, scene.bands).T
    if model and [band.label for band in model.bands.used] == [band.label for band in scene.bands.used]:
        features = model.recipe.of_pixels(stored, scene.bands).T
    else:
        features = standardised(values)
    columns = tuple(band.label for band in scene.bands.used)
    return ClassSample(values, features, codes, tuple(present[code] for code in seen), sizes[seen], columns)
