"""A scene as seen on the grid of a map, which may be cropped, coarser or in another projection."""

import logging

import numpy as np

from isoseg.errors import DataError
from isoseg.io import grids
from isoseg.io.maps.reader import LabelMap
from isoseg.io.read.memory import SceneRaster
from isoseg.io.read.raster import Raster
from isoseg.io.read.resampling import on_grid
from isoseg.io.scene import Exclusion, Pixels, Scene
from isoseg.tiles import Window

log = logging.getLogger(__name__)


def under_map(scene: Scene, labels: LabelMap) -> Scene:
    if scene.grid.transform is not None and labels.grid.transform is not None:
        covered = grids.share_covered(labels.grid, scene.grid)
        if not covered and not grids.share_covered(scene.grid, labels.grid):
            raise DataError(f"{labels.name} lies outside {scene.name}; give the scene that it was made from")
        if covered < 0.95:
            log.warning(
                f"{scene.name} covers {covered:.0%} of {labels.name}: areas are those of the whole map, "
                "and all else is from that part"
            )
    whole = SceneRaster(scene)
    aligned = on_grid(whole, labels.grid)
    return scene if aligned is whole else _Aligned(scene, aligned)


class _Aligned:
    random_access = False

    def __init__(self, scene: Scene, raster: Raster) -> None:
        self.name, self.bands, self.dtype, self.files = scene.name, scene.bands, scene.dtype, scene.files
        self._raster, self.grid, self.block_shape = raster, raster.grid, raster.block_shape
        self.exclusions = {1: Exclusion("missing from the scene", None)}

    def read(self, window: Window) -> Pixels:
        values, hidden = self._raster.read(window, range(len(self.bands)))
        assert hidden is not None
        return Pixels(values, hidden[0].view(np.uint8))

    def close(self) -> None:
        self._raster.close()
